"""Lists come a page at a time."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

PAGE_SIZE = 100
Limit = Annotated[int, Query(ge=1, le=1000, description="How many to give at most.")]
Cursor = Annotated[int, Query(ge=0, le=2**53, description="The `next` of the page before.")]


class Page[Item](BaseModel):
    items: list[Item]
    next: int | None = Field(description="The `cursor` of the next page, or null on the last.")


def page_of[Item](items: Sequence[Item], cursor: int, limit: int) -> Page[Item]:
    """For a list that is short enough to be read whole."""
    return Page(
        items=list(items[cursor : cursor + limit]), next=cursor + limit if cursor + limit < len(items) else None
    )
