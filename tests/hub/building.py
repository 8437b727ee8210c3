"""A hub and its gates, each a real process. Admins' commands run in this one, which is quicker."""

import io
import json
import logging
import sys
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest.mock import patch

from device import cli
from device.admin.people import open_directory
from device.site import Site
from tests.end_to_end.conftest import new_rig
from tests.end_to_end.rig import PATIENCE_S, sample


def command(rig, *arguments, status=0, typed=""):
    """With --json, if it has that."""
    output, errors = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    handler = logging.StreamHandler(errors)
    logging.getLogger().addHandler(handler)
    argv = ["facegate", *map(str, arguments), "--site", str(rig.site), "--json"]
    with (
        patch.multiple(sys, argv=argv, stdin=io.StringIO(typed)),
        patch.object(cli, "print_logs"),
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        try:
            cli.main()
        except SystemExit as end:
            code = end.code
    logging.getLogger().removeHandler(handler)
    printed = output.buffer.getvalue().decode()
    assert status in (code, None), printed + errors.getvalue()
    return SimpleNamespace(status=code, json=json.loads(printed or "null"), err=errors.getvalue())


def eventually(holds):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := holds()):
        assert time.monotonic() < deadline_s, "it never came about"
        time.sleep(0.05)
    return found


def people_at(rig):
    return {each["person"]: each for each in command(rig, "people", "list").json}


def refusal(rig, card):
    """What the running gate makes of a card: None where it opens, or waits for the face."""
    claimed = command(rig, "claim", "--card", card, status=None)
    return "unknown_person" if "nobody holds" in claimed.err else claimed.json["reason"]


class Building(ExitStack):
    def __init__(self, *init_options):
        super().__init__()
        self.hub = self.new_site(*init_options)
        self.url = "https://127.0.0.1:0"
        self.gates = {}

    def __call__(self, *arguments, **options):
        """A command at the hub."""
        return command(self.hub, *arguments, **options)

    def store(self):
        return open_directory(Site.open(self.hub.site), "test")

    def new_site(self, *options):
        rig = self.enter_context(new_rig())
        command(rig, "init", "--portrait-model", "none", *options)
        return rig

    def start_hub(self):
        """On the port that it had before."""
        with self.hub.log.open("a") as log:
            self.process = self.hub.spawn("hub", "--listen", self.url.removeprefix("https://"), "--json", stderr=log)
        self.url = json.loads(self.process.stdout.readline() or self.hub.log.read_text())["url"]

    def kill_hub(self):
        self.process.kill()
        self.process.wait()

    def join(self, name, *options, rig=None):
        rig = self.gates[name] = rig or self.new_site()
        command(rig, "join", self.url, self("gates", "add", name, *options).json["token"])
        return rig

    def enrol(self, person, card, *options, face=None):
        captures = ["--from", *sample(face)] if face else ["--card-only"]
        return self("enroll", person, "--consent", "form", "--card", card, *options, *captures)

    def listed(self, name):
        return next(each for each in self("gates", "list").json if each["gate"] == name)

    def confirmed(self, *names):
        eventually(lambda: not any(self.listed(name)["unconfirmed"] for name in names))

    def sealed(self, *arguments, rig=None, status=0):
        """A command that needs a passphrase."""
        return command(rig or self.hub, *arguments, status=status, typed="correct horse battery staple")
