"""The rules about people: what is on record, who may pass when, and how two copies merge. No I/O."""

from device.directory.decision import Decision, barred
from device.directory.fields import PersonFields, check_fields, check_person, check_together, normal_form
from device.directory.member import Member
from device.directory.record import Record, differences, from_json, merge, random_id, revocations, to_json
from device.directory.stamps import NEVER, Stamp, edition_stamp, stamp_after
