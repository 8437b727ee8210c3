"""Everything that can be found wrong with a site, each with its way out."""

import sqlite3
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from device.admin.archives.daily import backup_status
from device.admin.archives.last_backup import backup_warning
from device.admin.archives.salvage import DAMAGE
from device.directory import normal_form
from device.door.messages import Outage
from device.door.pairings import read_pairings
from device.door.status_socket import enquire, summary
from device.recognition import Setup
from device.sensors.choice import open_sensor, stereo_cameras
from device.sensors.spool_folder import UntrustedPath
from device.site import DAY_S, Access, BadInput, Fault, Site, explained, ipc, is_running, utc_now, wrong_permissions
from device.site.settings import SHAPE_METHODS, read_settings
from device.store import AuditLog, People, Timekeeper, open_store
from device.store.health import check_pages, check_writable, free_bytes
from device.store.policy import membership, unheard_s
from pipeline import yaml_files
from pipeline.captures.camera_file import CameraFile
from pipeline.stereo.rig import read_rig

# Room for some months of a busy door's log.
AMPLE_FREE_MB = 200
# The gate's other reasons to pause, such as an enrolment, are in order.
_FAULTS = {*Outage, "sensor_fault", "sensor_frozen"}
_MEND = "Run `sudo facegate permissions`."


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "problem"]
    explanation: str = ""


def examine(site: Site, name: str) -> list[Finding]:
    """A check yields its warnings, and raises on a problem."""
    findings = []
    try:
        for warning in filter(None, CHECKS[name](site)):
            findings.append(Finding(name, "warning", warning))
    except PermissionError as error:
        findings.append(Finding(name, "problem", f"you may not open {error.filename}. Use sudo. If you did: {_MEND}"))
    except (BadInput, Fault) as error:
        findings.append(Finding(name, "problem", str(error)))
    except (OSError, sqlite3.Error) as error:
        findings.append(Finding(name, "problem", str(explained(error))))
    return findings or [Finding(name, "ok")]


def _settings(site: Site) -> Iterator[str]:
    settings = read_settings(site)
    if settings.method in SHAPE_METHODS:
        yield f"{settings.method} ignores the portrait, so a good cast of a member's face opens the door. Prefer gate."
    if settings.shape_alone:
        yield "shape_alone is on, so a good cast of a member's face opens the door. Turn it off, if there is light."


def _permissions(site: Site) -> Iterator[str]:
    if site.root.stat().st_mode & stat.S_IWOTH:
        raise Fault(f"any user can change what is in {site.root}. Run `chmod o-w` on it.")
    for path, wanted in wrong_permissions(site, read_settings(site)):
        found = Access.of(path.lstat())
        gates_read_bit = (
            stat.S_IRUSR if found.uid == wanted.uid else stat.S_IRGRP if found.gid == wanted.gid else stat.S_IROTH
        )
        if not found.mode & gates_read_bit:
            raise Fault(f"the gate cannot open {path}. {_MEND}")
        # What an admin has made in a shared folder is theirs, and yet the gate's to use.
        if found.mode != wanted.mode or (wanted.mode & stat.S_IRWXG and found.gid != wanted.gid):
            yield f"{path} should have mode {wanted.mode:o} and group {wanted.gid}. {_MEND}"


def _disk(site: Site) -> Iterator[str]:
    if site.database_url_file.exists():
        return
    check_writable(site)
    if (free_mb := free_bytes(site.store_file.parent) // 1_000_000) < AMPLE_FREE_MB:
        yield f"only {free_mb} MB are free, and the gate stops deciding when none are. Free some space."


def _store(site: Site) -> Iterator[str | None]:
    with open_store(site) as store:
        if store.is_on_device:
            check_pages(store, with_crops=not is_running(site))
        if membership(store) and (days := unheard_s(store) / DAY_S) > 1:
            yield f"the hub has not been heard for {days:.0f} days. Start the gate, and check the network."
        yield Timekeeper(store).doubt()
        people = People(store)
        if not people.count():
            yield "nobody is enrolled. Run `facegate enroll`."
        if warned := people.warned():
            yield f"people long unseen are due for erasure: {warned}. `facegate people resume PERSON` keeps one."
        forms = Counter(normal_form(member.person) for member in people)
        if twice := [person for person, count in forms.items() if count > 1]:
            raise Fault(
                f"two people are enrolled as '{twice[0]}', in two Unicode forms, and a change to one misses the other. "
                "Find them in `facegate people list`, and remove one."
            )
        if problems := AuditLog(store).verify():
            raise Fault(f"the audit log has been tampered with: {problems[0]}. Keep a copy, and restore a backup.")


def _models(site: Site) -> Iterator[str]:
    setup = Setup.of(site, read_settings(site))
    if setup.recognizer.uncalibrated(setup.calibration):
        yield "the portrait model counts for nothing yet. Run `facegate calibrate`."
    elif site.calibration_file.exists() and not setup.calibration:
        yield "the calibration was made for other models, and is ignored. Run `facegate calibrate`."


def _sensor(site: Site) -> Iterator[str]:
    sensor = read_settings(site).sensor
    open_sensor(site, sensor).close()
    if sensor.kind == "replay":
        yield "the sensor is a recording, so no visitor is seen. Set sensor.kind in gate.yaml."
    elif sensor.kind == "stereo":
        for path in stereo_cameras(site, sensor).paths:
            if not path.exists():
                raise Fault(f"the camera {path} is missing. Check its cable, and its path in gate.yaml.")
        if not site.rig_file.exists():
            raise Fault("the stereo pair is not calibrated. Run `facegate sensor calibrate`.")
        read_rig([site.rig_file])
    elif sensor.kind == "spool" and (camera := site.spool_folder / "camera.yaml").exists():
        yaml_files.load(UntrustedPath(camera), CameraFile)


def _door(site: Site) -> Iterator[str]:
    settings = read_settings(site)
    ipc.door_path(site, settings)
    if not read_pairings(site).controllers and settings.door.is_networked:
        yield "no controller is paired, so none can listen over the network. Run `facegate door pair`."


def _gate(site: Site) -> Iterator[str]:
    if site.database_url_file.exists():
        return
    answer = enquire(site)
    yield from answer["warnings"].values()
    if answer["state"] == "stalled" or answer["reason"] in _FAULTS:
        raise Fault(summary(answer))
    if answer["state"] != "ready":
        yield summary(answer)


def _backup(site: Site) -> Iterator[str | None]:
    yield backup_warning(site, utc_now())
    failure = None
    with suppress(*DAMAGE), open_store(site) as store:  # Another check tells of a store that cannot be read.
        failure = backup_status(store)["failure"]
    if failure:
        raise Fault(f"the daily backup failed: {failure}")


CHECKS: dict[str, Callable[[Site], Iterator[str | None]]] = {
    "settings": _settings,
    "permissions": _permissions,
    "disk": _disk,
    "store": _store,
    "models": _models,
    "sensor": _sensor,
    "door": _door,
    "gate": _gate,
    "backup": _backup,
}
