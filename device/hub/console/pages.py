"""Rendering a page."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from device.admin import access
from device.hub.guard import OpenStore
from device.site.time_zone import site_zone

FOLDER = Path(__file__).parent


@jinja2.pass_context
def _local(context: jinja2.runtime.Context, time: str, form: str = "%-d %b %Y, %H:%M") -> str:
    return datetime.fromisoformat(time).astimezone(context.get("zone")).strftime(form)


def _sentence(words: str) -> str:
    """Errors begin in lower case, as a terminal shows them after "error:"."""
    return words[:1].upper() + words[1:]


def _some(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "local": _local,
    "weekday": lambda day: date.fromisoformat(day).strftime("%A %-d %B %Y"),
    "some": _some,
    "sentence": _sentence,
    "segment": lambda name: quote(name, safe=""),  # of a path
    "number": "{:,}".format,
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """With no store, as for someone who has not signed in."""
    around: dict[str, Any] = {"request": request, "actor": getattr(request.state, "actor", None), "locked_down": []}
    return HTMLResponse(_templates.get_template(template).render(around | values), status)


def error_page(request: Request, status: int, words: str) -> HTMLResponse:
    return render(request, "error.html", status, code=status, words=words)


class _Show:
    def __init__(self, request: Request, store: OpenStore) -> None:
        self._request, self._store = request, store
        self.zone = site_zone(store.site)

    def __call__(self, template: str, **values: Any) -> HTMLResponse:
        return render(self._request, template, zone=self.zone, locked_down=access.locked_down(self._store), **values)


# `return show("people.html", people=...)`. The template also has `actor`, `request`, `zone` and `locked_down`.
Show = Annotated[_Show, Depends()]
