"""The console's pages. They only read: their forms go to the API, by static/console.js."""

from device.hub.console import accounts, enrolment, gates, integrations, sign_in

ROUTERS = [
    accounts.router,
    enrolment.router,
    gates.router,
    integrations.router,
    sign_in.router,
]
