"""Deriving templates again from the stored crops, when the models have changed."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from device.directory.member import Member
from device.recognition.setup import Setup
from device.store.enrolments import Enrolments
from device.store.records import Records
from device.store.store import OnProgress, Store
from pipeline.captures.capture import Capture
from pipeline.captures.packing import unpack
from pipeline.errors import Fault
from pipeline.recognizer import Recognizer
from pipeline.template import Template

log = logging.getLogger(__name__)

# What a kill loses, and how long the heartbeat waits: under a second of one core.
PEOPLE_A_BATCH = 8


def derive_again(store: Store, setup: Setup, keys: Sequence[int], on_progress: OnProgress | None) -> None:
    """Each batch is saved as it is done. The slow part is outside the transaction, so nobody is locked out."""
    from device.recognition.workers import on_every_core  # Most gates never need it, nor the memory that it takes.

    log.info("Deriving templates from the stored captures. People: %d.", len(keys))
    enrolments = Enrolments(store)
    members = filter(None, map(Records(store).with_key, keys))
    work = ((member, [crop.packed for crop in enrolments.crops(member)]) for member in members)
    done = lost = 0
    derived = on_every_core(store.site, setup, _derive, work, len(keys))
    while batch := list(islice(derived, PEOPLE_A_BATCH)):
        with store.writing():
            for member, templates in batch:
                enrolments.put_derived(member, templates, setup.recognizer.model_hash)
        done += len(batch)
        lost += sum(not templates for _, templates in batch)
        if on_progress:
            on_progress(done, len(keys))
    if lost:
        log.warning("people in whose captures no usable face is found now: %d. See `facegate people list`.", lost)


def examine_crops(recognizer: Recognizer, packed_crops: Iterable[bytes]) -> Iterator[tuple[Capture, Template | None]]:
    """Each crop that is not damaged, with its template if it shows a usable face."""
    for packed in packed_crops:
        try:
            crop = unpack(packed)
        except Fault:  # One person's damaged capture must not shut everyone out.
            continue
        sighting = recognizer.examine(crop)
        yield crop, sighting.template if sighting and not sighting.problem else None


def _derive(recognizer: Recognizer, work: tuple[Member, list[bytes]]) -> tuple[Member, list[Template]]:
    member, packed_crops = work
    return member, [template for _, template in examine_crops(recognizer, packed_crops) if template]
