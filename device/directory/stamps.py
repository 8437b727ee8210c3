"""When and where a change was made, by a hybrid logical clock. Stamps are text, and the later one sorts last."""

Stamp = str  # microseconds since 1970 in 16 hexadecimal digits, then an id of the site

NEVER: Stamp = ""
PATTERN = r"[0-3][0-9a-f]{15}[0-9a-f]{1,32}"
_DIGITS = 16
_MOST_EDITIONS = 2**31


def stamp_after(seen: Stamp, now_s: float, site_id: str) -> Stamp:
    """Later than the stamp that has been seen, however slow this site's clock is."""
    time_us = max(int(now_s * 1e6), _time_us(seen) + 1, _MOST_EDITIONS)
    return f"{time_us:0{_DIGITS}x}{site_id}"


def edition_stamp(edition: int, uid: str) -> Stamp:
    """Release 0.2.0 only counted a record's changes. Each gate gives one edition the same stamp, at time zero."""
    return f"{edition:0{_DIGITS}x}{uid[:8]}"


def replacement_stamp(edition: int, uid: str) -> Stamp:
    """Release 0.2.0 carried no replacement of a face, so one beats every edition that another gate has reached."""
    return edition_stamp(_MOST_EDITIONS // 2 + edition, uid)


def is_edition(stamp: Stamp) -> bool:
    return _time_us(stamp) < _MOST_EDITIONS


def _time_us(stamp: Stamp) -> int:
    return int(stamp[:_DIGITS] or "0", 16)
