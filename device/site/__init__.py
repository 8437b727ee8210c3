"""The ground that a gate stands on: its folder, settings, permissions, locks and clock.

`settings`, `time_zone` and `ipc` are left out here, since they load libraries that a quick command can do without.
"""

from device.site.clock import DAY_S, Reading, read_clock, reason_to_doubt, rfc3339, utc_now
from device.site.errors import RESTORE_ADVICE, Conflict, DiskFull, Forbidden, NotFound, StoreFault, explained
from device.site.folder import SERVICE_SITE, FileStamp, Site, file_stamp
from device.site.locks import gate_lock, is_running, lock_file, take_lock, try_lock
from device.site.permissions import admit_viewers, current_user, set_permissions, wrong_permissions
from device.site.private_files import Access, adopt, drafting, make_folder, open_descriptor, sync_folder, write_private
from pipeline.errors import BadInput, Fault
