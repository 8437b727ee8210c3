"""Taking in another gate's export. People are told apart by their random uid, never by a name or a card."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rich.progress import Progress

from device.admin.archives.archive import Archive
from device.admin.archives.exporting import Erasure, ExportRecord
from device.admin.archives.merging import carry_suspensions
from device.directory.fields import differences
from device.directory.member import Member
from device.recognition.derivation import examine_crops
from device.recognition.roster import Roster
from device.recognition.workers import on_every_core
from device.store.audit import AuditLog
from device.store.bulk import in_turns
from device.store.crops import Crop
from device.store.enrolments import Enrolments
from device.store.people import People
from device.store.store import Store
from pipeline.errors import BadInput
from pipeline.matching.enrolment import lookalike, resembles
from pipeline.recognizer import Recognizer
from pipeline.template import Template

Faces = list[tuple[Crop, Template | None]]  # None where this gate's models find no usable face


@dataclass(kw_only=True)
class Imported:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    suspended: list[str] = field(default_factory=list)
    resumed: list[str] = field(default_factory=list)
    erased: int = 0
    stay_erased: list[str] = field(default_factory=list)
    newer_here: list[str] = field(default_factory=list)
    clashes: dict[str, str] = field(default_factory=dict)


class Import:
    def __init__(self, store: Store, archive: Archive, progress: Progress) -> None:
        self._store = store
        self._people = People(store)
        self._archive = archive
        self._progress = progress
        self._outcome = Imported()
        self._exported: dict[str, Member] = {}
        self._erased: dict[str, str] = {}
        self._to_examine: set[str] = set()

    def run(self) -> Imported:
        erasures = self._read_through()
        AuditLog(self._store).admin("import", people=len(self._exported), erasures=len(erasures))
        in_turns(self._store, self._erase, erasures)
        self._erased = self._people.erasures()
        in_turns(self._store, self._take_record, self._progress.track(self._exported.values(), description="People"))
        if count := len(self._to_examine):
            examined = on_every_core(self._store.site, self._roster.setup, _examine, self._packed_crops(), count)
            for member, faces in self._progress.track(examined, count, description="Faces"):
                try:
                    self._take_faces(member, faces)
                except BadInput as clash:
                    self._clash(member, clash)
        return self._outcome

    @cached_property
    def _roster(self) -> Roster:
        """Only when there are faces to check, so that suspensions and erasures arrive even with broken models."""
        return Roster.of(self._store)

    def _read_through(self) -> list[str]:
        """Before anything is changed, since damage may lie at the very end."""
        erasures = []
        for item, _ in self._contents():
            if isinstance(item, Erasure):
                erasures.append(item.erased)
            else:
                self._exported[item.uid] = item
        return erasures

    def _contents(self) -> Iterator[tuple[Erasure | Member, list[bytes]]]:
        self._archive.rewind()
        for item in self._archive.descriptions(ExportRecord):
            if isinstance(item.root, Erasure):
                yield item.root, []
            else:
                yield item.root.member(), [self._archive.record() for _ in range(item.root.captures)]

    def _packed_crops(self) -> Iterator[tuple[Member, list[bytes]]]:
        for item, crops in self._contents():
            if isinstance(item, Member) and item.uid in self._to_examine:
                yield item, crops

    def _erase(self, uid: str) -> None:
        self._outcome.erased += self._people.erase_uid(uid)

    def _take_record(self, theirs: Member) -> None:
        if theirs.uid in self._erased:
            self._outcome.stay_erased.append(theirs.person)
            return
        if held := self._people.with_uid(theirs.uid):
            self._carry_suspensions(held, theirs)
        try:
            if not held or theirs.edition > held.edition:
                if theirs.captures:
                    self._to_examine.add(theirs.uid)
                else:
                    self._adopt(theirs)
            elif differing := differences(held, theirs):
                if theirs.edition == held.edition:
                    raise BadInput(
                        f"both gates have changed their record, which differs in: {', '.join(differing)}. "
                        "Make it the same with `facegate people edit`."
                    )
                self._outcome.newer_here.append(theirs.person)
        except BadInput as clash:
            self._clash(theirs, clash)

    def _take_faces(self, theirs: Member, faces: Faces) -> None:
        roster, model_hash = self._roster, self._roster.setup.recognizer.model_hash
        roster.refresh()
        held = self._people.with_uid(theirs.uid)
        crops = roster.enrolments.crops(held) if held else []
        digests = {crop.digest for crop in crops}
        new = [(crop, template) for crop, template in faces if crop.digest not in digests]
        templates = [template for _, template in new if template]
        if templates:
            self._check_face(theirs, templates, is_held=held is not None)
        elif not crops:
            raise BadInput("this gate's models find no usable face in their captures. Enrol them here.")
        with self._store.writing():
            if self._people.with_uid(theirs.uid) != held:
                raise BadInput("they were changed here meanwhile. Import again.")
            member = self._adopt(theirs)
            if templates:
                known = roster.enrolments.templates(member, model_hash)
                roster.enrolments.put(member, crops + [crop for crop, _ in new], known + templates, model_hash)

    def _check_face(self, theirs: Member, templates: list[Template], *, is_held: bool) -> None:
        gallery, rate = self._roster.gallery, self._roster.setup.settings.false_accept_rate
        matches = resembles(gallery, theirs.person, templates, rate)
        if not is_held and (namesake := self._people.find(theirs.person)):
            if matches and theirs.suspended:  # The same name and face are enough to shut someone out.
                self._carry_suspensions(namesake, theirs)
            raise BadInput(
                f"that id was given here separately, to {'this face' if matches else 'another face or none'}. "
                "To take the other gate's record, remove this one and import again."
            )
        if theirs.person in gallery and not matches:
            raise BadInput("their new captures do not match those here. Use `facegate enroll --replace` here too.")
        other = lookalike(gallery, templates, rate, besides=theirs.person)
        # Two who came together were told apart by the admin who enrolled them.
        if other and self._people.get(other).uid not in self._exported:
            raise BadInput(f"this face is enrolled here as '{other}'. Twins must be exported together.")

    def _adopt(self, theirs: Member) -> Member:
        was_held = self._people.with_uid(theirs.uid)
        member = self._people.adopt(theirs.portable())
        if member.captures and theirs.declines_face:
            Enrolments(self._store).put(member, [])
        (self._outcome.updated if was_held else self._outcome.added).append(theirs.person)
        return member

    def _carry_suspensions(self, held: Member, theirs: Member) -> None:
        if carry_suspensions(self._people, held, theirs, "import").suspended != held.suspended:
            (self._outcome.resumed if held.suspended else self._outcome.suspended).append(held.person)

    def _clash(self, theirs: Member, clash: BadInput) -> None:
        self._outcome.clashes[theirs.person] = f"{clash}{' The export has them suspended.' if theirs.suspended else ''}"


def _examine(recognizer: Recognizer, item: tuple[Member, list[bytes]]) -> tuple[Member, Faces]:
    member, packed_crops = item
    return member, [(Crop.of(crop), template) for crop, template in examine_crops(recognizer, packed_crops)]
