import shutil
from contextlib import ExitStack, closing

import pytest

from device.daemon.loop import Loop
from device.site.folder import Site
from tests.device.daemon.bench import Bench


@pytest.fixture
def bench(site, enrolled, short_folder):
    """A whole gate in this process, ready, with ada (sample-a, card 1) and ben (sample-b, card 2)."""
    short = Site(shutil.copytree(site.root, short_folder / "site"))
    with ExitStack() as held, closing(Bench(short, Loop(short, lambda: None, held))) as made:
        made.hear(status="heartbeat", state="ready")
        yield made
