"""The gallery in memory, kept in step with the store."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlite_utils import Database

from device.setup import Setup
from device.site import Site
from device.store.database import open_database
from device.store.enrolments import Enrolments
from device.store.people import People
from device.store.provenance import Provenance
from pipeline.captures.packing import unpack
from pipeline.errors import Fault
from pipeline.template import Template

log = logging.getLogger(__name__)


class Roster:
    """Suspended people stay in the gallery: without them, their faces could be taken for the next most alike."""

    def __init__(self, db: Database, setup: Setup) -> None:
        self.setup = setup
        self.people = People(db)
        self.enrolments = Enrolments(db)
        self.provenance = Provenance(db)
        self.gallery = setup.recognizer.gallery(calibration=setup.calibration)
        self._revision = 0
        self._in_gallery: dict[int, str] = {}
        self.refresh()

    @classmethod
    @contextmanager
    def open(cls, site: Site) -> Iterator[Self]:
        with open_database(site.store_file) as db:
            yield cls(db, Setup.of(site, site.settings()))

    def refresh(self) -> None:
        """Reads only the people who changed since the last time."""
        model_hash = self.setup.recognizer.model_hash
        if stale := self.enrolments.stale_crops(model_hash):
            log.info("The models have changed: deriving %d templates again from the stored captures.", len(stale))
            self.enrolments.derive_again(stale, model_hash, self._derive)
        for change in self.enrolments.changes_after(self._revision):
            if (held := self._in_gallery.pop(change.person_key, None)) is not None:
                self.gallery.remove(held)
            if change.person and (templates := self.enrolments.templates(change.person_key, model_hash)):
                self.gallery.enrol(change.person, templates)
                self._in_gallery[change.person_key] = change.person
            self._revision = change.revision

    def templates(self) -> dict[str, list[Template]]:
        model_hash = self.setup.recognizer.model_hash
        return {person: self.enrolments.templates(key, model_hash) for key, person in self._in_gallery.items()}

    def _derive(self, packed_crop: bytes) -> Template | None:
        try:
            crop = unpack(packed_crop)
        except Fault as damage:  # One person's damaged capture must not shut everyone out.
            log.warning("%s", damage)
            return None
        sighting = self.setup.recognizer.examine(crop)
        if sighting is None or sighting.problem:
            log.warning("these models find no usable face in a stored capture. It is kept: see `facegate people list`.")
            return None
        return sighting.template
