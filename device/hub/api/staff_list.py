"""Staff lists. The file is the body of each request, and is held in memory only while that is answered."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from device.admin.staff_list import preview
from device.admin.staff_list.columns import COLUMNS, CardFormat, Layout
from device.admin.staff_list.guessing import guess_columns
from device.hub.api.bodies import Text
from device.hub.errors import words_for
from device.hub.guard import Manager, OpenStore
from device.site.errors import BadInput

LARGEST_LIST_MB = 30  # 100,000 rows of 300 bytes
_FILE: dict[str, Any] = {
    "requestBody": {
        "description": "A CSV or .xlsx file.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

router = APIRouter(prefix="/staff-list", tags=["Staff lists"], max_body_size=LARGEST_LIST_MB * 1_000_000)

Headings = Annotated[list[str], Field(default=[], max_length=10)]


async def _content(request: Request, _: Manager) -> bytes:
    """Not a declared body, which would be read before the role is checked."""
    return await request.body()


Content = Annotated[bytes, Depends(_content)]


class ListFile(BaseModel):
    file: str = Field(default="list.csv", max_length=255, description="Its name, which says if it is a workbook.")


class ListLayout(ListFile):
    person: Headings
    name: Headings
    card: Headings
    consent: Headings
    starts: Annotated[Headings, Field(alias="from")]
    until: Headings
    hours: Headings
    captures: Headings
    access: Headings
    all_consent: Text | None = Field(default=None, description="For a list without that column.")
    cards: CardFormat = CardFormat.DECIMAL

    def upload(self, content: bytes) -> preview.Upload:
        named = {column: getattr(self, "starts" if column == "from" else column) for column in COLUMNS}
        headings = {column: each for column, each in named.items() if each}
        layout = Layout(headings=headings, consent=self.all_consent, cards=self.cards)
        return preview.Upload(Path(self.file), content, layout)


class PreviewedLayout(ListLayout):
    fingerprint: str = Field(pattern=r"^[0-9a-f]{64}$", description="As the preview gave it.")


class Sample(BaseModel):
    heading: str
    values: list[str]


class Columns(BaseModel):
    samples: list[Sample] = Field(description="A few values under each heading.")
    headings: dict[str, list[str]] = Field(description="For each column, the headings that seem to hold it.")


class Unreadable(BaseModel):
    problem: str = Field(description="Why the file as a whole cannot be read as a list, or not with these columns.")


@router.post("/columns", openapi_extra=_FILE)
def guess_list_columns(given: Annotated[ListFile, Query()], content: Content, _: Manager) -> Columns | Unreadable:
    try:
        samples, headings = guess_columns(Path(given.file), content)
    except BadInput as problem:
        return Unreadable(problem=words_for(problem))
    return Columns(samples=[Sample(heading=name, values=each) for name, each in samples.items()], headings=headings)


@router.post("/preview", openapi_extra=_FILE)
def preview_list(
    layout: Annotated[ListLayout, Query()], content: Content, _: Manager, store: OpenStore
) -> preview.Outcome | Unreadable:
    """What loading it would change, with the first 100 rows of each kind.

    Name a column's heading as in `until=End date`, twice to join two, or with no value if the list has none.
    """
    try:
        return _without_options(preview.preview(store, layout.upload(content)))
    except BadInput as problem:
        return Unreadable(problem=words_for(problem))


@router.post("/load", openapi_extra=_FILE)
def load_list(
    layout: Annotated[PreviewedLayout, Query()], content: Content, actor: Manager, store: OpenStore
) -> preview.Outcome:
    """Makes just the changes that were previewed. If they would now differ, it makes none, and gives 409."""
    return _without_options(preview.load_as_previewed(store, actor.name, layout.upload(content), layout.fingerprint))


def _without_options(outcome: preview.Outcome) -> preview.Outcome:
    """A bad row's cause may name one of the command line's."""
    return replace(outcome, first_bad=[replace(row, cause=words_for(BadInput(row.cause))) for row in outcome.first_bad])
