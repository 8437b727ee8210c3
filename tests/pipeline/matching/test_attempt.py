from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.arrays import unit
from pipeline.matching.attempt import Attempt, decide, verify_everyone
from pipeline.sighting import Problem
from tests.pipeline.matching.faces import sighting, site, someone, template

RATE = 1e-4


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def faces(rng):
    return [someone(rng) for _ in range(20)]


@pytest.fixture
def gallery(rng, faces):
    return site(rng, faces)


def test_member_is_named_and_stranger_is_not(rng, faces, gallery):
    assert decide(gallery, [sighting(template(rng, faces[3]))], RATE).person == "p3"
    verdict = decide(gallery, [sighting(template(rng, someone(rng)))], RATE)
    assert (verdict.accepted, verdict.reason, verdict.person) == (False, "no_match", None)


def test_member_cannot_claim_to_be_another(rng, faces, gallery):
    assert not decide(gallery, [sighting(template(rng, faces[3]))], RATE, claim="p4").accepted


@pytest.mark.parametrize("problem", Problem)
def test_perfect_match_with_a_problem_is_refused(rng, faces, gallery, problem):
    frames = [sighting(template(rng, faces[0]), problem)]
    assert decide(gallery, frames, RATE).reason == problem
    assert not verify_everyone(gallery, frames, RATE).accepted.any()


@pytest.mark.parametrize("borrowed", [0, 1])
def test_neither_shape_nor_portrait_opens_alone(rng, faces, gallery, borrowed):
    forgery = faces[0].copy()
    forgery[borrowed] = someone(rng)[0]
    verdict = decide(gallery, [sighting(template(rng, forgery, noise=0))], RATE, claim="p0")
    assert verdict.score > gallery.threshold(RATE)
    assert verdict.reason == "shape_mismatch"


@pytest.mark.parametrize("value", [0, np.nan])
def test_channel_that_saw_nothing_never_accepts(rng, faces, gallery, value):
    seen = template(rng, faces[0])
    seen.embeddings["shape"][:] = value
    assert not decide(gallery, [sighting(seen)], RATE).accepted


def test_twins_are_refused_in_a_search_but_may_claim(rng, faces, gallery):
    for name in ("p0", "twin"):
        gallery.enrol(name, [template(rng, faces[0], noise=0.1)])
    frames = [sighting(template(rng, faces[0]))]
    assert decide(gallery, frames, RATE).reason == "ambiguous"
    assert decide(gallery, frames, RATE, claim="twin").accepted


def test_person_removed_during_an_attempt_is_rejected(rng, faces, gallery):
    search, claim = Attempt(gallery, RATE), Attempt(gallery, RATE, "p0")
    frame = sighting(template(rng, faces[0]))
    assert search.add(frame).accepted
    gallery.remove("p0")
    assert not search.add(frame).accepted
    assert claim.add(frame).reason == "unknown_person"


def test_stranger_does_not_ride_on_the_frames_of_a_member(rng, faces, gallery):
    attempt = Attempt(gallery, RATE)
    for _ in range(8):
        assert attempt.add(sighting(template(rng, faces[0]))).accepted
    follower = sighting(template(rng, someone(rng)))
    assert not attempt.belongs(follower)
    assert not attempt.add(follower).accepted


def test_change_of_face_is_seen_on_an_empty_site(rng):
    attempt = Attempt(site(rng, []), RATE)
    assert attempt.add(sighting(template(rng, someone(rng)))).reason == "no_match"
    assert not attempt.belongs(sighting(template(rng, someone(rng))))


def test_frames_that_each_fall_short_suffice_together(rng, faces, gallery):
    likeness = unit(faces[0] + 1.9 * someone(rng))
    frames = [sighting(template(rng, likeness, noise=0.8)) for _ in range(200)]
    short = [frame for frame in frames if not decide(gallery, [frame], RATE, "p0").accepted]
    assert decide(gallery, short[:6], RATE, "p0").accepted


def test_hidden_landmarks_make_the_test_stricter(rng, faces, gallery):
    frames = [sighting(template(rng, faces[0], noise=1.7)) for _ in range(60)]
    covered = [replace(frame, landmarks=sighting(None, hidden=4).landmarks) for frame in frames]
    bare, hidden = (sum(decide(gallery, [each], RATE).accepted for each in group) for group in (frames, covered))
    assert hidden < bare


@pytest.mark.parametrize(("people", "frames"), [(1, 1), (4, 10), (300, 3)])
def test_strangers_get_in_less_often_than_the_rate(rng, people, frames):
    gallery, rate, tries = site(rng, [someone(rng) for _ in range(people)]), 0.02, 400
    strangers = (someone(rng) for _ in range(tries))
    attempts = ([sighting(template(rng, face)) for _ in range(frames)] for face in strangers)
    assert sum(decide(gallery, attempt, rate).accepted for attempt in attempts) < rate * tries / 2


@given(seed=st.integers(0, 1000), noise=st.floats(0.5, 2.5), who=st.lists(st.integers(0, 3), min_size=1, max_size=5))
def test_verifying_everyone_agrees_with_each_claim(seed, noise, who):
    rng = np.random.default_rng(seed)
    faces = [someone(rng) for _ in range(4)]
    gallery = site(rng, faces[:3])
    frames = [sighting(template(rng, faces[index], noise)) for index in who]
    claims = [decide(gallery, frames, RATE, person).accepted for person in gallery.people]
    assert verify_everyone(gallery, frames, RATE).accepted.tolist() == claims
