"""Why a gate cannot decide, and what it only warns of."""

from enum import StrEnum


class Outage(StrEnum):
    """As status/ tells it. Each ends by itself once its cause is mended."""

    DISK_FULL = "disk_full"
    STORE_FAULT = "store_fault"
    KEY_FAULT = "key_fault"
    MODEL_FAULT = "model_fault"
    FAULT = "fault"


class Notice(StrEnum):
    """A heartbeat's warnings. The gate goes on deciding."""

    CLOCK_UNTRUSTED = "clock_untrusted"
    SETTINGS_REFUSED = "settings_refused"
    NETWORK_FAULT = "network_fault"


class OutOfService(Exception):
    """The message names the thing, the cause and the way out."""

    def __init__(self, outage: Outage, explanation: str) -> None:
        super().__init__(explanation)
        self.outage = outage
