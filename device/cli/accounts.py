"""facegate admins and tokens."""

from pathlib import Path
from typing import Annotated

import typer

from device.admin import accounts
from device.cli.acting import acting_on
from device.cli.asking import read_passphrase
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table
from device.directory.fields import parse_names
from device.directory.roles import Role
from device.site import BadInput

_ROLES = (
    "A viewer reads. Reception also enrols, gives passes and opens doors. A manager also changes people, access and "
    "lockdown, and an owner also gates, admins and tokens."
)
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The log shows their actions under it.")]
RoleOption = Annotated[Role, typer.Option(case_sensitive=False, help=_ROLES)]
GroupsOption = Annotated[str | None, typer.Option(metavar="A,B", help="The groups within which reception may act.")]
PasswordOption = Annotated[
    Path | None,
    typer.Option("--password-file", metavar="FILE", help="Its first line is the password; - is standard input."),
]


def add_admin(
    name: NameArgument,
    role: RoleOption,
    groups: GroupsOption = None,
    password_file: PasswordOption = None,
    sso: Annotated[bool, typer.Option("--sso", help="They have no password, and use single sign-on.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It asks for their password, of at least 12 characters.

    Example: facegate admins add ada --role owner
    """
    if sso and password_file:
        raise BadInput("choose --sso or --password-file, not both.")
    with acting_on(site_folder) as (store, actor, _):
        password = None if sso else read_passphrase(password_file, is_new=True, word="password")
        account = accounts.add_admin(store, actor, name, role, _groups(groups, role) or (), password)
    report(account.shown(), f"{_described(account)} They sign in at the address that `facegate hub` prints.", as_json)


def edit_admin(
    name: NameArgument,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help=_ROLES)] = None,
    groups: GroupsOption = None,
    ask: Annotated[bool, typer.Option("--password", help="Ask for a new password.")] = False,
    password_file: PasswordOption = None,
    drop_totp: Annotated[bool, typer.Option("--drop-totp", help="Stop asking for a code: the phone is lost.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Any change signs them out.

    Example: facegate admins edit ada --password
    """
    if not any([role, groups, ask, password_file, drop_totp]):
        raise BadInput("nothing is to be changed. See what can be with `facegate admins edit --help`.")
    with acting_on(site_folder) as (store, actor, _):
        password = read_passphrase(password_file, is_new=True, word="password") if ask or password_file else None
        account = accounts.edit_admin(
            store, actor, name, role=role, groups=_groups(groups, role), password=password, drop_totp=drop_totp
        )
    report(account.shown(), _described(account), as_json)


def list_admins(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate admins list"""
    _list("admin", site_folder, as_json)


def remove_admin(name: NameArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """They are signed out at once.

    Example: facegate admins remove ada
    """
    _remove("admin", name, site_folder, as_json)


def add_token(
    name: NameArgument,
    role: RoleOption,
    groups: GroupsOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """A program sends it as `Authorization: Bearer TOKEN`. SCIM needs a manager's.

    Example: facegate tokens add payroll --role manager
    """
    with acting_on(site_folder) as (store, actor, _):
        account, token = accounts.add_token(store, actor, name, role, _groups(groups, role) or ())
    report(account.shown() | {"token": token}, f"{_described(account)} It is shown only this once:\n  {token}", as_json)


def list_tokens(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate tokens list"""
    _list("token", site_folder, as_json)


def remove_token(name: NameArgument, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate tokens remove payroll"""
    _remove("token", name, site_folder, as_json)


def _groups(typed: str | None, role: Role | None) -> list[str] | None:
    if typed and role not in (None, Role.RECEPTION):
        raise BadInput(f"--groups limits only reception, and would not limit the role {role}.")
    return None if typed is None else parse_names(typed)


def _described(account: accounts.Account) -> str:
    words = f"The {account.kind} {account.name} has the role {account.role}"
    if account.role != Role.RECEPTION:
        return f"{words}."
    return f"{words}, within {', '.join(account.groups) or 'no group, and so can only read: see --groups'}."


def _list(kind: accounts.Kind, site_folder: Path | None, as_json: bool) -> None:
    with acting_on(site_folder) as (store, _, _):
        listed = accounts.list_accounts(store, kind)
    rows = [(each.name, each.role, ",".join(each.groups) or None, each.added[:10]) for each in listed]
    words = table(("NAME", "ROLE", "GROUPS", "ADDED"), rows) if rows else f"There are no {kind}s."
    report([each.shown() for each in listed], words, as_json)


def _remove(kind: accounts.Kind, name: str, site_folder: Path | None, as_json: bool) -> None:
    with acting_on(site_folder) as (store, actor, _):
        accounts.remove_account(store, actor, kind, name)
    report({"name": name, "removed": True}, f"Removed the {kind} {name}.", as_json)
