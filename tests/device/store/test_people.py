"""Records that travel between gates, and what a claim comes to."""

from datetime import datetime

import pytest

from device.directory.decision import Decision
from device.directory.fields import PersonFields
from pipeline.errors import BadInput

NOW = datetime(2030, 6, 3, 12)


def test_suspension_ends_only_by_a_resume_that_has_seen_it(people):
    people.set_suspended("ada", True)
    suspended = people.get("ada").portable()
    resumed = people.set_suspended("ada", False).portable()
    assert not people.adopt(suspended).suspended
    people.set_suspended("ada", True)
    assert people.adopt(resumed).suspended


def test_older_record_does_not_undo_an_edit_or_an_erasure(people):
    older = people.get("ada").portable()
    people.edit("ada", until="2030-01-01")
    assert people.adopt(older).until == "2030-01-01"
    people.remove("ada")
    with pytest.raises(BadInput, match="stays erased"):
        people.adopt(older)
    assert people.was_erased("ada")
    assert people.save(PersonFields(person="ada", consent="anew")).uid != older["uid"]
    assert not people.was_erased("ada")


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
        ({"card_only": True, "suspensions": ("one",)}, True, "suspended"),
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
def test_unusable_particulars_are_refused(mistake):
    with pytest.raises(BadInput):
        PersonFields(**{"person": "ada", "consent": "form"} | mistake)
