"""The `door` section of gate.yaml."""

import re
from ipaddress import IPv4Address, IPv6Address

from pydantic import BaseModel, ConfigDict, field_validator

LOCAL_ENDPOINT = "ipc://run/door.sock"
# ipc://@name is an abstract socket, which file permissions do not guard.
_IPC = re.compile(r"ipc://[^@*\x00][^\x00]*")
_TCP = re.compile(r"tcp://(?:\*|\[(?P<v6>[0-9a-fA-F:.]+)\]|(?P<v4>[0-9.]+)):(?P<port>[1-9][0-9]{0,4})")
# Claims take the port after the endpoint's.
LAST_PORT = 65534


class DoorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    endpoint: str = LOCAL_ENDPOINT

    @field_validator("endpoint")
    @classmethod
    def _can_be_guarded(cls, endpoint: str) -> str:
        if _IPC.fullmatch(endpoint):
            return endpoint
        tcp = _TCP.fullmatch(endpoint)
        if not tcp or int(tcp["port"]) > LAST_PORT:
            raise ValueError(
                "write ipc://PATH, or tcp://ADDRESS:PORT with an IP address of this machine, or * for all, "
                f"and a port up to {LAST_PORT}"
            )
        if tcp["v4"]:
            IPv4Address(tcp["v4"])
        if tcp["v6"]:
            IPv6Address(tcp["v6"])
        return endpoint

    @property
    def is_networked(self) -> bool:
        return self.endpoint.startswith("tcp://")

    @property
    def host(self) -> str:
        return self.endpoint.removeprefix("tcp://").rpartition(":")[0]

    def network_endpoints(self, host: str) -> tuple[str, str]:
        """For decisions, and for claims."""
        port = int(self.endpoint.rpartition(":")[2])
        return f"tcp://{host}:{port}", f"tcp://{host}:{port + 1}"
