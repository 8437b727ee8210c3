"""A running hub, seen as its admins and programs see it. As a `Building`, it also runs commands and joins gates."""

import ssl

import httpx2

from device.admin import accounts, sessions
from device.directory.roles import Role
from device.hub.guard import COOKIE
from tests.end_to_end.rig import PATIENCE_S
from tests.hub.building import Building


class Hub(Building):
    """For each role, a token ROLE-token and, once it is asked for, an admin ROLE. Reception has the group everyone."""

    def __init__(self, *init_options):
        super().__init__(*init_options)
        with self.store() as store:
            self.tokens = {
                role: accounts.add_token(store, "test", f"{role}-token", role, ["everyone"])[1] for role in Role
            }
        self.start_hub()

    def client(self, role=None, prefix="", **options):
        headers = {"Authorization": f"Bearer {self.tokens[role]}"} if role else {}
        trust = ssl.create_default_context(cafile=self.hub.site / "hub.pem")
        settings = {"headers": headers, "verify": trust, "timeout": PATIENCE_S, "trust_env": False} | options
        return self.enter_context(httpx2.Client(base_url=self.url + prefix, **settings))

    def api(self, role="owner"):
        return self.client(role, "/api/v1")

    def cookie(self, role):
        with self.store() as store:
            account = accounts.find_admin(store, role) or accounts.add_admin(
                store, "test", role, Role(role), ["everyone"]
            )
            secret = sessions.start_session(store, account, "127.0.0.1")
        return {"name": COOKIE, "value": secret, "url": self.url, "secure": True}
