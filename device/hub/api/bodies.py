"""What the bodies of all requests have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# Of groups or gates. One that the site does not have gives 404.
Names = Annotated[list[Annotated[str, Field(max_length=140)]], Field(max_length=10_000)]


class Body(BaseModel):
    """A misspelt field is refused, not passed over, and "false" is not taken for true."""

    model_config = ConfigDict(extra="forbid", strict=True)
