"""How a failure is told over HTTP."""

import logging
import re
import sqlite3
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Self

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from device.link import protocol
from device.site.errors import Conflict, Forbidden, NotFound, StoreFault, TooLarge, TooOften, Unauthenticated, explained
from pipeline.errors import BadInput, Fault

log = logging.getLogger(__name__)

# The first that fits.
_STATUSES: dict[type[Exception], HTTPStatus] = {
    protocol.Unknown: HTTPStatus.UNAUTHORIZED,
    protocol.Removed: HTTPStatus.GONE,
    protocol.Replayed: HTTPStatus.CONFLICT,
    Unauthenticated: HTTPStatus.UNAUTHORIZED,
    Forbidden: HTTPStatus.FORBIDDEN,
    NotFound: HTTPStatus.NOT_FOUND,
    Conflict: HTTPStatus.CONFLICT,
    TooLarge: HTTPStatus.CONTENT_TOO_LARGE,
    TooOften: HTTPStatus.TOO_MANY_REQUESTS,
    BadInput: HTTPStatus.BAD_REQUEST,
    Fault: HTTPStatus.SERVICE_UNAVAILABLE,
    OSError: HTTPStatus.SERVICE_UNAVAILABLE,
    sqlite3.Error: HTTPStatus.SERVICE_UNAVAILABLE,
}
EXPECTED: tuple[type[Exception], ...] = (*_STATUSES, HTTPException)
# A sentence, after the first, that names a command or an option. Those who read it here have no shell.
_SHELL_ADVICE = re.compile(r"(?<=\.) [A-Z][^.`]*(?:`facegate [^`]*`| --[a-z])[^.]*\.")
_LONGEST = 500
# The console shows these, so none may be a regular expression or speak of validation.
_FINDINGS = {
    "string_pattern_mismatch": "it has a character or a form that is not allowed",
    "too_short": "choose at least one",
}


class Error(BaseModel):
    error: str = Field(description="What went wrong, and what to do, in words for a person.")


class Malformed(BadInput):
    """A request does not fit its route's model."""

    @classmethod
    def of(cls, finding: Mapping[str, Any]) -> Self:
        """From one of pydantic's."""
        place = ".".join(map(str, finding["loc"][1:])) if finding["type"] != "json_invalid" else ""
        words = _FINDINGS.get(finding["type"]) or finding["msg"].removeprefix("Value error, ").rstrip(".")
        return cls(f"{place or 'the body'}: {words}.")


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def words_for(error: Exception) -> str:
    match error:
        case HTTPException():
            words = f"{error.detail.lower()}."
        case OSError() | sqlite3.Error() | StoreFault():  # The cause names the hub's files, and is for its own log.
            log.error("%s", error if isinstance(error, Fault) else explained(error))
            words = "the hub cannot use its directory just now. Its log has the cause."
        case BadInput() | Fault():
            words = _SHELL_ADVICE.sub("", str(error))
        case _:
            words = "the hub has a bug. Its log has the lines to report."
    return words[:_LONGEST].encode(errors="replace").decode()
