"""Who may see the screen. Any local user can reach a loopback port, so the port itself guards nothing."""

import asyncio
import os
import pwd
import socket
import sys
from pathlib import Path

from uvicorn.protocols.http.h11_impl import H11Protocol

Address = tuple[str, int]

# A browser opens up to six connections to load a page.
MOST_CONNECTIONS = 16
# A client that neither asks nor reads for this long is dropped.
PATIENCE_S = 5
_TABLE = Path("/proc/net/tcp")
_NOT_A_VIEWER = (
    b"HTTP/1.0 403 Forbidden\r\nContent-Type: text/plain\r\n\r\n"
    b"This user may not see the screen. Add the browser's user to the group that groups.view names in gate.yaml.\n"
)


class ViewersOnly(H11Protocol):
    """Asks who has connected before a place is spent, so that other users cannot crowd out the screen."""

    viewers_gid: int | None

    @classmethod
    def of_group(cls, viewers_gid: int | None) -> type[H11Protocol]:
        return type(cls.__name__, (cls,), {"viewers_gid": viewers_gid})

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if not (self.client and may_view(uid_at(self.client, transport.get_extra_info("sockname")), self.viewers_gid)):
            transport.write(_NOT_A_VIEWER)
        elif len(self.connections) <= MOST_CONNECTIONS:
            self.loop.call_later(PATIENCE_S, lambda: None if self.cycle else transport.close())
            return
        self.connections.discard(self)
        transport.close()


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
