"""The console's pages. They only read: their forms go to the API, by static/console.js."""

from device.hub.console import (
    access,
    accounts,
    backups,
    enrolment,
    gates,
    integrations,
    log,
    people,
    provider,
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
    integrations.router,
    log.router,
    provider.router,
    sign_in.router,
    staff_list.router,
    visitors.router,
    people.router,  # Last: all that follows /people/ may be an id.
]
