"""The REST API. The console's forms call it too, so each action, and the role that it needs, is written once."""

from device.hub.api import accounts, enrolment, gates, integrations, lockdown, people, staff_list, visitors

ROUTERS = [
    accounts.router,
    enrolment.router,
    gates.router,
    lockdown.router,
    integrations.router,
    staff_list.router,
    visitors.router,
    people.router,  # Last: all that follows /people/ may be an id.
]
