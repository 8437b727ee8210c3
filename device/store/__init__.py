"""The sealed SQLite store: people, their crops and templates, and the audit log.

sqlite-utils loads numpy, so only the modules that need numpy anyway use it: `people` and `log` must start quickly.
"""

from device.store.audit import AuditLog
from device.store.changes import Change, apply, apply_revocations, changes_since, drop, next_stamp
from device.store.crops import Crop, read_crops
from device.store.database import NewerStore, create_store, open_store
from device.store.entries import Entry, latest_key
from device.store.key import WrongKey, read_key
from device.store.people import People
from device.store.selection import Selection
from device.store.store import JOURNALLED, Store
from device.store.timekeeping import Timekeeper
