"""Who may do what in a site: the groups that gate.yaml names, as owners and modes of its files."""

import grp
import logging
import os
import pwd
import stat
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from device.site.folder import Site
from device.site.private_files import SHARED, Access, set_access
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.site.settings import Groups, Settings

log = logging.getLogger(__name__)

# The service runs the kiosk's server in this group, and in no other.
KIOSK_GROUP = "facegate-kiosk"
# The tags of an access control list's entries, from the kernel's posix_acl.h.
_OWNER, _OWNING_GROUP, _NAMED_GROUP, _MASK, _OTHERS = 0x01, 0x04, 0x08, 0x10, 0x20
_SPOOL_MODE = 0o770
_RUN_MODE = 0o750
_LOOSE_FILES = "*.json", "*.yaml", "withdrawals", "hub.pem", "run/*.lock", "run/stat.sock"


def current_user() -> str:
    """As the audit log names them."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = f"uid {os.getuid()}"
    caller = os.environ.get("SUDO_USER")
    return f"{caller} as {user}" if caller and caller != user else user


def group_id(role: str, group: str) -> int:
    try:
        return int(group) if group.isdecimal() and int(group) < 2**32 - 1 else grp.getgrnam(group).gr_gid
    except KeyError, ValueError:
        raise BadInput(f"groups.{role} in gate.yaml is {group!r}, and there is no such group. Add it first.") from None


def group_ids(groups: Groups) -> dict[str, int]:
    """The gid of each group that gate.yaml names, by its role."""
    return {role: group_id(role, group) for role, group in groups if group}


def make_site_folder(site: Site) -> None:
    """Its group may show the gate any face. So one that merely comes with the user, like `users`, is shut out."""
    is_own_group = False
    with suppress(KeyError):
        is_own_group = grp.getgrgid(os.getegid()).gr_name == pwd.getpwuid(os.geteuid()).pw_name
    site.root.mkdir(mode=0o750 if is_own_group else 0o700, parents=True, exist_ok=True)


def make_working_folders(site: Site) -> None:
    """spool/ and run/, if they are missing. They get the group of the site's folder."""
    root = Access.of(site.root.stat())
    for folder, mode in (site.spool_folder, _SPOOL_MODE), (site.run_folder, _RUN_MODE):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
            grant(site, folder, root._replace(mode=mode))


def has_groups(site: Site, settings: Settings) -> bool:
    """Whether gate.yaml names any, or the site is still open to some that it named before."""
    was_opened = site.run_folder.stat().st_mode & stat.S_IXOTH or Access.of(site.root.stat()).is_shared
    return bool(was_opened or group_ids(settings.groups))


def set_permissions(site: Site, settings: Settings) -> None:
    """Root puts everything right, and anyone else what they own."""
    make_working_folders(site)
    for path, wanted in wrong_permissions(site, settings):
        with suppress(FileNotFoundError):  # A draft or a journal.
            if os.geteuid() in (0, path.lstat().st_uid):
                grant(site, path, wanted)


def grant(site: Site, path: Path, access: Access) -> None:
    try:
        set_access(path, access)
    except PermissionError:
        if access.gid != site.root.stat().st_gid:
            raise BadInput(f"{path} cannot be given to the group {access.gid}. Put the gate's user in it.") from None
        set_access(path, access._replace(gid=os.getegid()))  # The site lies in a folder of some foreign group.


def wrong_permissions(site: Site, settings: Settings) -> list[tuple[Path, Access]]:
    """Each path whose owner, group or mode is wrong, with those that it should have."""
    wrong = []
    for path, wanted in _plan(site, settings):
        with suppress(FileNotFoundError):
            found = Access.of(path.lstat())
            if not wanted.mode & stat.S_IRWXG:
                found = found._replace(gid=wanted.gid)  # A group that may do nothing may be any.
            if found != wanted and not path.is_symlink():
                wrong.append((path, wanted))
    return wrong


def socket_access(site: Site, gid: int | None) -> Access:
    root = site.root.stat()
    return Access(root.st_uid, root.st_gid if gid is None else gid, 0o660)


def admit_viewers(socket: Path, settings: Settings) -> None:
    """By an access control list: an admin who enrols is not in their groups, and so cannot give a socket to them."""
    gids = {gid for role, gid in group_ids(settings.groups).items() if role == "view"}
    with suppress(KeyError):
        gids.add(grp.getgrnam(KIOSK_GROUP).gr_gid)
    if not gids:
        return
    entries = [(_OWNER, 6, 0), (_OWNING_GROUP, socket.lstat().st_mode >> 3 & 6, 0)]
    entries += [*((_NAMED_GROUP, 6, gid) for gid in sorted(gids)), (_MASK, 6, 0), (_OTHERS, 0, 0)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(socket, "system.posix_acl_access", acl, follow_symlinks=False)
    except OSError as error:  # The gate works without its screen.
        log.warning("the kiosk cannot reach %s: %s. Turn on its file system's ACLs.", socket, error.strerror)


def _plan(site: Site, settings: Settings) -> Iterator[tuple[Path, Access]]:
    """Only what facegate makes: a site's folder may hold other things."""
    gids = group_ids(settings.groups)
    root = _root_access(site, settings, gids.get("admin"))
    # A folder has one group, so with several, anyone may pass through, and each thing inside guards itself.
    passable = stat.S_IXOTH if gids else 0
    yield site.root.resolve(), root
    yield site.run_folder, root._replace(mode=(SHARED if root.is_shared else _RUN_MODE) | passable)
    spool_mode = _SPOOL_MODE | (stat.S_ISGID if gids else 0)
    yield site.spool_folder, Access(root.uid, gids.get("spool", root.gid), spool_mode)
    file = root.handed_down(to_folder=False)
    # They hold no secret, and the door's controller and the kiosk's server read them.
    public = site.settings_file, site.words_file
    yield from ((path, file._replace(mode=file.mode | stat.S_IRGRP | (stat.S_IROTH if gids else 0))) for path in public)
    loose = (path for pattern in _LOOSE_FILES for path in site.root.glob(pattern))
    yield from ((path, file) for path in loose if path not in public)
    for folder in site.store_file.parent, site.keys_folder, site.portrait_folder, site.root / "models":
        for path in [folder] if folder.is_symlink() else [folder, *folder.rglob("*")]:
            yield path, root.handed_down(path.is_dir())


def _root_access(site: Site, settings: Settings, admin_gid: int | None) -> Access:
    root = Access.of(site.root.stat())
    if not has_groups(site, settings):
        return root
    if admin_gid is not None:
        return Access(root.uid, admin_gid, SHARED | stat.S_IXOTH)
    # Those who were admins until now must not be left as the site's group.
    gid = os.getegid() if root.mode == SHARED | stat.S_IXOTH else root.gid
    return Access(root.uid, gid, 0o751 if group_ids(settings.groups) else 0o750)
