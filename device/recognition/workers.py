"""The site's recogniser on every core."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from device.recognition.setup import Setup
from device.site import Fault, Site
from device.site.settings import Settings
from pipeline.recognizer import Recognizer
from pipeline.workers import Workers

# Each worker spends a second or so loading the models, which fewer people would not repay.
PEOPLE_FOR_WORKERS = 20


def on_every_core[Item, Result](
    site: Site, setup: Setup, job: Callable[[Recognizer, Item], Result], people: Iterable[Item], count: int
) -> Iterator[Result]:
    """In order, and only a few ahead of the caller."""
    if count < PEOPLE_FOR_WORKERS:
        yield from (job(setup.recognizer, each) for each in people)
        return
    with Workers(partial(_recognizer, site, setup.settings)) as workers:
        yield from workers.stream(partial(_with_same_models, setup.recognizer.model_hash, job), people)


def _recognizer(site: Site, settings: Settings) -> Recognizer:
    return Setup.of(site, settings).recognizer


def _with_same_models[Item, Result](
    model_hash: str, job: Callable[[Recognizer, Item], Result], recognizer: Recognizer, item: Item
) -> Result:
    if recognizer.model_hash != model_hash:
        raise Fault("the site's models changed while they were in use. Try again.")
    return job(recognizer, item)
