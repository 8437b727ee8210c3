"""A large gallery's shortlist and sample, held to the outcome of scoring everyone."""

from copy import deepcopy
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.arrays import unit
from pipeline.matching.attempt import Attempt, decide
from pipeline.matching.gallery import Gallery
from pipeline.template import Conditions
from tests.pipeline.matching.faces import CALIBRATION, CHANNELS, LIMITS, SIZE, sighting, someone, template

RATE = 1e-4
PEOPLE = 12_000


def seen(face, colour, rng=None, noise=0):
    found = template(rng or np.random.default_rng(0), face, noise)
    return replace(found, conditions=Conditions(colour=colour))


def colour_of(number):
    return float(number % 10 > 0)


@pytest.fixture(scope="module")
def faces():
    """They share a sensor, and vary most in a few directions. Every third has a second sensor in common too."""
    rng = np.random.default_rng(0)
    own = unit(rng.standard_normal((PEOPLE, 2, SIZE)) * np.geomspace(1, 0.3, SIZE))
    return unit(own + 0.6 * someone(rng) + 0.3 * someone(rng) * (np.arange(PEOPLE) % 3 == 0)[:, None, None])


@pytest.fixture(scope="module")
def gallery(faces):
    gallery, rng = Gallery(CHANNELS, CALIBRATION, LIMITS), np.random.default_rng(0)
    for number, face in enumerate(faces):
        gallery.enrol(f"p{number}", [seen(face, colour_of(number), rng)])
    assert gallery.is_large
    return gallery


def outcome(gallery, frames, claim=None):
    attempt = Attempt(gallery, RATE, claim)
    belongs = [(attempt.belongs(each), verdict := attempt.add(each))[0] for each in map(sighting, frames)]
    return verdict.reason, verdict.person, belongs


def scoring_everyone():
    return patch.object(Gallery, "is_large", False)


@settings(max_examples=12)
@given(
    number=st.integers(0, PEOPLE - 1),
    towards=st.sampled_from(["a stranger", "a stranger's shape", "another member"]),
    earlier_frames=st.integers(0, 1),
    is_claimed=st.booleans(),
)
def test_outcome_is_that_of_scoring_everyone_on_both_sides_of_each_limit(
    gallery, faces, number, towards, earlier_frames, is_claimed
):
    rng, colour, own = np.random.default_rng(number), colour_of(number), faces[number]
    other = faces[rng.integers(PEOPLE)] if towards == "another member" else someone(rng)
    other = np.stack([other[0], own[1]]) if towards == "a stranger's shape" else other
    earlier, claim = [seen(own, colour, rng, 0.8)] * earlier_frames, f"p{number}" if is_claimed else None

    def outcome_at(share):
        return outcome(gallery, [*earlier, seen((1 - share) * own + share * other, colour)], claim)

    with scoring_everyone():
        ends = {0.0: outcome_at(0.0), 1.0: outcome_at(1.0)}
        assert ends[0.0][1] == f"p{number}"
        for _ in range(9):  # Halving the way to where the outcome first changes.
            near, far = sorted(ends)
            found = outcome_at(middle := (near + far) / 2)
            ends.pop(near if found == ends[near] else far)
            ends[middle] = found
    assert {share: outcome_at(share) for share in ends} == ends


def test_clear_member_and_stranger_are_judged_without_scoring_everyone(gallery, faces):
    rng = np.random.default_rng(1)
    member, stranger = ([sighting(seen(face, 1, rng, 0.5))] for face in (faces[7], someone(rng)))
    with scoring_everyone():
        exact = decide(gallery, member, RATE)
    with patch.object(gallery, "compare", side_effect=AssertionError):
        found = [decide(gallery, frames, RATE, claim) for frames in (member, stranger) for claim in (None, "p7")]
    assert [each.person for each in found] == ["p7", "p7", None, None]
    assert found[0].score == pytest.approx(exact.score, rel=0.05)
    assert found[0].channel_scores == pytest.approx(exact.channel_scores, abs=0.01)


def test_shortlist_follows_enrolments_and_removals(gallery, faces):
    gallery, rng = deepcopy(gallery), np.random.default_rng(2)
    newcomer, last = seen(someone(rng), 1), seen(faces[-1], 1)
    assert outcome(gallery, [newcomer])[0] == "no_match"
    gallery.remove("p1")  # The last person takes their row.
    assert [outcome(gallery, [each])[1] for each in (seen(faces[1], 1), last)] == [None, f"p{PEOPLE - 1}"]
    gallery.enrol("ada", [newcomer])
    assert outcome(gallery, [newcomer])[1] == "ada"
    gallery.enrol("twin", [newcomer])
    assert outcome(gallery, [newcomer])[0] == "ambiguous"


def test_member_of_whom_a_channel_saw_nothing_is_always_scored(gallery, faces):
    gallery, partial = deepcopy(gallery), seen(faces[5] * [[1], [0]], 1)
    gallery.enrol("partial", [partial])
    assert gallery.row_of("partial") in gallery.shortlist(seen(faces[6], 1), least=5)
