"""How long work says how far it has come. Only the caller knows whether that is a bar, a heartbeat or nothing."""

from collections.abc import Callable, Iterable, Iterator

OnProgress = Callable[[str, int, int], None]  # the task's name, the steps done, and the steps in all


def no_progress(task: str, done: int, total: int) -> None:
    """For a caller who does not want to know."""


def track[Item](items: Iterable[Item], on_progress: OnProgress, task: str, total: int) -> Iterator[Item]:
    """An item counts as done when the next is asked for."""
    if total:
        on_progress(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        on_progress(task, done, total)
