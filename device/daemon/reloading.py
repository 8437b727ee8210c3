"""Taking up a changed gate.yaml."""

import logging

from device.daemon.connections import changed_keys
from device.daemon.faults import Notice
from device.daemon.loop import Loop
from device.site.folder import Site
from device.site.settings import read_settings
from device.store.audit import log_action

log = logging.getLogger(__name__)


def reload(site: Site, loop: Loop, now_s: float) -> None:
    """Settings that cannot be read, logged or put to work leave the old ones in force."""
    connections, duty, status = loop.connections, loop.duty, loop.status
    try:
        settings = read_settings(site)
        changed = " ".join(changed_keys(connections.settings, settings))
        log_action(site, "reload", changed=changed)
        connections.reconfigure(settings)
    except Exception as refusal:  # No file, however strange, may stop the gate.
        way_out = "Mend that and reload again: the gate may not start with this file."
        status.warn(Notice.SETTINGS_REFUSED, f"the old settings stay in force: {refusal} {way_out}")
        status.metrics.reloads.labels("refused").inc()
        with duty.surviving(now_s):
            log_action(site, "reload_refused")
    else:
        if changed:
            duty.adopt(settings, now_s)
        duty.tend(now_s)
        status.warn(Notice.SETTINGS_REFUSED, None)
        status.metrics.reloads.labels("taken").inc()
        log.info("reloaded gate.yaml. Changed: %s.", changed or "nothing")
