"""What may be asked of the gate: a claim, or an admin's order to open. The reply says whether it was taken."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from device.directory.fields import LARGEST_CARD, LONGEST_PERSON, LONGEST_TEXT

REPLY_WAIT_S = 5.0


def _printable(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise ValueError("not printable")
    return text


Words = Annotated[str, AfterValidator(_printable)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class ClaimRequest(_Strict):
    person: Annotated[Words, Field(max_length=LONGEST_PERSON)] | None = None
    card: Annotated[int, Field(ge=0, le=LARGEST_CARD)] | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.person is None) == (self.card is None):
            raise ValueError("name either a person or a card")
        return self


class OpenRequest(_Strict):
    reason: Words = Field(max_length=LONGEST_TEXT)
    by: Words = Field(max_length=LONGEST_TEXT)


class Reply(BaseModel):
    refusal: str | None
