"""The contact and the exit button, on a clock that the test moves."""

import pytest

from device.door.controller.door import Door, Input
from tests.device.door.controller.stamps import accept_of

SHUT, OPEN, HELD, FORCED = "closed", "open", "held_open", "forced_open"


def events_of(script, is_shut=True, is_pressed=False, output=None):
    """The script says when the door swings, the button changes or an accept comes. The lock holds for 3 s."""
    events, switches = [], {"swing": is_shut, "button": is_pressed}
    contact, button = Input(lambda: switches["swing"]), Input(lambda: switches["button"])
    door = Door(
        output, lambda _, reason: events.append(reason), contact=contact, exit_button=button, hold_s=3, held_open_s=30
    )
    steps = {round(at_s * 50): step for at_s, step in script.items()}
    for turn in range(60 * 50):
        if steps.get(turn) == "accept":
            door.unlock(accept_of(), turn / 50)
        elif turn in steps:
            switches[steps[turn]] ^= True
        door.poll("main", turn / 50)
    assert door.alarms == list(dict.fromkeys(event for event in events if event in (HELD, FORCED)))
    return events


@pytest.mark.parametrize(
    ("script", "events"),
    [
        pytest.param({1: "accept", 2: "swing", 31: "swing"}, ["match", OPEN, SHUT], id="a member goes in"),
        pytest.param({1: "accept", 4.5: "swing", 9: "swing"}, ["match", OPEN, SHUT], id="just as it locks"),
        pytest.param({1: "accept", 6: "swing", 9: "swing"}, ["match", FORCED, SHUT], id="after it has locked"),
        pytest.param({1: "swing", 2: "accept"}, [FORCED, "match"], id="an accept excuses no break-in"),
        pytest.param({1: "accept", 2: "swing", 33: "swing"}, ["match", OPEN, HELD, SHUT], id="propped"),
        pytest.param({1: "accept", 2: "swing", 25: "accept", 50: "swing"}, ["match", OPEN, "match", SHUT], id="queue"),
        pytest.param(
            {1: "accept", 2: "swing", 9: "swing", 9.2: "swing", 9.4: "swing"},
            ["match", OPEN, SHUT, OPEN, SHUT],
            id="it rebounds from its frame",
        ),
        pytest.param({1: "swing", 2: "swing", 2.5: "swing"}, [FORCED, SHUT, FORCED], id="forced twice"),
        pytest.param({1: "button", 1.1: "button", 2: "swing", 5: "swing"}, ["exit_button", OPEN, SHUT], id="an exit"),
        pytest.param({1: "button", 20: "swing"}, ["exit_button", FORCED], id="a jammed button hides no break-in"),
        pytest.param({1: "button", 1.02: "button", 2: "swing", 2.02: "swing"}, [], id="noise on the wires"),
    ],
)
def test_door_tells_a_passage_from_an_alarm(script, events):
    assert events_of(script) == events


def test_start_opens_nothing_and_an_open_door_is_then_held_and_not_forced():
    assert events_of({}, is_shut=False, is_pressed=True) == [HELD]


def test_accept_that_the_output_refused_excuses_no_opening():
    class Broken:
        def open(self, unlock):
            return "command_failed"

        def poll(self):
            pass

    assert events_of({1: "accept", 2: "swing"}, output=Broken()) == ["command_failed", FORCED]
