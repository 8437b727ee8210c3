"""From a new machine to a working door, through faults, and back to a machine without the service."""

import json
import re
import subprocess

import pytest

from tests.boot.debian import PATIENCE_S, until
from tests.boot.front_desk import PASSWORD, RECEIVER, FrontDesk, start_receiver
from tests.boot.kiosk import HUB, SITE, UNITS
from tests.boot.manual import manual

OTHER_SITES = "/srv/lobby", "/srv/server-room"


def test_the_manuals_commands_start_every_unit(kiosk):
    kiosk.install("checkout")
    kiosk.run("sudo facegate enroll ada --consent 'form 1' --from /srv/visitors/ada-enrols")
    kiosk.connect_door_and_scanner()
    kiosk.start_browser()
    kiosk.wait_until_ready()


def test_the_door_opens_for_a_member_and_not_for_a_stranger_and_the_screen_says_so(kiosk):
    kiosk.check_that_ada_alone_gets_in()
    assert {unit: kiosk.unit(unit, "NRestarts") for unit in UNITS} == dict.fromkeys(UNITS, "0")


def test_the_screens_users_can_only_view(kiosk):
    kiosk.check_that_the_screen_can_only_view()


def test_a_user_who_is_no_viewer_gets_no_page(kiosk):
    ask = "exec 3<>/dev/tcp/127.0.0.1/8470; head -1 <&3"
    assert "403" in kiosk.run(f"sudo -u scanner bash -c '{ask}'")


def test_the_screen_follows_an_enrolment_by_an_admin_who_is_not_root(kiosk):
    kiosk.run("useradd --groups facegate-admin,facegate-spool admin")
    enrolment = kiosk.start("sudo -u admin facegate enroll ben --consent 'form 2'", stdin=subprocess.PIPE)
    kiosk.wait_for_screen("enrolling")
    without_view = kiosk.screenshot()
    kiosk.step_up("ben-enrols")
    mirror = slice(None), slice(without_view.shape[1] // 3)
    until(lambda: (kiosk.screenshot() != without_view)[mirror].mean() > 0.3 and kiosk.scene() == "enrolling")
    assert b"Enrolled ben" in enrolment.communicate(b"y\n", timeout=PATIENCE_S)[0]


@pytest.mark.parametrize(("signal", "result"), [("KILL", "'signal'"), ("STOP", "'watchdog'")])
def test_a_gate_that_is_killed_or_hangs_returns(kiosk, signal, result):
    kiosk.wait_until_ready()
    before = kiosk.unit("facegate", "MainPID")
    kiosk.run(f"kill -{signal} {before}")
    if signal == "STOP":
        kiosk.wait_for_screen("out_of_service")
    until(lambda: kiosk.unit("facegate", "MainPID") not in (before, "0"))
    assert f"Failed with result {result}" in kiosk.run("journalctl --unit facegate")
    kiosk.check_that_ada_alone_gets_in()


def test_a_lone_gate_runs_no_hub_until_the_manual_takes_it_from_one_gate_to_three(kiosk):
    assert [kiosk.unit(HUB, field) for field in ("UnitFileState", "ActiveState")] == ["disabled", "inactive"]
    kiosk.run(manual("hub.md", "Start the hub"))
    for site, join in zip(OTHER_SITES, kiosk.add_gates(), strict=True):
        kiosk.run(f"facegate init --site {site} --portrait-model none")
        kiosk.run(f"{join.splitlines()[0]} --site {site}")
        kiosk.run(f"systemd-run --unit {site.split('/')[-1]} facegate run --site {site}")
    kiosk.run(manual("hub.md", "Say who passes where"))

    def recognisable(site):
        people = json.loads(kiosk.run(f"facegate people list --json --site {site}"))
        return [each["person"] for each in people if each["usable_captures"]]

    until(lambda: list(map(recognisable, OTHER_SITES)) == [["ada", "ben"], ["ada"]])
    kiosk.run("systemctl stop lobby server-room")
    kiosk.check_that_ada_alone_gets_in()
    assert kiosk.unit(HUB, "NRestarts") == "0"
    assert "facegate permissions" not in kiosk.run("facegate doctor 2>&1", check=False)


@pytest.fixture(scope="module")
def desk(kiosk):
    return FrontDesk(kiosk)


def test_an_owner_signs_in_and_is_served_every_page_of_the_menu_and_its_files(desk):
    linked = set(re.findall(r'(?:href|src)="(/[^"]*)"', desk.fetch("/settings/backups")))
    assert {"/people", "/static/console.js"} <= linked
    assert all(map(desk.fetch, linked))


def test_the_owner_opens_the_hubs_own_door_and_a_webhook_tells_of_it(kiosk, desk):
    start_receiver(kiosk)
    desk.api("POST", "/integrations/webhooks", url=RECEIVER, kinds=["admin"])
    desk.api("POST", "/gates/main/open", reason="A courier")
    until(lambda: any(line.endswith("open: manual") for line in kiosk.door_log()))
    until(lambda: '"event": "open"' in kiosk.run("journalctl --unit receiver --output cat"))


def test_the_owner_enrols_someone_at_the_hubs_own_gate(kiosk, desk):
    desk.api("DELETE", "/people/ben")
    desk.api("POST", "/people", person="bea", consent="form 3")
    job = f"/enrolments/{desk.api('POST', '/enrolments', person='bea', gate='main')['id']}"
    kiosk.wait_for_screen("enrolling")
    kiosk.step_up("ben-enrols")
    until(lambda: desk.api("GET", job)["state"] == "confirming")
    desk.api("POST", f"{job}/confirm")
    until(lambda: desk.api("GET", job)["state"] == "saved")


def test_the_hub_writes_a_daily_backup_that_restores(kiosk, desk):
    desk.api("PUT", "/backups", folder="/var/backups/facegate", passphrase=PASSWORD)
    until(lambda: not desk.api("GET", "/backups")["running"])
    assert desk.api("GET", "/backups")["failure"] is None
    restored = kiosk.run(f"echo {PASSWORD} | facegate restore /var/backups/facegate/*.backup --site /srv/trial")
    assert "People: 2." in restored and "olga (owner)" in restored
    assert kiosk.unit(HUB, "NRestarts") == "0" and "Traceback" not in kiosk.run(f"journalctl --unit {HUB}")


def test_everything_starts_again_by_itself_when_the_system_does(kiosk):
    units = *UNITS, HUB
    before = {kiosk.unit(unit, "InvocationID") for unit in units}
    kiosk.run("systemctl soft-reboot", check=False)
    ask = f"systemctl show --value --property InvocationID {' '.join(units)}"
    until(lambda: len(set(kiosk.run(ask, check=False).split()) - before) == len(units))
    kiosk.run("systemctl is-system-running --wait", check=False)  # On a busy machine, a screenshot can miss a refusal.
    kiosk.check_that_ada_alone_gets_in()


def test_removal_stops_everything_and_keeps_the_people(kiosk):
    kiosk.run("sudo facegate service remove")
    assert kiosk.run("systemctl list-unit-files --no-legend 'facegate*'", check=False) == ""
    users = ",".join(UNITS)
    until(lambda: kiosk.run(f"ps --no-headers --user {users} -o comm", check=False) == "")
    assert kiosk.run("ls /usr/local/bin /etc/udev/rules.d /etc/sysusers.d | grep facegate", check=False) == ""
    assert "ada" in kiosk.run(f"/opt/facegate/bin/facegate people list --site {SITE}")
