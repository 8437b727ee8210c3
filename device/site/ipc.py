"""ZeroMQ sockets on paths of this machine."""

import os
import socket
from pathlib import Path

import zmq

from device.site.folder import Site
from device.site.settings import LOCAL_ENDPOINT, Settings
from pipeline.errors import BadInput

LONGEST_PATH_BYTES = 107  # sun_path on Linux, less its terminator


def door_path(site: Site, settings: Settings) -> Path:
    """A gate on the network still serves its own machine, at the usual path."""
    endpoint = settings.door.endpoint if settings.door.endpoint.startswith("ipc://") else LOCAL_ENDPOINT
    return checked(site.root / endpoint.removeprefix("ipc://"))


def checked(path: Path) -> Path:
    if (length := len(os.fsencode(path))) > LONGEST_PATH_BYTES:
        raise BadInput(
            f"the socket {path} has a path of {length} bytes, and the system allows {LONGEST_PATH_BYTES}. "
            "Move the site to a shorter path, or name it by a short symbolic link."
        )
    return path


def is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(str(checked(path))) == 0


def bind(listener: zmq.Socket, path: Path) -> None:
    """For its owner alone. Left to itself, ZeroMQ would delete or steal whatever lies at the path."""
    if is_served(path) or (path.exists() and not path.is_socket()):
        raise BadInput(f"{path} is taken by a file or another program. Choose another door endpoint in gate.yaml.")
    umask = os.umask(0o177)
    try:
        listener.bind(f"ipc://{path}")
    except zmq.ZMQError as error:
        raise BadInput(f"cannot make the socket {path}: {error.strerror}. Check its folder.") from None
    finally:
        os.umask(umask)
