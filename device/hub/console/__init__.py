"""The console's pages. They only read: their forms go to the API, by static/console.js."""

from device.hub.console import accounts, integrations, sign_in

ROUTERS = [
    accounts.router,
    integrations.router,
    sign_in.router,
]
