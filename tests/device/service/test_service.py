"""Always on an image in a scratch folder, never on this machine."""

import json
import os
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from device.admin.service.machine import Machine
from device.admin.service.site_groups import name_service_groups
from device.admin.service.steps import PROGRAM, UNITS
from device.cli.app import app
from device.site.folder import Site
from device.site.settings import read_settings
from pipeline import shipped
from pipeline.errors import BadInput

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd's tools are not installed")


def service(root, *arguments):
    umask = os.umask(0o022)
    try:
        command = ["service", *arguments, "--root", str(root), "--json"]
        return json.loads(CliRunner().invoke(app, command, env={"FACEGATE_SITE": None}, catch_exceptions=False).stdout)
    finally:
        os.umask(umask)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_dry_run_tells_the_steps_and_changes_nothing(tmp_path):
    steps = "\n".join(service(tmp_path, "install", "--dry-run")["steps"])
    assert all(word in steps for word in [*UNITS, "sysusers", "realsense.rules", "make the site", "enable"])
    assert contents(tmp_path) == {}


def test_a_site_on_postgres_gets_the_hub_enabled_and_no_gate(tmp_path):
    steps = service(tmp_path, "install", "--dry-run", "--database", "postgresql:///facegate")["steps"]
    assert [step.split()[-2:] for step in steps if "systemctl" in step] == [
        ["disable", "facegate.service"],
        ["enable", "facegate-hub.service"],
    ]


@pytest.mark.parametrize(("folder", "complaint"), [("/srv", "other things"), ("/srv/a b%h", "cannot be written")])
def test_unfit_folder_is_refused_as_a_site(tmp_path, folder, complaint):
    (tmp_path / "srv" / "www").mkdir(parents=True)
    with pytest.raises(BadInput, match=complaint):
        service(tmp_path, "install", "--site", folder)


@needs_systemd
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_install_can_be_repeated_and_removal_keeps_the_data(tmp_path):
    unit = tmp_path / "etc/systemd/system/facegate.service"
    unit.parent.mkdir(parents=True)
    unit.write_text("edited by hand")
    install = "install", "--portrait-model", "none", "--site", "/srv/gate"
    service(tmp_path, *install)
    site, machine = Site(tmp_path / "srv/gate"), Machine(tmp_path)
    assert f"ExecStart={PROGRAM} run" in unit.read_text() and "ReadWritePaths=/srv/gate" in unit.read_text()
    assert unit.with_name("facegate.service.old").read_text() == "edited by hand"
    assert (enabled := unit.parent / "multi-user.target.wants" / unit.name).is_symlink()
    assert [each.name for each in enabled.parent.iterdir()] == ["facegate.service"]
    assert {group for _, group in read_settings(site).groups} <= set(gids := machine.ids("group"))
    assert {path.stat().st_uid for path in contents(site.root)} == {machine.ids("passwd")["facegate"]}
    assert site.spool_folder.stat().st_gid == gids["facegate-spool"]
    assert site.key_file.stat().st_gid == gids["facegate-admin"]

    data = contents(site.root)
    service(tmp_path, *install)
    assert enabled.is_symlink()
    for change in ("disable", "facegate"), ("enable", "facegate-door"):
        machine.running("systemctl", *change).action()
    service(tmp_path, *install)
    assert [each.name for each in enabled.parent.iterdir()] == ["facegate-door.service"]
    with pytest.raises(BadInput, match="directory elsewhere"):
        service(tmp_path, *install, "--database", "postgresql:///facegate")
    service(tmp_path, "remove")
    assert contents(site.root) == data
    assert not (unit.exists() or enabled.is_symlink() or (tmp_path / "usr/local/bin/facegate").is_symlink())
    assert service(tmp_path, "remove")["steps"] == []


@pytest.mark.parametrize("text", [(shipped.CONFIG / "gate.yaml").read_text(), "# ours\r\nmode: verify"])
def test_a_site_with_no_groups_gets_the_services_and_keeps_the_rest(tmp_path, text):
    (site := Site(tmp_path)).settings_file.write_text(text)
    before = read_settings(site)
    name_service_groups(site)
    after = read_settings(site)
    assert all(group == f"facegate-{role}" for role, group in after.groups)
    assert after.model_copy(update={"groups": before.groups}) == before
    assert site.settings_file.read_text().splitlines()[0] == text.splitlines()[0]


@pytest.mark.parametrize("text", ["{mode: verify}", "groups: {}"])
def test_settings_that_cannot_take_the_groups_are_left_as_they_were(tmp_path, text):
    (site := Site(tmp_path)).settings_file.write_text(text)
    with pytest.raises(BadInput, match="by hand"):
        name_service_groups(site)
    assert site.settings_file.read_text() == text


@needs_systemd
@pytest.mark.parametrize("unit", [unit for unit in UNITS if "browser" not in unit])
def test_unit_scores_two_or_better(unit):
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=20", shipped.SYSTEMD / unit]
    analysis = subprocess.run(command, capture_output=True, text=True)
    assert analysis.returncode == 0 and "Unknown" not in analysis.stderr, analysis.stdout + analysis.stderr
