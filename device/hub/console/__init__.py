"""The console's pages. They only read: their forms go to the API, by static/console.js."""

from device.hub.console import accounts, sign_in

ROUTERS = [
    accounts.router,
    sign_in.router,
]
