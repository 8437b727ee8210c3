"""How admins sign in: their own passwords and codes, and the site's provider."""

import base64
from typing import Annotated

import segno
from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin import passwords, sessions, single_sign_on
from device.directory.roles import Role
from device.hub.api.accounts import Password
from device.hub.api.bodies import Body
from device.hub.guard import Address, OpenStore, Owner, Viewer
from device.site.errors import NotFound

router = APIRouter(tags=["Signing in"])

Typed = Annotated[str, Field(max_length=passwords.LONGEST)]


class Caller(BaseModel):
    name: str
    role: Role
    groups: list[str]


class Proof(Body):
    password: Typed = Field(description="The current one.")


class AccountChange(Proof):
    new_password: Password | None = None
    drop_totp: bool = False


class Code(Body):
    code: Typed


class TotpKey(BaseModel):
    key: str = Field(description="In base 32, to type into an authenticator app.")
    picture: str = Field(description="The same as a QR code, in a data URL.")


class ProviderShown(BaseModel):
    issuer: str = Field(pattern=single_sign_on.ISSUER)
    client_id: str = Field(min_length=1, max_length=1000)
    claim: single_sign_on.Claim = Field(default="email", description="The one that holds an admin's name.")


class Provider(ProviderShown, Body):
    client_secret: Typed | None = Field(default=None, description="Left out, the one there is kept.")


@router.get("/account")
def show_account(actor: Viewer) -> Caller:
    """The admin or token that is calling."""
    return Caller(name=actor.name, role=actor.role, groups=list(actor.groups))


@router.patch("/account", status_code=204)
def change_account(change: AccountChange, actor: Viewer, store: OpenStore, address: Address) -> None:
    """An admin's own password, or the end of their codes. It signs them out everywhere."""
    sessions.change_own(store, actor.name, change.password, address, change.new_password, change.drop_totp)


@router.post("/account/totp")
def offer_totp(proof: Proof, actor: Viewer, store: OpenStore, address: Address) -> TotpKey:
    """A key for an authenticator app. It counts once a code from it has been PUT here."""
    key = sessions.offer_totp(store, actor.name, proof.password, address)
    picture = segno.make(passwords.totp(key).get_provisioning_uri(actor.name, "facegate"))
    return TotpKey(key=base64.b32encode(bytes.fromhex(key)).decode(), picture=picture.png_data_uri(scale=5))


@router.put("/account/totp", status_code=204)
def start_totp(shown: Code, actor: Viewer, store: OpenStore) -> None:
    sessions.start_totp(store, actor.name, shown.code)


@router.get("/single-sign-on")
def show_provider(_: Owner, store: OpenStore) -> ProviderShown:
    if not (provider := single_sign_on.read_provider(store)):
        raise NotFound("single sign-on is not set up.")
    return ProviderShown(issuer=provider.issuer, client_id=provider.client_id, claim=provider.claim)


@router.put("/single-sign-on", status_code=204)
def set_provider(new: Provider, actor: Owner, store: OpenStore) -> None:
    """An OpenID Connect provider, for admins who have no password. Its redirect address is /sign-in/callback."""
    provider = single_sign_on.Provider(new.issuer, new.client_id, new.client_secret or "", new.claim)
    single_sign_on.set_provider(store, actor.name, provider)


@router.delete("/single-sign-on", status_code=204)
def remove_provider(actor: Owner, store: OpenStore) -> None:
    single_sign_on.set_provider(store, actor.name, None)
