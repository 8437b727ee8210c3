"""The gallery in memory, kept in step with the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Self

from device.recognition.derivation import derive_again
from device.recognition.setup import Setup
from device.site.folder import Site
from device.site.settings import read_settings
from device.store import withdrawals
from device.store.database import open_store
from device.store.enrolments import Enrolments
from device.store.entries import latest_key
from device.store.people import People
from device.store.provenance import Provenance
from device.store.store import OnProgress, Store
from device.store.upholding import uphold
from pipeline.errors import Fault
from pipeline.template import Template

_PEOPLE_A_REPORT = 5000  # About a second's loading on a small board.


class Roster:
    """Suspended people stay in the gallery: without them, their faces could be taken for the next most alike."""

    def __init__(self, store: Store, setup: Setup, on_progress: OnProgress | None = None) -> None:
        self.store = store
        self.setup = setup
        self.people = People(store)
        self.enrolments = Enrolments(store)
        self.provenance = Provenance(store)
        self.gallery = setup.recognizer.gallery(calibration=setup.calibration)
        self._on_progress = on_progress
        self._revision = self._withdrawn_bytes = self._logged = 0
        self._in_gallery: dict[int, str] = {}
        self.refresh()

    @classmethod
    def of(cls, store: Store, on_progress: OnProgress | None = None) -> Self:
        """With the models and settings of the store's site."""
        return cls(store, Setup.of(store.site, read_settings(store.site)), on_progress)

    @classmethod
    @contextmanager
    def open(cls, site: Site, on_progress: OnProgress | None = None) -> Iterator[Self]:
        with open_store(site, on_progress=on_progress) as store:
            yield cls.of(store, on_progress)

    def refresh(self) -> None:
        """Reads only the people who changed since the last time. If it fails, the next call goes over them again."""
        if self.enrolments.latest_revision() < self._revision:
            raise Fault("the store was overwritten by an older copy while it was open.")
        self._uphold_withdrawals()
        if self.enrolments.latest_revision() == self._revision:
            return
        revision, stale = self._read_changes(self._revision)
        if stale:
            derive_again(self.store, self.setup, stale, self._on_progress)
            revision, stale = self._read_changes(revision)
        if not stale:
            self._revision = revision

    def templates(self, most_people: int) -> dict[str, list[Template]]:
        return {
            person: self.enrolments.templates(self.people.get(person), self.setup.recognizer.model_hash)
            for person in islice(self._in_gallery.values(), most_people)
        }

    def _uphold_withdrawals(self) -> None:
        """Each is logged, so a store can lack one only if it is new to us, or the log has gone backwards."""
        withdrawn_bytes, logged = withdrawals.size(self.store.site), latest_key(self.store)
        if withdrawn_bytes != self._withdrawn_bytes or logged < self._logged:
            uphold(self.store, withdrawals.read(self.store.site), "uphold")
            logged = latest_key(self.store)
        self._withdrawn_bytes, self._logged = withdrawn_bytes, logged

    def _read_changes(self, revision: int) -> tuple[int, list[int]]:
        """The revision reached, and the keys of those whose templates are stale."""
        stale = []
        changes = self.enrolments.changes_after(revision, self.setup.recognizer.model_hash)
        for count, change in enumerate(changes, start=1):
            if self._on_progress and count % _PEOPLE_A_REPORT == 0:
                self._on_progress(count, max(count, self.people.count()))
            if (held := self._in_gallery.pop(change.person_key, None)) is not None:
                self.gallery.remove(held)
            if change.face:
                person, template = change.face
                self.gallery.enrol(person, [template])
                self._in_gallery[change.person_key] = person
            elif change.stale:
                stale.append(change.person_key)
            revision = change.revision
        return revision, stale
