"""Watching the door's controllers. Only one that has reported is ever missed, so a third party's raises no alarm."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from device.admin.pairing import known_controllers, remember_controller
from device.daemon.status import Status
from device.door.messages import Alarm, ControllerReport, Notice
from device.site import Site

log = logging.getLogger(__name__)

# Silence is counted in the gate's own heartbeats, so that its start or stall is not blamed on a controller. These take
# 8 to 10 s, which is time enough for systemd to restart one.
BEATS_MISSED = 5

# The worst first: each state that is a warning, and what it says of the controllers that are in it.
_WARNINGS = {
    "forced_open": (Notice.FORCED_OPEN, "the door has been forced open. Controller: {}."),
    "held_open": (Notice.HELD_OPEN, "the door is being held open. Controller: {}."),
    "silent": (
        Notice.CONTROLLER_SILENT,
        "a controller is silent: {}. Check its power and its link. If it is gone for good, use `facegate door forget`.",
    ),
}


@dataclass
class _Controller:
    state: str
    is_saved: bool
    beats_missed: int = 0


class ControllerWatch:
    def __init__(self, site: Site, status: Status) -> None:
        self._site = site
        self._status = status
        self._controllers: dict[str, _Controller] = {}
        self._follow_site()
        self._tell_status()

    def hear(self, name: str, report: ControllerReport) -> None:
        state = report.door if report.door in _WARNINGS else "alive"
        before = self._controllers.get(name)
        self._controllers[name] = _Controller(str(state), is_saved=bool(before and before.is_saved))
        if not before:
            self._follow_site()
        if state == "alive" and not (before and before.state == state):
            log.info("controller %s: alive", name)
        for alarm in report.alarms:
            self._raise(Alarm(alarm), name)
        self._tell_status()

    def beat(self) -> None:
        self._follow_site()
        for name, controller in self._controllers.items():
            controller.beats_missed += 1
            if controller.beats_missed == BEATS_MISSED:
                controller.state = "silent"
                self._raise(Alarm.CONTROLLER_SILENT, name)
        self._tell_status()

    def _raise(self, alarm: Alarm, name: str) -> None:
        self._status.alarm(alarm, f"alarm: {alarm}, of controller {name}", note=name)

    def _follow_site(self) -> None:
        """Saves those that are new, awaits those from before this start, and drops those that an admin forgot."""
        with suppress(OSError):  # On a full or failing disk they are still watched, and this is tried again.
            known = known_controllers(self._site)
            for name in known - self._controllers.keys():
                self._controllers[name] = _Controller("awaited", is_saved=True)
            for name in self._controllers.keys() - known:
                if self._controllers[name].is_saved:
                    del self._controllers[name]
                else:
                    remember_controller(self._site, name)
            for controller in self._controllers.values():
                controller.is_saved = True

    def _tell_status(self) -> None:
        states = {name: each.state for name, each in sorted(self._controllers.items())}
        for state, (notice, words) in _WARNINGS.items():
            names = ", ".join(name for name in states if states[name] == state)
            self._status.warn(notice, words.format(names) if names else None)
        self._status.controller = min(states.values(), key=[*_WARNINGS, "awaited", "alive"].index, default="none")
