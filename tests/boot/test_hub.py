"""A hub on PostgreSQL, and a gate that joins it. One machine stands in for both, so the hub has a folder of its own."""

import json

from tests.boot.debian import until
from tests.boot.kiosk import HUB
from tests.boot.manual import manual

HUB_SITE = "/var/lib/hub"
STAYS_THERE = f"[Service]\nEnvironment=FACEGATE_SITE={HUB_SITE}\nReadWritePaths={HUB_SITE}"


def at_hub(kiosk, command):
    return kiosk.run(f"sudo facegate --site {HUB_SITE} {command} 2>&1")


def lobby_as_listed(kiosk):
    return json.loads(at_hub(kiosk, "gates list --json"))[0]


def claim(kiosk, card):
    return json.loads(kiosk.run(f"sudo facegate claim --card {card} --json", check=False) or "{}").get("reason", "?")


def test_the_manuals_commands_start_a_hub_on_postgres_and_no_gate(kiosk):
    kiosk.run(f"cd /\n{manual('hub.md', 'Prepare the database')}", typed="p@ss word\n" * 2)
    kiosk.install("checkout", steps=("hub.md", "Install the hub"), options=f"--site {HUB_SITE}", typed="p@ss word\n")
    assert [kiosk.unit(unit, "UnitFileState") for unit in (HUB, "facegate")] == ["enabled", "disabled"]
    assert [kiosk.unit(unit, "ActiveState") for unit in (HUB, "facegate")] == ["active", "inactive"]
    kiosk.run(manual("hub.md", "Start the hub"))
    at_hub(kiosk, "doctor")


def test_the_gates_unit_joins_and_opens_for_someone_enrolled_at_the_hub(kiosk):
    kiosk.run(f"echo '{STAYS_THERE}' | systemctl edit --stdin {HUB}")
    kiosk.install("checkout")
    kiosk.connect_door_and_scanner()
    kiosk.run(kiosk.add_gates(f"FACEGATE_SITE={HUB_SITE}")[0])
    kiosk.name = "lobby"
    at_hub(kiosk, "access edit everyone --gates lobby")
    at_hub(kiosk, "enroll ada --consent 'form 1' --card 1 --from /srv/visitors/ada-enrols")
    until(lambda: "ada" in kiosk.run("sudo facegate people list"))
    until(lambda: lobby_as_listed(kiosk)["controller"] == "alive")
    kiosk.step_up("ada")
    assert until(kiosk.opened_for) == ["ada"]
    until(lambda: "ada" in at_hub(kiosk, "log --gate lobby --kind accept"))


def test_a_killed_hub_returns_and_a_suspension_reaches_the_gate(kiosk):
    kiosk.run(f"kill -KILL {kiosk.unit(HUB, 'MainPID')}")
    at_hub(kiosk, "people suspend ada")
    until(lambda: not lobby_as_listed(kiosk)["unconfirmed"])
    assert claim(kiosk, 1) == "suspended"


def test_the_manuals_role_can_erase_without_a_warning(kiosk):
    assert "warning" not in at_hub(kiosk, "people remove ada --yes")
    until(lambda: "ada" not in kiosk.run("sudo facegate people list"))
