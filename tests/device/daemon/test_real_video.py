"""Real frames, one after another as their cameras took them."""

import pytest

from pipeline.captures.files import captures_in, read_capture
from tests.device.daemon.rehearsal import Rehearsal

# Frames a second, and which of them faces the camera best.
FILMS = {"mannequin-sweep": (15, 27), "structured-light-faces/p01": (10, 0)}


@pytest.fixture(scope="module", params=FILMS)
def film(request, bundled, test_data):
    seen = [bundled.recognizer.examine(read_capture(stem)) for stem in captures_in(test_data / request.param)]
    return seen, *FILMS[request.param]


def play(enrolled, seen, rate_hz):
    door = Rehearsal(enrolled)
    enrolled.live.refresh()
    for sighting in seen:
        door.gate.see(sighting, door.now_s)
        door.now_s += 1 / rate_hz
    door.wait()
    return door


def test_stranger_is_one_visit(enrolled, film):
    seen, rate_hz, _ = film
    door = play(enrolled, seen, rate_hz)
    assert [each["decision"] for each in door.on("decision")] == ["reject"]


def test_member_is_one_visit(enrolled, film):
    seen, rate_hz, facing = film
    enrolled.enrol("head", [seen[facing]])
    door = play(enrolled, seen[:facing] + seen[facing + 1 :], rate_hz)
    assert door.outcomes == ["head"] and not door.alarms
