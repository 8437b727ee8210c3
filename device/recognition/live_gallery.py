"""The gallery in memory, kept in step with the store."""

import logging
from collections.abc import Sequence
from itertools import islice
from typing import Self

from device.directory import Member
from device.recognition.faces import template_of, unpacked
from device.recognition.setup import Setup
from device.recognition.workers import on_every_core
from device.site import StoreFault, current_user
from device.site.settings import read_settings
from device.store import People, Store, apply_revocations, read_crops
from device.store.templates import Templates
from pipeline.progress import OnProgress, no_progress, track
from pipeline.recognizer import Recognizer
from pipeline.template import Template

log = logging.getLogger(__name__)

# What a kill loses of a derivation, and how long the heartbeat waits: under a second of one core.
PEOPLE_A_BATCH = 8
_PEOPLE_A_REPORT = 5000  # About a second's loading on a small board.


class LiveGallery:
    """Suspended people stay in the gallery: without them, their faces could be taken for the next most alike."""

    def __init__(self, store: Store, setup: Setup, on_progress: OnProgress = no_progress) -> None:
        self.setup = setup
        self.gallery = setup.recognizer.gallery(calibration=setup.calibration)
        self._store = store
        self._templates = Templates(store, setup.recognizer.model_hash)
        self._on_progress = on_progress
        self._revision = 0
        self._person_by_key: dict[int, str] = {}
        self.refresh()

    @classmethod
    def of(cls, store: Store, on_progress: OnProgress = no_progress) -> Self:
        """With the models and settings of the store's site."""
        return cls(store, Setup.of(store.site, read_settings(store.site)), on_progress)

    def refresh(self) -> None:
        """Reads only the people who changed since the last time. If it fails, the next call goes over them again."""
        if self._store.latest_revision() < self._revision:
            raise StoreFault("the store was overwritten by an older copy while it was open.")
        apply_revocations(self._store, current_user())
        if self._store.latest_revision() == self._revision:
            return
        revision, stale = self._read_changes(self._revision)
        if stale:
            self._derive(stale)
            revision, stale = self._read_changes(revision)
        if not stale:
            self._revision = revision
        self.gallery.prepare()

    def _read_changes(self, revision: int) -> tuple[int, list[int]]:
        """The revision reached, and the keys of those whose templates are stale."""
        stale = []
        for count, change in enumerate(self._templates.changes_since(revision), start=1):
            if count % _PEOPLE_A_REPORT == 0:
                self._on_progress("Loading faces", count, max(count, People(self._store).count()))
            if (held := self._person_by_key.pop(change.key, None)) is not None:
                self.gallery.remove(held)
            if change.face:
                self.gallery.enrol(*change.face)
                self._person_by_key[change.key] = change.face[0]
            elif change.is_stale:
                stale.append(change.key)
            revision = change.revision
        return revision, stale

    def _derive(self, keys: Sequence[int]) -> None:
        """Each batch is saved as it is done. The slow part is outside the transaction, so nobody is locked out."""
        log.info("Deriving templates from the stored captures. People: %d.", len(keys))
        store, lost = self._store, 0
        members = filter(None, map(People(store).with_key, keys))
        work = ((each, [crop.packed for crop in read_crops(store, each.key, each.uid)]) for each in members)
        derived = on_every_core(store.site, self.setup, _templates_of, work, len(keys))
        derived = track(derived, self._on_progress, "Deriving templates", len(keys))
        while batch := list(islice(derived, PEOPLE_A_BATCH)):
            with store.writing():
                for member, templates in batch:
                    if member.from_hub:
                        self._templates.drop_stale(member.key)
                    else:
                        self._templates.put(member, templates)
                        lost += not templates
        if lost:
            log.warning("people in whose captures no usable face is found now: %d. See `facegate people list`.", lost)


def _templates_of(recognizer: Recognizer, work: tuple[Member, list[bytes]]) -> tuple[Member, list[Template]]:
    member, packed_crops = work
    return member, [template for crop in unpacked(packed_crops) if (template := template_of(recognizer, crop))]
