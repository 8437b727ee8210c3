"""Taking in another gate's export. People are told apart by their random uid, never by a name or a card."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from device.admin.archives.archive import Archive
from device.admin.archives.export_records import ExportRecord, PersonOfVersion1
from device.admin.archives.offered import take_erased_off_offers
from device.directory import Member, Record, differences, merge, revocations
from device.directory.record import UNSET, Stamped
from device.directory.stamps import is_edition
from device.directory.undated import undo_outdated
from device.recognition import LiveGallery, on_every_core
from device.recognition.faces import crop_of, template_of, unpacked
from device.site import Conflict
from device.store import AuditLog, Change, Crop, People, Store, apply, read_crops
from device.store.policy import check_not_joined
from device.store.templates import Templates, has_same_faces
from pipeline.matching.enrolment import lookalike, resembles
from pipeline.progress import OnProgress, no_progress, track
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


def import_people(
    store: Store,
    actor: str,
    archive: Archive,
    on_progress: OnProgress = no_progress,
    taken: Callable[[Record], Record] = lambda record: record,
) -> Imported:
    """`taken` gives what is to be taken of each record."""
    check_not_joined(store)
    return _Import(store, actor, archive, taken).run(on_progress)


class _Import:
    """Records come first and faces after, so that what shuts people out arrives even if the models are broken."""

    def __init__(self, store: Store, actor: str, archive: Archive, taken: Callable[[Record], Record]) -> None:
        self._taken = taken
        self._store = store
        self._actor = actor
        self._archive = archive
        self._people = People(store)
        self._outcome = Imported()
        self._updated: dict[str, None] = {}
        self._faces_of_version_1: dict[str, list[str]] = {}
        self._to_examine: set[str] = set()
        self._may_lack_card: set[str] = set()
        self._doubted_cards: set[str] = set()
        # Read through before anything is changed, since damage may lie at the very end.
        kinds, self._cards_of_editions = {}, dict[str, Stamped]()
        for record, _ in self._contents():
            kinds[record.uid] = bool(record.person), record.erased
            if (card := record.fields.get("card")) and is_edition(card.stamp):
                self._cards_of_editions[record.uid] = card
                if record.uid in self._faces_of_version_1:
                    self._doubt_card(record.uid, card)
        self._exported = {uid for uid, (is_person, _) in kinds.items() if is_person}
        self._records, self._erasures = len(kinds), sum(erased for _, erased in kinds.values())

    def run(self, on_progress: OnProgress) -> Imported:
        AuditLog(self._store).admin("import", self._actor, people=len(self._exported), erasures=self._erasures)
        self._store.in_turns(self._free_card, self._cards_of_editions)
        self._store.in_turns(self._take_record, track(self._contents(), on_progress, "People", self._records))
        if self._erasures:
            take_erased_off_offers(self._store)
        if count := len(self._to_examine):
            live = LiveGallery.of(self._store, on_progress)
            wanted = (each for each in self._contents() if each[0].uid in self._to_examine)
            examined = on_every_core(self._store.site, live.setup, _examine, wanted, count)
            for theirs, faces in track(examined, on_progress, "Faces", count):
                try:
                    self._take_faces(live, self._taken(theirs), faces)
                except Conflict as clash:
                    self._clash(theirs, clash)
        for member in filter(None, map(self._people.with_uid, self._may_lack_card)):
            if member.card != member.given_card:
                lost = f"card {member.given_card} was given to someone else later. Give them another."
                self._outcome.clashes.setdefault(member.person, lost)
        return replace(self._outcome, updated=list(self._updated))

    def _contents(self) -> Iterator[tuple[Record, list[bytes]]]:
        self._archive.rewind()
        for item in (each.root for each in self._archive.descriptions(ExportRecord)):
            packed = [self._archive.record() for _ in range(item.captures)]
            if isinstance(item, PersonOfVersion1):
                if item.uid in self._doubted_cards:
                    item = item.model_copy(update={"card": None})
                if item.uid not in self._faces_of_version_1:
                    self._faces_of_version_1[item.uid] = [crop_of(each).id for each in unpacked(packed)]
                yield item.record(self._faces_of_version_1[item.uid]), packed
            else:
                yield item.record(), packed

    def _doubt_card(self, uid: str, card: Stamped) -> None:
        """Version 1 dates all fields alike, so a new name there could bring back a card that was lost here."""
        held = self._people.with_uid(uid)
        if not held or card.value in (None, held.card) or card.stamp < held.fields.get("card", UNSET).stamp:
            return
        if held.may_have_had("card", card.value):
            self._doubted_cards.add(uid)
            self._outcome.clashes[held.person] = (
                f"the export cannot tell whether card {card.value} or the one here is the later, so they have neither. "
                "Give one with `facegate people edit`."
            )

    def _free_card(self, uid: str) -> None:
        """Two people's editions do not say who was given a card later, so each first gives up the one that they had."""
        stamp, card = self._cards_of_editions[uid]
        if (held := self._people.with_uid(uid)) and held.card not in (None, card):
            self._apply(Change(self._taken(Record(uid=uid, fields={"card": Stamped(stamp, None)}))))

    def _take_record(self, item: tuple[Record, list[bytes]]) -> None:
        theirs, packed = self._taken(item[0]), item[1]
        held = self._people.with_uid(theirs.uid)
        if held and theirs.person and (undone := undo_outdated(held, theirs)).fields:
            self._outcome.clashes[held.person] = (
                f"{', '.join(undone.fields)}: a staff list gave back what the other gate had taken away. "
                "That is undone. Mend the list, or use `facegate people edit`."
            )
            theirs = merge(theirs, undone)
        merged = merge(held or self._people.tombstone(theirs.uid), theirs)
        if merged.erased and theirs.person:
            self._outcome.stay_erased.append(theirs.person)
            return
        offered = merged.current_faces & theirs.current_faces
        has_all = held and offered <= held.current_faces and held.captures == len(held.current_faces)
        if packed and not has_all and (offered or (theirs.created and not theirs.faces)):
            self._to_examine.add(theirs.uid)
        # A newcomer is added with their face, or not at all.
        awaits_face = not held and theirs.uid in self._to_examine
        try:
            self._apply(Change(revocations(theirs) if awaits_face else theirs))
        except Conflict as clash:
            self._clash(theirs, clash)
        if theirs.person and (differences(merged, theirs) or offered != theirs.current_faces):
            self._outcome.newer_here.append(theirs.person)

    def _take_faces(self, live: LiveGallery, theirs: Record, faces: Faces) -> None:
        live.refresh()
        held = self._people.with_uid(theirs.uid)
        wanted = merge(held or self._people.tombstone(theirs.uid), theirs).current_faces
        stored = {crop.id for crop in read_crops(self._store, held.key, held.uid)} if held else set()
        new = {crop.id: (crop, template) for crop, template in faces if crop.id in wanted - stored}
        templates = [template for _, template in new.values() if template]
        if not templates:
            if stored:
                return
            raise Conflict("this gate's models find no usable face in their captures. Enrol them here.")
        self._check_face(live, theirs, templates, held)
        derived = Templates(self._store, live.setup.recognizer.model_hash)
        with self._store.writing():
            if self._people.with_uid(theirs.uid) != held:
                raise Conflict("they were changed here meanwhile. Import again.")
            known = derived.of(held) if held else []
            if member := self._apply(Change(theirs, lambda: [crop for crop, _ in new.values()])):
                derived.put(member, known + templates)

    def _check_face(self, live: LiveGallery, theirs: Record, templates: list[Template], held: Member | None) -> None:
        gallery, rate = live.gallery, live.setup.settings.false_accept_rate
        here = held or self._people.find(theirs.person)
        matches = bool(here and resembles(gallery, here.person, templates, rate))
        if here and not held:
            if matches and theirs.suspended:  # The same name and face are enough to shut someone out.
                self._apply(Change(Record(uid=here.uid, suspensions=theirs.suspensions - theirs.lifted)))
            raise Conflict(
                f"that id was given here separately, to {'this face' if matches else 'another face or none'}. "
                "To take the other gate's record, remove this one and import again."
            )
        if theirs.person in gallery and not matches:
            raise Conflict("their new captures do not match those here. Use `facegate enroll --replace` at one gate.")
        other = lookalike(gallery, templates, rate, besides=theirs.person)
        # Two who came together were told apart by the admin who enrolled them.
        if other and self._people.get(other).uid not in self._exported:
            raise Conflict(f"this face is enrolled here as '{other}'. Twins must be exported together.")

    def _apply(self, change: Change) -> Member | None:
        outcome = self._outcome
        for holder in filter(None, map(self._people.holder_of, change.record.cards)):
            if holder.uid != change.record.uid:
                self._may_lack_card |= {holder.uid, change.record.uid}
        before, after = apply(self._store, change, "import", self._actor)
        if before and after:
            if differences(before, after) or not has_same_faces(before, after):
                self._updated[after.person] = None
            if before.suspended != after.suspended:
                (outcome.suspended if after.suspended else outcome.resumed).append(after.person)
        elif after:
            outcome.added.append(after.person)
        outcome.erased += bool(before and not after)
        return after

    def _clash(self, theirs: Record, clash: Conflict) -> None:
        self._outcome.clashes[theirs.person] = f"{clash}{' The export has them suspended.' if theirs.suspended else ''}"


def _examine(recognizer: Recognizer, item: tuple[Record, list[bytes]]) -> tuple[Record, Faces]:
    record, packed = item
    return record, [(crop_of(crop), template_of(recognizer, crop)) for crop in unpacked(packed)]
