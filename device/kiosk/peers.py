"""Who may see the screen. Any local user can reach a loopback port, so the port itself guards nothing."""

import os
import pwd
import socket
import sys
from pathlib import Path

Address = tuple[str, int]

_TABLE = Path("/proc/net/tcp")


def uid_at(client: Address, server: Address) -> int | None:
    """The user who made the client's socket, as the kernel lists it. None if that socket has gone."""
    ends = [_as_listed(client), _as_listed(server)]
    with _TABLE.open() as table:
        for columns in map(str.split, table):
            # A socket that its process has closed lingers with no inode, and may be listed as root's.
            if columns[1:3] == ends and columns[9] != "0":
                return int(columns[7])
    return None


def _as_listed(address: Address) -> str:
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"


def may_view(uid: int | None, viewers_gid: int | None) -> bool:
    """Asked at each connection, so that a user who joins the group needs no restart."""
    if uid in (0, os.geteuid()):
        return True
    if uid is None or viewers_gid is None:
        return False
    try:
        user = pwd.getpwuid(uid)
    except KeyError:
        return False
    return viewers_gid in os.getgrouplist(user.pw_name, user.pw_gid)
