"""The faces that a command works on: those enrolled, and those in the captures that it was given."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from device.cli.output import progress, warn
from device.recognition.roster import Roster
from device.site.folder import Site
from pipeline.captures.files import find_captures, read_capture
from pipeline.errors import BadInput
from pipeline.recognizer import Recognizer
from pipeline.sighting import Sighting


@contextmanager
def open_roster(site: Site) -> Iterator[Roster]:
    """With a progress bar, if the site is large, or its templates must be derived again."""
    with ExitStack() as showing:

        @cache
        def bar() -> Callable[..., None]:
            shown = showing.enter_context(progress())
            return partial(shown.update, shown.add_task("Preparing the store"))

        with Roster.open(site, lambda done, people: bar()(completed=done, total=people)) as roster:
            showing.close()
            yield roster


def usable_sightings(
    paths: Sequence[Path], recognizer: Recognizer, objection: Callable[[Sighting], str | None]
) -> list[Sighting]:
    """At least one. One with no face, or objected to, is skipped with a warning; a damaged one is an error."""
    usable = []
    for stem in find_captures(paths):
        sighting = recognizer.examine(replace(read_capture(stem), name=str(stem)))
        why = objection(sighting) if sighting else "no face was found"
        if sighting and not why:
            usable.append(sighting)
        else:
            warn(f"skipped {stem}: {why}.")
    if not usable:
        raise BadInput("no capture shows a usable face. See what the gate saw with `facegate inspect CAPTURE`.")
    return usable
