"""What the bodies of all requests have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from device.directory.fields import LONGEST_TEXT
from device.directory.hours import LONGEST_HOURS, parse_hours
from device.site.errors import Conflict
from pipeline.errors import BadInput

_VISIBLE = r"[\p{L}\p{M}\p{N}\p{P}\p{S}]"
PRINTABLE = f"^{_VISIBLE}( *{_VISIBLE})*$"
_DAY, _TIME = "(Mon|Tue|Wed|Thu|Fri|Sat|Sun)", "([01][0-9]|2[0-3]):[0-5][0-9]"
_SHIFT = f"{_DAY}(-{_DAY})?(,{_DAY}(-{_DAY})?)* {_TIME}-({_TIME}|24:00)"


def _spelt(hours: str) -> str | None:
    try:
        return parse_hours(hours)
    except BadInput as refusal:  # They are well formed, so a span's end clashes with its start.
        raise Conflict(*refusal.args) from None


Hours = Annotated[
    str,
    Field(
        pattern=f"^{_SHIFT}(; {_SHIFT})*$", max_length=LONGEST_HOURS, examples=["Mon-Fri 08:00-18:00; Sat 22:00-06:00"]
    ),
    AfterValidator(_spelt),
]
Text = Annotated[str, Field(pattern=PRINTABLE, min_length=1, max_length=LONGEST_TEXT)]
# Of groups or gates. One that the site does not have gives 404.
Names = Annotated[list[Annotated[str, Field(max_length=140)]], Field(max_length=10_000)]


class Body(BaseModel):
    """A misspelt field is refused, not passed over, and "false" is not taken for true."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @field_validator("*", mode="before")
    @classmethod
    def _whole(cls, value: object) -> object:
        """In JSON, 7.0 is an integer. A larger float has lost digits, and would be someone else's card."""
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
