"""The site's zone and its gate's name, for commands that must start quickly, and work when other settings are wrong."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from device.site.folder import Site
from pipeline.errors import BadInput
from pipeline.yaml_text import parse

log = logging.getLogger(__name__)


def zone_named(name: str) -> ZoneInfo:
    """In any letter case."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    for known in available_timezones():
        if known.lower() == name.lower():
            return ZoneInfo(known)
    raise ValueError("write a name such as Europe/Paris, from `timedatectl list-timezones`")


def site_zone(site: Site) -> ZoneInfo | None:
    """None for the machine's."""
    try:
        name = dict(parse(site.settings_file)[1] or {}).get("time_zone")
        return None if name is None else zone_named(str(name))
    except BadInput, TypeError, ValueError:
        log.warning("time_zone cannot be read from %s, so the machine's zone is used.", site.settings_file)
        return None


def today_at(site: Site) -> Callable[[], date]:
    """The site's zone is read only if it is needed."""
    return cache(lambda: datetime.now(site_zone(site)).date())


def gate_name(site: Site) -> str:
    with suppress(BadInput, TypeError, ValueError):
        return str(dict(parse(site.settings_file)[1] or {}).get("gate") or "main")
    return "main"
