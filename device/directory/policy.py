"""What holds for a whole site: its access groups, holidays and lockdowns. It merges as a person's record does."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from device.directory.fields import normal_form
from device.directory.record import EVERYONE, UNSET, Stamped, later, random_id
from device.directory.stamps import NEVER, Stamp
from device.site import NotFound

# In place of a gate's name. The site's own has none here, so that renaming it in gate.yaml shuts nobody out.
OWN_GATE, ALL_GATES = "(own)", "*"


class Group(NamedTuple):
    gates: tuple[str, ...] = ()
    hours: str | None = None
    holidays: bool = False  # Its hours hold on holidays too.
    in_lockdown: bool = False  # Its people pass in a lockdown.


@dataclass(frozen=True, kw_only=True)
class Policy:
    # By "group/NAME/FIELD", "holiday/DATE/observed" or "offer/PUBLIC KEY/closed".
    values: Mapping[str, Stamped] = field(default_factory=dict)
    # Each is "ID GATE". As with a suspension, lifting names the lockdowns that it has seen.
    lockdowns: frozenset[str] = frozenset()
    lifted: frozenset[str] = frozenset()
    removed_gates: frozenset[str] = frozenset()  # their public keys

    @cached_property
    def groups(self) -> dict[str, Group]:
        found: dict[str, dict[str, Any]] = defaultdict(dict, {EVERYONE: {"gates": [OWN_GATE]}})
        for name, part, value in self._of_kind("group"):
            found[name][part] = value
        standing = {name: parts for name, parts in sorted(found.items()) if not parts.pop("removed", False)}
        return {name: Group(tuple(parts.pop("gates", ())), **parts) for name, parts in standing.items()}

    @cached_property
    def holidays(self) -> list[str]:
        return sorted(day for day, _, observed in self._of_kind("holiday") if observed)

    @property
    def latest(self) -> Stamp:
        return max((each.stamp for each in self.values.values()), default=NEVER)

    def group_named(self, name: str) -> str:
        """In any letter case."""
        for known in self.groups:
            if known.casefold() == normal_form(name).casefold():
                return known
        raise NotFound(f"there is no access group '{name[:64]}'. See those that are with `facegate access list`.")

    def groups_at(self, gate: str) -> frozenset[str]:
        return frozenset(self._groups_by_gate.get(gate, ()))

    def has_closed_offer_of(self, public_key: str) -> bool:
        """Whether the hub has taken all that it wants of the people whom this gate brought."""
        return f"offer/{public_key}/closed" in self.values

    def lockdowns_at(self, gate: str) -> set[str]:
        covering = self._lockdowns_by_gate.get(gate, []) + self._lockdowns_by_gate.get(ALL_GATES, [])
        return {each for each in covering if f"{each} {gate}" not in self.lifted}

    @cached_property
    def _lockdowns_by_gate(self) -> dict[str, list[str]]:
        """Without those that were lifted everywhere, which are most of all there have been."""
        by_gate = defaultdict(list)
        for each, _, gate in (each.partition(" ") for each in self.lockdowns):
            if f"{each} {ALL_GATES}" not in self.lifted:
                by_gate[gate].append(each)
        return by_gate

    @cached_property
    def _groups_by_gate(self) -> dict[str, list[str]]:
        by_gate = defaultdict(list)
        for name, group in self.groups.items():
            for gate in group.gates:
                by_gate[gate].append(name)
        return by_gate

    def _of_kind(self, kind: str) -> list[tuple[str, str, Any]]:
        keys = ((key.split("/"), each.value) for key, each in self.values.items())
        return [(name, part, value) for (of_kind, name, part), value in keys if of_kind == kind]


def merge_policies(ours: Policy, theirs: Policy) -> Policy:
    return Policy(
        values={
            **ours.values,
            **{key: later(ours.values.get(key, UNSET), each) for key, each in theirs.values.items()},
        },
        lockdowns=ours.lockdowns | theirs.lockdowns,
        lifted=ours.lifted | theirs.lifted,
        removed_gates=ours.removed_gates | theirs.removed_gates,
    )


def set_values(kind: str, name: str, parts: Mapping[str, Any], stamp: Stamp) -> Policy:
    listed = {part: sorted(value) if part == "gates" else value for part, value in parts.items()}
    return Policy(values={f"{kind}/{name}/{part}": Stamped(stamp, value) for part, value in listed.items()})


def lock_down(gates: Iterable[str]) -> Policy:
    return Policy(lockdowns=frozenset(f"{random_id()} {gate}" for gate in gates))


def lift(policy: Policy, gates: Iterable[str]) -> Policy:
    every = {each.partition(" ")[0] for each in policy.lockdowns}
    found = ((gate, every if gate == ALL_GATES else policy.lockdowns_at(gate)) for gate in gates)
    return Policy(lifted=frozenset(f"{each} {gate}" for gate, lockdowns in found for each in lockdowns))


def policy_to_json(policy: Policy) -> dict[str, Any]:
    sets = {name: sorted(getattr(policy, name)) for name in ("lockdowns", "lifted", "removed_gates")}
    return {"values": dict(policy.values), **sets}


def policy_from_json(parts: Mapping[str, Any]) -> Policy:
    sets: dict[str, Any] = {name: frozenset(each) for name, each in parts.items() if name != "values"}
    return Policy(values={key: Stamped(*each) for key, each in parts.get("values", {}).items()}, **sets)
