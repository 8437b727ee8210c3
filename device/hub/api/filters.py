"""What the log and attendance are narrowed by, in the API and the console alike, and how each is downloaded."""

import re
from collections.abc import Iterable
from datetime import date, time
from itertools import batched, chain
from typing import Annotated, Any, Literal

from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, Field

from device.admin.log_search import Filters
from device.directory.fields import LONGEST_PERSON

CSV: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": {"text/csv": {}}}}}
_LINES_A_PIECE = 500


def _written_in_full(text: object) -> object:
    """Or a bare number would be taken for seconds since 1970."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(text)):
        raise ValueError("write a date as YYYY-MM-DD")
    return text


Day = Annotated[date, BeforeValidator(_written_in_full)]


class Days(BaseModel):
    person: str | None = Field(None, min_length=1, max_length=LONGEST_PERSON, description="Only about this person.")
    gate: str | None = Field(None, pattern=r"^[^\x00]{1,64}$", description="Only at this gate.")
    since: Day | None = Field(None, description="The first day, in the site's time zone.")
    until: Day | None = Field(None, description="The last day.")

    def filters(self) -> Filters:
        chosen = self.model_dump(include=set(Filters.__dataclass_fields__), exclude_none=True)
        if "around" in chosen:
            chosen["around"] = time.fromisoformat(chosen["around"])
        return Filters(**chosen)


class Entries(Days):
    kind: Literal["accept", "reject", "decision", "alarm", "action", "admin"] | None = Field(
        None, description="`decision` is accepts and rejects, and `admin` is actions and alarms."
    )
    around: str | None = Field(
        None,
        pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$",
        description="Such as 08:03: within five minutes of that time, on the day `since`, or `until`, or today.",
    )


def csv_file(name: str, days: Days, lines: Iterable[str]) -> StreamingResponse:
    """Without the byte order mark, Excel garbles every accent."""
    file = "_".join(str(part) for part in (name, days.since, days.until) if part)
    pieces = chain(["\ufeff"], map("".join, batched(lines, _LINES_A_PIECE, strict=False)))
    return StreamingResponse(pieces, 200, {"Content-Disposition": f'attachment; filename="{file}.csv"'}, "text/csv")
