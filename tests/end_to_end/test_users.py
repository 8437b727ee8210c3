"""A gate that runs as its own user, among other users. They are numbers only: none is added to the machine."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.end_to_end.rig import sample

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

SERVICE, SOMEONE = 61_000, 61_001
GROUPS = {"door": 61_010, "claim": 61_011, "spool": 61_012, "admin": 61_013, "view": 61_014}
# Perl is on every Debian, and unlike this Python it lies where any user can run it.
TRY_EVERYTHING = r"""
use Socket;
chdir shift or exit;
for (qw(door rep ctl open stat view page)) {
    socket(my $line, AF_UNIX, SOCK_STREAM, 0);
    print "$_ " if connect($line, pack_sockaddr_un("run/$_.sock"));
}
print "spool " if open(F, ">spool/.draft") and unlink "spool/.draft";
print "key " if open(F, "<keys/store.key");
print "store " if open(F, "<store/gate.db");
print "settings " if open(F, ">>gate.yaml");
print "run " if open(F, ">run/.draft") and unlink "run/.draft";
"""


def as_user(uid, *gids):
    return [sys.executable, Path(__file__).with_name("as_user.py"), str(uid), ",".join(map(str, gids))]


def rights(site, *gids):
    command = ["perl", "-e", TRY_EVERYTHING, site]
    return set(subprocess.check_output(command, user=SOMEONE, group=SOMEONE, extra_groups=gids, text=True).split())


def name_groups(site, groups):
    (site / "gate.yaml").write_text("groups:\n" + "".join(f"  {role}: {gid}\n" for role, gid in groups.items()))


def test_each_group_has_its_one_task_and_nobody_leaves_what_the_gate_cannot_open(rig):
    rig.folder.chmod(0o755)
    os.chown(rig.site, SERVICE, SERVICE)
    rig.run("permissions")
    rig.enrol("cleo", sample("c"))
    assert {path.stat().st_uid for path in rig.site.rglob("*")} == {SERVICE}
    gate = rig.start(as_user(SERVICE, *GROUPS.values()))
    assert (rights(rig.site, SERVICE), rights(rig.site)) == ({"door", "rep", "ctl", "spool"}, set())

    with socket.socket(socket.AF_UNIX) as listener:
        listener.connect(str(rig.site / "run" / "door.sock"))
        name_groups(rig.site, GROUPS)
        gate.send_signal(signal.SIGHUP)
        while listener.recv(100):  # Whoever listened under the old groups is hung up on.
            pass
    rig.hear("status", status="stopping")
    rig.hear("status", state="ready")
    assert {role: rights(rig.site, gid) for role, gid in GROUPS.items()} == {
        "door": {"door", "rep"},
        "claim": {"ctl"},
        "spool": {"spool"},
        "view": {"view", "page"},
        "admin": {"open", "stat", "key", "store", "settings", "run"},
    }
    assert rights(rig.site) == rights(rig.site, SERVICE) == set()

    rig.run("portrait-model", "none", program=as_user(SOMEONE, GROUPS["admin"]))
    rig.hear("status", status="ready")
    assert (rig.site / "portrait" / "choice.json").stat().st_uid == SOMEONE
    (rig.site / "store" / "gate.db").chmod(0o440)
    rig.hear("status", state="paused", reason="store_fault")
    assert "read-only" in rig.run("status", status=3).stdout
    rig.run("permissions")
    rig.hear("status", status="ready")
    assert rig.visit(sample("c"))["person"] == "cleo"

    name_groups(rig.site, {"door": GROUPS["door"]})
    gate.send_signal(signal.SIGHUP)
    rig.hear("status", status="stopping")
    rig.hear("status", state="ready")
    assert rights(rig.site, GROUPS["admin"]) == set()
