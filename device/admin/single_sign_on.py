"""The OpenID Connect provider that admins without a password sign in with."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from device.admin.accounts import list_accounts, save_admin
from device.directory.record import random_id
from device.site.errors import Conflict, Forbidden
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.store import Store

# The provider's word for who may sign in comes over this connection, so it is encrypted or stays on this machine.
ISSUER = r"^(https://[A-Za-z0-9.-]{1,253}|http://(localhost|127\.0\.0\.1))(:[0-9]{1,5})?(/[A-Za-z0-9._~/-]{0,300})?$"

type Claim = Literal["email", "preferred_username", "sub"]


class Provider(NamedTuple):
    issuer: str
    client_id: str
    client_secret: str
    claim: Claim  # the one that holds an admin's name

    def name_in(self, claims: Mapping[str, Any]) -> str:
        if self.claim == "email" and claims.get("email_verified") is not True:
            raise Forbidden("the provider has not verified your email address.")
        if not isinstance(name := claims.get(self.claim), str):
            raise Forbidden(f"the provider did not send your {self.claim}. Ask an owner to check its settings.")
        return name


def read_provider(store: Store) -> Provider | None:
    held = Documents(store, "single sign-on").get("provider")
    return Provider(*held) if held else None


def set_provider(store: Store, actor: str, provider: Provider | None) -> None:
    """An empty secret keeps the one there. A subject means nothing to another issuer or client, so it is forgotten."""
    with store.writing():
        held = read_provider(store)
        is_same_issuer = bool(held and provider and held.issuer == provider.issuer)
        if provider and not provider.client_secret:
            if not (held and is_same_issuer):
                raise Conflict("the hub has no client secret for that issuer. Give one.")
            provider = provider._replace(client_secret=held.client_secret)
        is_same_client = bool(held and provider and is_same_issuer and held.client_id == provider.client_id)
        for admin in list_accounts(store, "admin"):
            if admin.subject and not is_same_client:
                save_admin(store, replace(admin, subject=None, generation=random_id()))
        Documents(store, "single sign-on").put("provider", provider)
        AuditLog(store).admin("single sign-on", actor, issuer=provider and provider.issuer)
