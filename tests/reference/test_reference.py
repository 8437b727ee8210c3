from typing import get_args

import pytest

from device.door import meanings
from device.door.messages import Alarm, Notice, Outage
from device.recognition.hints import Hint
from device.sensors.sensor import Trouble
from pipeline.matching.rule import REASONS
from tests.device.door.protocol_page import SCHEMA
from tests.reference.pages import FOLDER, PAGES, generated


@pytest.mark.parametrize("name", PAGES)
def test_page_is_what_the_code_generates(name):
    assert (FOLDER / name).read_text() == generated(name), "run `make reference`"


def test_reference_holds_nothing_that_is_written_by_hand():
    assert {page.name for page in FOLDER.iterdir()} == set(PAGES)


def test_code_schema_and_meanings_have_the_same_words():
    def field(message, name):
        return SCHEMA["$defs"][message]["properties"][name]

    troubles = get_args(Trouble.__annotations__["reason"])
    assert set(meanings.HINTS) == set(field("hint", "hint")["enum"]) == set(Hint)
    assert set(meanings.ALARMS) == set(field("alarm", "reason")["enum"]) == set(Alarm)
    assert set(meanings.WARNINGS) == set(field("heartbeat", "warnings")["items"]["enum"]) == set(Notice)
    assert set(meanings.PAUSES) == set(SCHEMA["$defs"]["pause"]["enum"]) == {*Outage, *troubles, "new_models"}
    assert set(meanings.ACCEPTS) == {*field("accept", "reason")["enum"], field("manual", "reason")["const"]}
    assert set(meanings.REJECTS) == set(field("reject", "reason")["enum"]) > set(REASONS) - {"match"}
    assert set(meanings.REFUSALS) == set(field("reply", "refusal")["enum"]) - {None}
