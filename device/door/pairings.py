"""Which controllers may reach the gate over the network, and the keys that prove it."""

import struct
from contextlib import suppress
from typing import Annotated, Self

import zmq
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from zmq.utils import z85

from device.site import Fault, Site, write_private

KEY_BYTES = 32


def _is_z85(key: str) -> str:
    with suppress(ValueError, KeyError, struct.error):
        if len(z85.decode(key)) == KEY_BYTES:
            return key
    raise ValueError("not a CURVE key. Pair the controller again")


Key = Annotated[str, AfterValidator(_is_z85)]


def new_secret_key() -> str:
    return zmq.curve_keypair()[1].decode()


def public_key_of(secret_key: str) -> str:
    return zmq.curve_public(secret_key.encode()).decode()


class Pairings(BaseModel):
    """The gate's side. It holds no controller's secret."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    secret_key: Key = Field(repr=False)
    controllers: dict[str, Key]

    def admits_all_of(self, earlier: Self) -> bool:
        revoked = set(earlier.controllers.values()) - set(self.controllers.values())
        return self.secret_key == earlier.secret_key and not revoked


# Until the first pairing the gate listens under a key that nobody knows.
NOBODY = Pairings(secret_key=new_secret_key(), controllers={})


def read_pairings(site: Site) -> Pairings:
    path = site.pairings_file
    try:
        return Pairings.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return NOBODY
    except OSError as error:
        raise Fault(f"{path} cannot be read: {error.strerror}. Check its owner and mode.") from None
    except ValidationError:
        raise Fault(f"{path} is damaged. Delete it, then pair each controller again.") from None


def write_pairings(site: Site, pairings: Pairings) -> None:
    write_private(site.pairings_file, pairings.model_dump_json(indent=2).encode())
