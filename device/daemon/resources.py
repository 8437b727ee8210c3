"""What decisions rest on: the store and the models, opened together and given up together."""

from collections.abc import Callable
from contextlib import ExitStack

from device.daemon.faults import Outage, OutOfService
from device.recognition.roster import Roster
from device.recognition.setup import Setup, revision
from device.site.folder import Site
from device.site.settings import Settings
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.health import StoreWatch, check_pages, check_writable
from device.store.retention import Upkeep
from pipeline.errors import BadInput, Fault

# Of SQLite's virtual machine: a few pulses a second, on a slow board.
_STEPS_A_PULSE = 100_000


class Resources:
    def __init__(self, site: Site, settings: Settings, pulse: Callable[[], None], after: Outage | None) -> None:
        """Can take minutes, and calls `pulse` as it gets on. `after` is the outage that this may end."""
        self._site = site
        check_writable(site)
        with ExitStack() as held:
            store = held.enter_context(open_store(site, on_progress=lambda *_: pulse()))
            self.watch = StoreWatch(store)
            if after is Outage.STORE_FAULT:
                store.db.set_progress_handler(pulse, _STEPS_A_PULSE)
                check_pages(store, with_crops=False)
                store.db.set_progress_handler(None, 0)
            self.roster = Roster(store, _load_models(site, settings), on_progress=lambda *_: pulse())
            self.upkeep = Upkeep(store)
            # Also the proof that a decision could be logged.
            AuditLog(store).admin("start", after=after or "no_fault")
            self.close = held.pop_all().close

    def has_models_for(self, settings: Settings) -> bool:
        setup = self.roster.setup
        return (
            settings.extra_channels == setup.settings.extra_channels
            and settings.shape_alone == setup.settings.shape_alone
            and revision(self._site) == setup.revision
        )


def _load_models(site: Site, settings: Settings) -> Setup:
    """The gate never carries on with other models than the site is set to."""
    try:
        return Setup.of(site, settings)
    except (BadInput, Fault, OSError) as error:
        raise OutOfService(Outage.MODEL_FAULT, str(error)) from None
