"""The site that the trials start from, changing its settings, and reading all that it holds."""

import hashlib
import re
import shutil
import signal
import sqlite3
import tempfile
import time
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

from device.door.status_socket import enquire
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.crops import read_crops
from device.store.database import open_store
from device.store.people import People
from device.store.selection import Selection
from device.store.templates import Templates
from tests.end_to_end.conftest import new_rig
from tests.end_to_end.rig import PATIENCE_S, sample
from tests.soak.command import facegate

PASSPHRASE = "correct horse battery staple"


def enrolment(person, numbers=(0, 1, 2)):
    """Whoever's name begins with a has the face of sample-a, and so on. Nobody ever has that of d or e."""
    return "enroll", person, "--consent", "form 1", "--from", *sample(person[0], numbers)


@contextmanager
def first_site():
    """ada (card 4711) and ben, on a site that is only ever copied. Beside it lies a file with the passphrase."""
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "first"
        facegate(site, "init", "--portrait-model", "none")
        facegate(site, *enrolment("ada"), "--card", 4711)
        facegate(site, *enrolment("ben"))
        site.with_name("passphrase").write_text(PASSPHRASE)
        yield site


def sealed_with(first):
    return "--passphrase-file", first.with_name("passphrase")


@contextmanager
def copy_of(site):
    """A rig on a copy of the site, if there is such a site."""
    with new_rig() as rig:
        if site.exists():
            shutil.copytree(site, rig.site)
        yield rig


def reload(rig, gate, content):
    """Gives the running gate these settings. Returns whether it took them, and its words."""

    def refusals():
        return re.findall(r'reloads_total{outcome="refused"}.*', enquire(site)["metrics"])

    site, said, deadline_s = Site(rig.site), rig.log.stat().st_size, time.monotonic() + PATIENCE_S
    before = refusals()
    site.settings_file.write_bytes(content)
    gate.send_signal(signal.SIGHUP)
    (rig.spool / ".bell").write_bytes(b"")  # An idle gate would doze on for a moment.
    while refusals() == before:
        if taken := re.search(rb"reloaded gate.yaml.*\n", rig.log.read_bytes()[said:]):
            return True, taken[0].decode()
        assert time.monotonic() < deadline_s, "the gate did not reload"
        time.sleep(0.01)
    return False, enquire(site)["warnings"]["settings_refused"]


def contents(root):
    """As the next command finds them, less what is random, and less what a gate logs."""
    site = Site.named(root)
    found = {"gate.yaml": site.settings_file.read_bytes()} if site.settings_file.exists() else {}
    if not site.store_file.exists():
        return found
    with closing(sqlite3.connect(site.store_file)) as db:
        try:
            integrity = db.execute("PRAGMA integrity_check").fetchall()
        except sqlite3.DatabaseError:
            return found | {"ruined": hashlib.sha256(site.store_file.read_bytes()).hexdigest()}
        assert integrity == [("ok",)], integrity
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchall():
            # To open it would be to migrate it.
            return found | {"unsealed": hashlib.sha256("".join(db.iterdump()).encode()).hexdigest()}
    with open_store(site) as store:
        people, faces, log = People(store), Templates(store), AuditLog(store)
        assert log.verify() == [], log.verify()
        return found | {
            "people": {each.person: (each.card, each.captures, len(faces.of(each))) for each in people.everyone()},
            "crops": [
                zlib.crc32(crop.packed) for each in people.everyone() for crop in read_crops(store, each.key, each.uid)
            ],
            "suspended": [each.person for each in people.everyone() if each.suspended],
            "erasures": store.value("SELECT count(*) FROM tombstones"),
            "actions": [each.event for each in Selection(kinds=["action"]).entries(store) if each.event != "start"],
        }
