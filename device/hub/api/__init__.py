"""The REST API. The console's forms call it too, so each action, and the role that it needs, is written once."""

from device.hub.api import (
    access,
    accounts,
    attendance,
    backups,
    enrolment,
    gates,
    integrations,
    lockdown,
    log,
    people,
    sign_in,
    staff_list,
    visitors,
)

ROUTERS = [
    access.router,
    accounts.router,
    backups.router,
    enrolment.router,
    gates.router,
    lockdown.router,
    log.router,
    attendance.router,
    integrations.router,
    sign_in.router,
    staff_list.router,
    visitors.router,
    people.router,  # Last: all that follows /people/ may be an id.
]
