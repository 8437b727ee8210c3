"""Hubs and gates under a stream of changes, beside a plain account of what they should hold."""

import itertools
import time
from collections import Counter
from contextlib import closing

from device.site import Site
from device.store import Selection, open_store
from tests.end_to_end.rig import PATIENCE_S
from tests.hub.building import Building, command, people_at, refusal
from tests.hub.proxy import Proxy
from tests.soak.rigged_gate import RIGGED

# The lobby is in every group: what no gate has had, a hub that goes back to an old copy cannot get back.
GATES, GROUPS = ("lobby", "vault"), ("everyone", "staff")
_CONFIRMING_S = 0.15
_FAULT = 3  # an exit status


def until(check, patience_s=PATIENCE_S):
    """Until its assertions hold."""
    deadline_s = time.monotonic() + patience_s
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline_s:
                raise
            time.sleep(0.1)


def log_of(rig, gate=None):
    with open_store(Site(rig.site)) as store:
        return list(Selection(gates=() if gate is None else [gate]).entries(store))


class BusySite(Building):
    def __init__(self, rng, tally, hubs, *init_options):
        super().__init__(*init_options)
        self.rng, self.tally = rng, tally
        self.people, self.void_cards, self.locked = {}, [], set()
        self.gates_of = {group: set(GATES) for group in GROUPS}
        self.hubs, self.ports, self.daemons, self.lines = [None] * hubs, [0] * hubs, {}, {}
        self.logged = {gate: set() for gate in GATES}  # the hash of each entry that the hub must have
        self.unanswered = None  # a change that failed, and may or may not have been made
        self._cards = itertools.count(1)

    def open(self):
        self.start_hubs()
        for gate in GATES:
            self.lines[gate] = self.enter_context(closing(Proxy(self.ports)))
            self.url = self.lines[gate].url
            (self.join(gate).folder / "any-rate").touch()
        self("access", "edit", "everyone", "--gates", ",".join(GATES))
        self("access", "add", "staff", "--gates", ",".join(GATES))
        self.start_gates()
        for _ in range(6):
            self.enrol_someone()

    def start_hubs(self):
        for number, hub in enumerate(self.hubs):
            if not hub or hub.poll() is not None:
                self.url = f"https://127.0.0.1:{self.ports[number]}"
                self.start_hub()
                self.hubs[number], self.ports[number] = self.process, int(self.url.rpartition(":")[2])

    def kill_hubs(self):
        for hub in self.hubs:
            hub.kill(), hub.wait()

    def start_gates(self):
        for gate, rig in self.gates.items():
            if gate not in self.daemons:
                self.daemons[gate] = rig.start(RIGGED)
            elif self.daemons[gate].poll() is not None:
                with rig.log.open("a") as log:
                    self.daemons[gate] = rig.spawn("run", program=RIGGED, stderr=log)
        for rig in self.gates.values():
            until(lambda rig=rig: self._is_ready(rig))

    def change(self):
        """One at random. None follows one that failed, until that has been made again."""
        rng = self.rng
        if self.unanswered:
            return self._make(*self.unanswered)
        kind = rng.choice(["enrol", "enrol", "suspend", "suspend", "resume", "card", "group", "erase", "gates", "lock"])
        if kind == "enrol" or len(self.people) < 4:
            return self.enrol_someone()
        person, group, gate = rng.choice(sorted(self.people)), rng.choice(GROUPS), rng.choice(GATES)
        held = self.people[person]
        if kind == "resume":
            person = next((name for name, each in self.people.items() if each["suspended"]), person)
        if kind in ("suspend", "resume"):
            self.people[person]["suspended"] = kind == "suspend"
            return self._make("people", kind, person)
        if kind == "card":
            self.void_cards.append(held["card"])
            held["card"] = next(self._cards)
            return self._make("people", "edit", person, "--card", held["card"])
        if kind == "group":
            held["access"] = [group]
            return self._make("people", "edit", person, "--access", group)
        if kind == "erase":
            self.void_cards.append(self.people.pop(person)["card"])
            return self._make("people", "remove", person, "--yes")
        if kind == "gates":
            self.gates_of[group] ^= {"vault"}
            return self._make("access", "edit", group, "--gates", ",".join(self.gates_of[group]))
        return self.lock(gate, gate not in self.locked)

    def lock(self, gate, locking):
        self.locked = self.locked | {gate} if locking else self.locked - {gate}
        self._make("lockdown", "--gates", gate, *([] if locking else ["--lift"]))

    def enrol_someone(self):
        card, group = next(self._cards), self.rng.choice(GROUPS)
        self.people[f"p{card}"] = {"card": card, "suspended": False, "access": [group]}
        self._make("enroll", f"p{card}", "--consent", "form", "--card", card, "--card-only", "--access", group)

    def knock(self):
        """At each gate, as soon as it has confirmed every withdrawal, with a card that was withdrawn."""
        left, deadline_s = set(GATES), time.monotonic() + _CONFIRMING_S
        while left and not self.unanswered and time.monotonic() < deadline_s:
            listed = self("gates", "list", status=None)
            for gate in left & {
                each["gate"] for each in (() if listed.status else listed.json) if not each["unconfirmed"]
            }:
                left.remove(gate)
                if cards := self.barred_at(gate):
                    card = self.rng.choice(cards)
                    claim = command(self.gates[gate], "claim", "--card", card, status=None)
                    assert claim.status, f"{gate} has confirmed, and let in card {card}"
                    self.tally.counts["withdrawn cards refused"] += claim.status != _FAULT

    def barred_at(self, gate):
        """Their cards."""
        welcome = (
            [] if gate in self.locked else [each for each in self._people_of(gate).values() if not each["suspended"]]
        )
        return self.void_cards + [each["card"] for each in self.people.values() if each not in welcome]

    def converge(self):
        until(self._is_answered)
        until(self.check_hub)
        for gate in GATES:
            until(lambda gate=gate: self.check_gate(gate))
        for gate in GATES:
            self.logged[gate] |= {entry.hash for entry in log_of(self.gates[gate])}
            until(lambda gate=gate: self._check_log(gate))

    def check_hub(self):
        assert self._held_at(self.hub) == self.people, f"the hub has {self._held_at(self.hub)}, not {self.people}"
        listed = self("gates", "list").json
        assert {each["gate"] for each in listed if each["lockdown"]} == self.locked
        for each in listed:
            assert each["groups"] == [group for group in GROUPS if each["gate"] in self.gates_of[group]]

    def check_gate(self, gate):
        held, wanted = self._held_at(self.gates[gate]), self._people_of(gate)
        assert held == wanted, f"{gate} has {held}, not {wanted}"
        assert not self.listed(gate)["unconfirmed"], f"{gate} has not confirmed"
        for card in [each["card"] for each in wanted.values() if not each["suspended"]][-1:]:
            reason = refusal(self.gates[gate], card)
            assert reason == ("lockdown" if gate in self.locked else None), f"{gate} says {reason} to card {card}"

    def _check_log(self, gate):
        had = Counter(entry.details["gate_hash"] for entry in log_of(self.hub, gate))
        assert max(had.values(), default=1) == 1, f"an entry of {gate} is logged twice"
        assert not (lost := self.logged[gate] - had.keys()), f"entries of {gate} that the hub lacks: {len(lost)}"

    def _is_answered(self):
        if self.unanswered:
            self.change()
        assert not self.unanswered, f"{self.unanswered} still fails"

    def _make(self, *arguments):
        done = self(*arguments, status=None)
        # A second try is refused if the first was made after all. `check_hub` would tell of any other cause.
        assert done.status in (0, _FAULT) or self.unanswered, done.err
        self.unanswered = arguments if done.status == _FAULT else None
        self.tally.counts["changes that failed" if self.unanswered else "changes"] += 1

    def _people_of(self, gate):
        return {name: each for name, each in self.people.items() if gate in self.gates_of[each["access"][0]]}

    @staticmethod
    def _held_at(rig):
        fields = "card", "suspended", "access"
        return {name: {field: each[field] for field in fields} for name, each in people_at(rig).items()}

    @staticmethod
    def _is_ready(rig):
        assert command(rig, "status", status=None).json.get("state") == "ready", rig.log.read_text()
