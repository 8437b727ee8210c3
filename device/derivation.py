"""Deriving templates again from the stored crops, when the models have changed."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from device.settings import Settings
from device.setup import Setup
from device.site import Site
from device.store.enrolments import Enrolments
from device.store.records import Records
from device.store.store import OnProgress, Store
from pipeline.captures.packing import unpack
from pipeline.errors import Fault
from pipeline.recognizer import Recognizer
from pipeline.template import Template

log = logging.getLogger(__name__)

# A batch is what a kill loses, and how long the heartbeat waits: about a second.
PEOPLE_A_CORE = 8
# Each worker spends a second or two loading the models, which fewer people would not repay.
PEOPLE_FOR_WORKERS = 200


def derive_again(store: Store, setup: Setup, keys: Sequence[int], on_progress: OnProgress | None) -> None:
    """Each batch is saved as it is done. The slow part is outside the transaction, so nobody is locked out."""
    log.info("Deriving templates from the stored captures. People: %d.", len(keys))
    records, enrolments, model_hash = Records(store), Enrolments(store), setup.recognizer.model_hash
    with ExitStack() as held:
        workers, batch = None, PEOPLE_A_CORE
        if len(keys) >= PEOPLE_FOR_WORKERS:
            from rich.progress import Progress

            from pipeline.workers import Workers

            tools = partial(_recognizer, store.site, setup.settings)
            workers = held.enter_context(Workers(tools, Progress(disable=True)))
            batch *= len(os.sched_getaffinity(0))
        for start in range(0, len(keys), batch):
            members = [member for key in keys[start : start + batch] if (member := records.with_key(key))]
            crops = [[crop.packed for crop in enrolments.crops(member)] for member in members]
            job = partial(_templates, model_hash=model_hash)
            derived = workers.map(job, crops, "") if workers else [job(setup.recognizer, each) for each in crops]
            with store.writing():
                for member, templates in zip(members, derived, strict=True):
                    enrolments.put_derived(member, templates, model_hash)
            if lost := derived.count([]):
                log.warning("people in whose captures no face is found now: %d. See `facegate people list`.", lost)
            if on_progress:
                on_progress(min(start + batch, len(keys)), len(keys))


def _recognizer(site: Site, settings: Settings) -> Recognizer:
    return Setup.of(site, settings).recognizer


def _templates(recognizer: Recognizer, packed_crops: Sequence[bytes], model_hash: str) -> list[Template]:
    if recognizer.model_hash != model_hash:
        raise Fault("the site's models changed again while templates were being derived. Try again.")
    templates = []
    for packed in packed_crops:
        try:
            crop = unpack(packed)
        except Fault:  # One person's damaged capture must not shut everyone out. It counts as unusable.
            continue
        if (sighting := recognizer.examine(crop)) and not sighting.problem:
            templates.append(sighting.template)
    return templates
