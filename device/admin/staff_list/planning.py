"""What a row of a staff list would change. Nothing here writes, so a preview and the load itself decide alike.

A list does not say when it was written. So it never gives anyone what they had before, and has since been changed.
"""

from typing import Any, NamedTuple

from device.admin.people import differing
from device.admin.staff_list.reading import Listed
from device.directory import Member
from device.directory.record import ACCESS_FIELDS, FIELDS
from device.site import Conflict
from device.store import People, Store

_COLUMN_OF = {"starts": "from", "card_only": "card-only"}


class Step(NamedTuple):
    held: Member | None
    fields: dict[str, Any]  # those to write
    outdated: list[str]  # those that the row would give back, and so are left out

    @property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """Each field's value before and after."""
        before = {name: getattr(self.held, name) for name in self.fields} if self.held else {}
        return {name: (before.get(name), self.fields[name]) for name in FIELDS if name in self.fields}

    @property
    def complaint(self) -> str | None:
        columns = ", ".join(_COLUMN_OF.get(name, name) for name in self.outdated)
        why = "since a list never gives back what was taken away"
        return f"{columns}: not loaded, {why}. Mend the row, or edit or enrol them yourself." if columns else None


def plan(store: Store, row: Listed) -> Step:
    """The rest of an outdated row still loads, so that a lost card in it cannot keep a leaver's last day out."""
    held = _find(People(store), row.person)
    fields = differing(store, held, row.fields)
    outdated = [name for name in ACCESS_FIELDS if held and name in fields and held.may_have_had(name, fields[name])]
    return Step(held, {name: value for name, value in fields.items() if name not in outdated}, outdated)


def _find(people: People, person: str) -> Member | None:
    match people.named(person):
        case [member] if member.visitor:
            raise Conflict("that is a visitor's id. Give the row another, or first make them a member of staff.")
        case [member]:
            return member
        case [_, *_]:
            raise Conflict("two people have this name, in two Unicode forms. Remove one: see `facegate doctor`.")
    if people.was_erased(person):
        raise Conflict(
            "they were erased here, or limited in a store that was lost. "
            "Delete the row, or take them back by adding or enrolling them yourself."
        )
    return None
