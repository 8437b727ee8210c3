"""How long work tells whoever asked for it that it is getting on."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
OnProgress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is


def unwatched(_what: str, _done: int, _total: int) -> None:
    """For when nobody is waiting."""


def tracked(items: Iterable[Item], on_progress: OnProgress, what: str, total: int) -> Iterator[Item]:
    for done, item in enumerate(items, start=1):
        yield item
        on_progress(what, done, total)
