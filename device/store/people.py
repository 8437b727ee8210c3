"""Changes to who is enrolled. Each is logged in the transaction that makes it."""

from dataclasses import replace
from typing import Any

from device.directory.fields import PersonFields, differences
from device.directory.member import LOCAL_FIELDS, Member, random_id
from device.site.clock import rfc3339, utc_now
from device.store.audit import AuditLog
from device.store.key import mark_in_use
from device.store.records import Records
from pipeline.errors import BadInput


class People(Records):
    def merged(self, particulars: PersonFields) -> Member:
        """Who they would be once saved. What is not given stays as it is."""
        given = {name: value for name, value in vars(particulars).items() if value is not None and value is not False}
        held = self.find(particulars.person)
        member = replace(held, **given) if held else Member(**given, consent_time=rfc3339(utc_now()))
        self.check_card_is_free(member)
        return member

    def check_card_is_free(self, particulars: PersonFields) -> None:
        holder = None if particulars.card is None else self.holder_of(particulars.card)
        if holder and holder.person != particulars.person:
            raise BadInput(f"card {particulars.card} belongs to '{holder.person}'. Each person needs their own card.")

    def save(self, particulars: PersonFields, action: str = "enroll") -> Member:
        with self.store.writing():
            member = self.merged(particulars)
            return member if member == self.with_key(member.key) else self.revise(member, action)

    def edit(self, person: str, **fields: Any) -> Member:
        """A field that is None is cleared. Giving the consent renews its date."""
        with self.store.writing():
            if "consent" in fields:
                fields["consent_time"] = rfc3339(utc_now())
            member = replace(self.get(person), **fields)
            self.check_card_is_free(member)
            return self.revise(member, "edit")

    def revise(self, member: Member, action: str, **details: Any) -> Member:
        """Writes their next edition, within the caller's transaction."""
        held = self.with_key(member.key)
        if held and held.consent != member.consent:
            member = replace(member, consent_time=rfc3339(utc_now()))
        return self._put(held, replace(member, edition=member.edition + 1), action, **details)

    def set_suspended(self, person: str, suspended: bool) -> Member:
        with self.store.writing():
            held = self.get(person)
            if suspended:  # Even if they are already: a resume made on another gate has not seen this one.
                return self._put(held, replace(held, suspensions=(*held.suspensions, random_id())), "suspend")
            return self._put(held, replace(held, lifted=_union(held.lifted, held.suspensions)), "resume")

    def adopt(self, portable: dict[str, Any], action: str = "import") -> Member:
        """Takes in another gate's record of a person, or a backup's."""
        theirs = Member.of({name: value for name, value in portable.items() if name not in LOCAL_FIELDS})
        with self.store.writing():
            if self.store.rows("SELECT 1 FROM erasures WHERE uid = ?", theirs.uid):
                raise BadInput(f"'{theirs.person}' was erased here, and stays erased.")
            held = self.with_uid(theirs.uid)
            ours = held or theirs
            member = replace(
                replace(ours, **theirs.portable()) if theirs.edition >= ours.edition else ours,
                suspensions=_union(ours.suspensions, theirs.suspensions),
                lifted=_union(ours.lifted, theirs.lifted),
                exported=ours.exported or theirs.exported,
            )
            namesake = self.find(member.person)
            if namesake and namesake.uid != member.uid:
                raise BadInput(f"'{member.person}' was enrolled here separately. Remove or keep that one.")
            self.check_card_is_free(member)
            return member if member == held else self._put(held, member, action)

    def mark_exported(self, member: Member) -> None:
        with self.store.writing():
            if (held := self.with_key(member.key)) and not held.exported:
                self.write(replace(held, exported=True))

    def remove(self, person: str, cause: str = "request") -> Member:
        with self.store.writing():
            member = self.get(person)
            self.erase_uid(member.uid, cause)
        return member

    def erase_uid(self, uid: str, cause: str = "request") -> bool:
        """Whether they were here. Their crops and templates go with them, and the log no longer says who it was."""
        db = self.store.db
        with self.store.writing():
            member = self.with_uid(uid)
            digest = member and self.store.cipher.digest("person", member.person)
            if db.execute("INSERT OR IGNORE INTO erasures VALUES (?, ?, ?)", [uid, cause, digest]).rowcount:
                self.store.withdrawn.append(("erased", uid, cause))
            if member:
                AuditLog(self.store).admin("remove", member, cause=cause)
                AuditLog(self.store).blank_notes_on(member)
                db.execute("DELETE FROM people WHERE key = ?", [member.key])
                self.shred(member.key)
                self.note_change(member.key)
        return member is not None

    def erasures(self) -> dict[str, str]:
        """The cause of each, by uid: request or retention."""
        return dict(self.store.rows("SELECT uid, cause FROM erasures"))

    def was_erased(self, person: str) -> bool:
        """Until someone is enrolled under that name again."""
        digest = self.store.cipher.digest("person", person)
        return bool(self.store.rows("SELECT 1 FROM erasures WHERE person_digest = ?", digest))

    def _put(self, held: Member | None, member: Member, action: str, **details: Any) -> Member:
        if held:
            fields = differences(held, member)
            details |= {"changed": fields} if fields else {}  # Never their values: the log outlives an erasure.
        else:
            mark_in_use(self.store.site)
            digest = self.store.cipher.digest("person", member.person)
            self.store.db.execute("UPDATE erasures SET person_digest = NULL WHERE person_digest = ?", [digest])
        if member.card_only != bool(held and held.card_only):
            details["card_only"] = member.card_only
        if member.suspended != bool(held and held.suspended):
            details["suspended"] = member.suspended
        member = self.write(self.renewed(member))
        AuditLog(self.store).admin(action, member, **details)
        for suspension in set(member.suspensions).difference(held.suspensions if held else (), member.lifted):
            self.store.withdrawn.append(("suspended", member.uid, suspension))
        for suspension in set(member.lifted).difference(held.lifted if held else ()):
            self.store.withdrawn.append(("resumed", member.uid, suspension))
        return member


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))
