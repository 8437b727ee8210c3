"""What a claim comes to, and what may be said of a person."""

from datetime import datetime

import pytest

from device.directory.decision import Decision, Rules
from pipeline.errors import BadInput

NOW = Rules(datetime(2030, 6, 3, 12))


@pytest.mark.parametrize(
    ("fields", "by_card", "reason"),
    [
        ({"card_only": True}, True, "card_only"),
        ({"card_only": True}, False, "no_captures"),
        ({}, True, "no_captures"),
        ({"card_only": True, "starts": "2030-06-03", "until": "2030-06-03"}, True, "card_only"),
        ({"card_only": True, "starts": "2030-06-04"}, True, "not_started"),
        ({"card_only": True, "until": "2030-06-02"}, True, "expired"),
        ({"card_only": True, "hours": "Mon 08:00-12:00"}, True, "outside_hours"),
    ],
)
def test_card_alone_opens_only_by_explicit_choice_and_within_the_limits(people, fields, by_card, reason):
    decision = Decision.on_claim(people.edit("ada", **fields), NOW, by_card=by_card)
    assert (decision.reason, decision.accepted) == (reason, reason == "card_only")


@pytest.mark.parametrize(
    "mistake",
    [
        *({"person": text} for text in ("", "a\x1b[2J", "ada ")),
        *({"card": card} for card in (-1, 2**63)),
        {"consent": " "},
        {"until": "20300101"},
        {"starts": "2030-01-02", "until": "2030-01-01"},
        {"hours": "whenever"},
    ],
)
def test_unusable_fields_are_refused(people, mistake):
    with pytest.raises(BadInput):
        people.enrol(**{"person": "cleo"} | mistake)
