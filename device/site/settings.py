"""What an admin can set in gate.yaml."""

import codecs
import re
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from device.site.folder import Site
from device.site.time_zone import zone_named
from pipeline import yaml_files
from pipeline.errors import BadInput
from pipeline.yaml_text import MAX_BYTES

Mode = Literal["identify", "verify"]

LOOSEST_RATE = 1e-4
# Beyond this, no set of faces that a site could gather says anything about the rate.
STRICTEST_RATE = 1e-6
# The papers' methods that read the range, and at LOOSEST_RATE let in no stranger and about half of a scanner's members.
FUSED_METHODS = ("gabor-fusion", "gabor-fusion-paths")
SHAPE_METHODS = ("wavelets", "wavelets-by-score", "contours", "range-gabor")
_ONE_IN = re.compile(
    r"(?:1|one) ?(?:in|/|:) ?(?:(?P<million>(?:a|1|one) million)|(?P<count>[1-9]\d*(?:[,.'_ ]\d{3})*))"
)
# All that a file with no text may hold, in UTF-8 or UTF-16.
_BLANKS = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"
LOCAL_ENDPOINT = "ipc://run/door.sock"
# ipc://@name is an abstract socket, which file permissions do not guard.
_IPC = re.compile(r"ipc://[^@*\x00][^\x00]*")
_TCP = re.compile(r"tcp://(?:\*|\[(?P<v6>[0-9a-fA-F:.]+)\]|(?P<v4>[0-9.]+)):(?P<port>[1-9][0-9]{0,4})")
# Claims take the port after the endpoint's.
LAST_PORT = 65534
_SENSOR_KEYS = {
    "spool": ("rotate",),
    "stereo": ("left", "right", "side_by_side", "max_skew_ms", "width", "height", "rotate"),
    "realsense": ("serial", "portrait", "recording", "width", "height", "rotate"),
    "replay": ("folder",),
}


def spell_rate(rate: float) -> str:
    return f"1 in {round(1 / rate):,}"


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Zone(_Section):
    """The recogniser is built for 250 to 1200 mm; the slack keeps a visitor at either end from flickering out."""

    near_mm: float = Field(default=200, ge=100, description="A face that is nearer than this is asked to step back.")
    far_mm: float = Field(
        default=1300,
        ge=100,
        le=3000,
        description="A face that is farther than this is a passer-by. The recogniser is built for 250 to 1200 mm.",
    )

    @model_validator(mode="after")
    def _has_depth(self) -> Self:
        if self.near_mm >= self.far_mm:
            raise ValueError("near_mm must be less than far_mm")
        return self


class DoorSettings(_Section):
    endpoint: str = Field(
        default=LOCAL_ENDPOINT,
        description="Where messages are published: `ipc://PATH`, or `tcp://ADDRESS:PORT` for paired controllers. With "
        "TCP, claims use the next port, and `run/door.sock` is still served. Under the service, PATH must "
        "lie in the site.",
    )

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


class Groups(_Section):
    """Each is a group of this machine, by name or number."""

    door: str | None = Field(
        default=None, description="The Unix group that may hear decisions. Unset: the group of the site's folder."
    )
    claim: str | None = Field(
        default=None, description="The Unix group that may make claims. Unset: the group of the site's folder."
    )
    spool: str | None = Field(
        default=None, description="The Unix group that may write captures. Unset: the group of the site's folder."
    )
    view: str | None = Field(
        default=None, description="The Unix group that may open the kiosk screen. Unset: the site's owner alone."
    )
    admin: str | None = Field(
        default=None,
        description="The Unix group that may administer, and so read the store and its key. Unset: the site's owner "
        "alone.",
    )


class KioskSettings(_Section):
    name: Literal["short", "full", "none"] = Field(
        default="short", description="The name that the screen welcomes people by."
    )
    sound: bool = Field(
        default=True, description="Whether the screen plays sounds. Restart the screen's server after a change."
    )

    def greeting(self, person: str, full_name: str | None) -> str | None:
        return {"short": person, "full": full_name or person, "none": None}[self.name]


class SensorSettings(_Section):
    """A relative path starts at the site."""

    kind: Literal["spool", "stereo", "realsense", "replay"] = Field(
        default="spool", description="Where frames come from. A key that belongs to another kind is an error."
    )
    rotate: int = Field(
        default=0,
        multiple_of=90,
        ge=-270,
        le=270,
        description="For a sensor on its side or upside down: the degrees by which to turn its picture clockwise.",
    )
    left: Path | None = Field(default=None, description="Stereo: the left camera's device, or a video file.")
    right: Path | None = Field(default=None, description="Stereo: the right camera's device, or a video file.")
    side_by_side: Path | None = Field(
        default=None, description="Stereo: one camera or file that gives both images, in place of `left` and `right`."
    )
    # A head that sways at 50 mm/s then moves under a pixel, which shifts its range by under 1%.
    max_skew_ms: float = Field(
        default=10, ge=0, le=50, description="Stereo: frames that are exposed further apart than this are not a pair."
    )
    width: int = Field(
        default=1280, ge=320, le=2560, description="Stereo and RealSense: the width asked of each camera, in pixels."
    )
    height: int = Field(
        default=720, ge=240, le=2048, description="Stereo and RealSense: the height asked of each camera, in pixels."
    )
    serial: str | None = Field(default=None, description="RealSense: which camera to use, if there are several.")
    portrait: Literal["colour", "infrared"] = Field(
        default="colour", description="RealSense: which imager takes the portrait. `infrared` works in the dark."
    )
    recording: Path | None = Field(
        default=None, description="RealSense: a `.db3` recording to play once, in place of a camera."
    )
    folder: Path | None = Field(
        default=None, description="Replay: the folder of captures to play once. Its accepts are real ones."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if foreign := sorted(self.model_fields_set - {"kind", *_SENSOR_KEYS[self.kind]}):
            kinds = " or ".join(kind for kind, keys in _SENSOR_KEYS.items() if foreign[0] in keys)
            raise ValueError(f"{foreign[0]} is for a sensor of kind {kinds}, and kind is {self.kind}")
        if self.kind == "stereo" and [self.left, self.right].count(None) != (2 if self.side_by_side else 0):
            raise ValueError("set both left and right, or side_by_side alone, to a path such as /dev/video0")
        if self.left and self.left == self.right:
            raise ValueError("left and right are the same. For one camera that gives both, set side_by_side")
        if self.kind == "replay" and not self.folder:
            raise ValueError("set folder to the captures that are to be replayed")
        return self


class Settings(_Section):
    gate: str = Field(
        default="main",
        description="The gate's name in messages: up to 64 letters, digits, dots, dashes and underscores.",
    )
    mode: Mode = Field(
        default="identify",
        description="`identify` searches everyone who is enrolled. `verify` opens only for the person whom a card "
        "names.",
    )
    zone: Zone = Zone()
    false_accept_rate: float = Field(
        default=LOOSEST_RATE,
        description="The most often that a stranger's attempt may open the door, from `1 in 10,000` to `1 in a "
        "million`. A stricter rate makes members try again more often.",
    )
    extra_channels: tuple[Literal["wavelets", "contours"], ...] = Field(
        default=(), description="More ways of comparing the shape, at a few milliseconds a frame each."
    )
    shape_alone: bool = Field(
        default=False,
        description="Never look at the portrait, so that the gate works in the dark. Fewer members get in, and a good "
        "cast of a face does.",
    )
    # After the settings that it is checked against.
    method: str = Field(
        default="gate",
        description="`gate` suits every sensor. The papers' methods suit a scanner, at the default rate: "
        "`gabor-fusion`, `gabor-fusion-paths`, and, by shape alone, `wavelets`, `wavelets-by-score`, "
        "`contours` and `range-gabor`.",
    )
    sensor: SensorSettings = SensorSettings()
    door: DoorSettings = DoorSettings()
    kiosk: KioskSettings = KioskSettings()
    groups: Groups = Groups()
    time_zone: ZoneInfo | None = Field(
        default=None, description="Where dates and hours are read, such as `Europe/Paris`. Unset: the machine's zone."
    )
    # Three years. The least leaves as long again before the 30 days of warning.
    retention_days: int | None = Field(
        default=1096,
        ge=60,
        le=36_600,
        description="Someone who goes unseen for this many days of running is erased, after 30 days of warning. Or "
        "`never`.",
    )
    require_face: bool = Field(
        default=False, description="A card alone never opens this gate, even for someone who is card-only."
    )
    offline_days: float | None = Field(
        default=7,
        gt=0,
        le=36_600,
        description="On a gate that has joined a hub: after this many days without the hub, everyone is refused. Or "
        "`never`.",
    )
    log_days: int | None = Field(
        default=731,
        ge=1,
        le=36_600,
        description="On a hub: for how many days the log keeps an entry. Or `never`, to drop none.",
    )
    metrics_port: int | None = Field(
        default=None,
        ge=1024,
        le=65_535,
        description="A port on 127.0.0.1 that serves `/metrics` to any user of the machine. Unset: nothing listens.",
    )

    @field_validator("method")
    @classmethod
    def _holds_the_rate(cls, method: str, so_far: ValidationInfo) -> str:
        if method == "gate":
            return method
        if method not in (known := (*FUSED_METHODS, *SHAPE_METHODS)):
            raise ValueError(
                f"{method!r} is not a method that can hold a door's false-accept rate. "
                f"Choose from: gate, {', '.join(known)}"
            )
        if (rate := so_far.data.get("false_accept_rate", LOOSEST_RATE)) < LOOSEST_RATE:
            raise ValueError(
                f"{method} cannot hold a false-accept rate of {spell_rate(rate)}. "
                f'Choose the method gate, or the rate "{spell_rate(LOOSEST_RATE)}"'
            )
        if so_far.data.get("extra_channels") or so_far.data.get("shape_alone"):
            raise ValueError(f"extra_channels and shape_alone are for the method gate, and method is {method}")
        return method

    @field_validator("gate")
    @classmethod
    def _fits_in_a_topic(cls, gate: str) -> str:
        if not re.fullmatch(r"[\w.-]{1,64}", gate):
            raise ValueError("a gate's name is up to 64 letters, digits, dots, dashes and underscores")
        return gate

    @field_validator("mode", mode="before")
    @classmethod
    def _in_any_case(cls, written: object) -> object:
        return written.lower() if isinstance(written, str) else written

    @field_validator("time_zone", mode="before")
    @classmethod
    def _read_zone(cls, written: object) -> object:
        return None if written is None else zone_named(str(written))

    @field_validator("retention_days", "offline_days", "log_days", mode="before")
    @classmethod
    def _read_days(cls, written: object) -> object:
        if written is None:
            raise ValueError("write a number of days, or never")
        return None if str(written).lower() == "never" else written

    @field_validator("false_accept_rate", mode="before")
    @classmethod
    def _read_rate(cls, written: object) -> float:
        words = " ".join(str(written).lower().split())
        try:
            if match := _ONE_IN.fullmatch(words):
                rate = 1e-6 if match["million"] else 1 / int(re.sub(r"\D", "", match["count"]))
            else:
                rate = float(words)
        except ValueError:
            raise ValueError('write the rate in the form "1 in 100,000"') from None
        if not STRICTEST_RATE <= rate <= LOOSEST_RATE:
            raise ValueError('the rate must lie between "1 in 10,000" and "1 in a million"')
        return rate


def read_settings(site: Site) -> Settings:
    # Read as the defaults, a file that a failed save has emptied would turn a card door into a face-only one.
    if is_blank(site.settings_file):
        raise BadInput(f"{site.settings_file} is empty. Restore it, or at least write its mode.")
    return yaml_files.load(site.settings_file, Settings)


def is_blank(path: Path) -> bool:
    with path.open("rb") as file:
        return not file.read(MAX_BYTES).strip(_BLANKS)
