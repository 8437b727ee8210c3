import functools

import pytest

from device.demo.tour import SAMPLES
from device.new_site import create_site
from device.particulars import Particulars
from device.roster import Roster
from device.setup import Setup
from device.site import Site
from device.store.database import open_store
from pipeline.captures.files import read_capture


@pytest.fixture(scope="session")
def bundled():
    return Setup.load(None)


@pytest.fixture(scope="session")
def face(bundled):
    """face("a", 3) is the sighting in that capture of the demo's sample-a. Captures 0 to 2 are frontal."""
    return functools.cache(
        lambda letter, number=0: bundled.recognizer.examine(read_capture(SAMPLES / f"sample-{letter}" / f"0{number}"))
    )


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path / "site")
    create_site(made, portrait_network=None)
    return made


@pytest.fixture
def store(site):
    with open_store(site) as opened:
        yield opened


@pytest.fixture
def roster(store, bundled, face):
    """ada (sample-a, card 1) and ben (sample-b, card 2)."""
    made = Roster(store, bundled)
    for card, person in enumerate(["ada", "ben"], start=1):
        particulars = Particulars(person=person, consent="form", name=f"{person.title()} Quillfeather", card=card)
        sightings = [face(person[0], number) for number in range(3)]
        made.enrolments.add(particulars, sightings, bundled.recognizer.model_hash, to=None)
    made.refresh()
    return made
