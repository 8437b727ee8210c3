from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.arrays import unit
from pipeline.errors import BadInput
from pipeline.matching.enrolment import doubtful, lookalike, odd_ones_out, resembles
from pipeline.matching.fusion import Fuser
from pipeline.matching.gallery import Gallery
from pipeline.matching.refit import refit
from pipeline.template import Conditions, views
from tests.pipeline.matching.faces import CALIBRATION, CHANNELS, LIMITS, SHIPPED, SIZE, site, someone, template


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 24)), max_size=60))
def test_scores_do_not_depend_on_the_history_of_enrolments(changes):
    rng = np.random.default_rng(0)
    lived, final = Gallery(CHANNELS, CALIBRATION, LIMITS), {}
    probe = template(rng, someone(rng))
    for is_enrolment, number in [*changes, (True, 25)]:
        if is_enrolment:
            final[str(number)] = [template(rng, someone(rng))]
            lived.enrol(str(number), final[str(number)])
        else:
            final.pop(str(number), None)
            lived.remove(str(number))
        lived.compare(probe)
    fresh = Gallery(CHANNELS, CALIBRATION, LIMITS)
    for person, templates in final.items():
        fresh.enrol(person, templates)
    scores = [dict(zip(each.people, each.compare(probe).fused, strict=True)) for each in (lived, fresh)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_what_a_whole_site_shares_is_no_evidence(rng):
    shared = someone(rng)
    faces = [unit(someone(rng) + 1.5 * shared) for _ in range(240)]
    gallery = site(rng, faces[:200])
    scores = np.array([gallery.compare(template(rng, face)).fused for face in faces[200:]])
    assert scores.mean() == pytest.approx(0, abs=0.1)
    assert 0.7 < scores.std() < 1


def test_independent_channels_are_weighed_by_their_quality():
    weights = Fuser(CHANNELS, CALIBRATION, "likelihood").weights(np.array([0.6, 0.8]))
    assert weights == pytest.approx([0.6, 0.8])


def test_weak_channel_that_repeats_a_strong_one_gets_no_weight():
    repeats = {"shape": {"appearance": 0.6}, "appearance": {"shape": 0.6}}
    fuser = Fuser(CHANNELS, CALIBRATION.model_copy(update={"correlations": repeats}), "likelihood")
    assert fuser.weights(np.array([0.9, 0.3])) == pytest.approx([1, 0])


def test_calibration_finds_the_deviation_of_random_directions(rng):
    people = {
        str(n): [template(rng, face) for _ in range(2)] for n, face in enumerate(someone(rng) for _ in range(100))
    }
    fit = refit(site(rng, []), people)
    assert fit.calibration.channels["shape"].impostor_std == pytest.approx(SIZE**-0.5, rel=0.06)
    assert (fit.impostor_comparisons, fit.measured_rate) == (4950, 3 / 4950)


def test_calibration_refuses_too_few_people(rng):
    with pytest.raises(BadInput, match="this site has 1"):
        refit(site(rng, []), {"ada": [template(rng, someone(rng))] * 2})


def test_captures_of_a_second_person_are_singled_out(rng):
    ada, ben = someone(rng), someone(rng)
    gallery = site(rng, [])
    assert odd_ones_out(gallery, [template(rng, face) for face in (ada, ben, ada, ada, ben)]) == [1, 4]
    assert odd_ones_out(gallery, [template(rng, ada) for _ in range(3)]) == []


def test_capture_of_a_lookalike_is_left_out(rng):
    ada, gallery = someone(rng), site(rng, [])
    other = someone(rng)
    other = unit(other - ada * (other * ada).sum(axis=1, keepdims=True))
    # A cosine of 0.18 in each of two independent channels is a z-score of 2.9.
    templates = [template(rng, face, noise=0) for face in (ada, 0.18 * ada + 0.984 * other, ada)]
    assert (odd_ones_out(gallery, templates), doubtful(gallery, templates)) == ([], [1])


def test_unlike_capture_in_another_pose_is_left_out_and_accuses_nobody(rng):
    ada, gallery = someone(rng), site(rng, [])
    front, unlike = template(rng, ada), template(rng, 0.1 * ada + someone(rng))
    turned = replace(unlike, conditions=Conditions(yaw_degrees=28))
    assert odd_ones_out(gallery, [front, front, unlike, unlike])
    assert (odd_ones_out(gallery, [front, front, turned]), doubtful(gallery, [front, front, turned])) == ([], [2])


def test_face_is_found_under_its_other_name(rng):
    faces = [someone(rng) for _ in range(3)]
    gallery, again = site(rng, faces), [template(rng, faces[1])]
    assert lookalike(gallery, again, 1e-4, besides="new") == "p1"
    assert lookalike(gallery, again, 1e-4, besides="p1") is None
    assert resembles(gallery, "p1", again, 1e-4)
    assert not resembles(gallery, "p2", again, 1e-4)


def test_many_captures_of_one_view_do_not_drown_out_another(rng):
    front, left = (template(rng, someone(rng)) for _ in range(2))
    left = replace(left, conditions=Conditions(yaw_degrees=-25))
    assert [each.conditions.view for each in views([front] * 9 + [left])] == ["front", "left"]
    gallery = site(rng, [])
    gallery.enrol("ada", [front] * 9 + [left])
    assert gallery.compare(left).fused == pytest.approx(gallery.compare(front).fused, rel=1e-3)


@pytest.mark.parametrize("other", [Conditions(light_across=-0.8), Conditions(light_across=0.8, yaw_degrees=25)])
def test_likeness_counts_for_less_where_a_shared_light_and_pose_would_give_it(rng, other):
    ada, lit = someone(rng), Conditions(light_across=0.8)
    gallery, probe = site(rng, [], SHIPPED), template(rng, ada)
    gallery.enrol("ada", [replace(template(rng, ada), conditions=lit)])
    alike, unlike = (gallery.compare(replace(probe, conditions=each)).fused[0] for each in (lit, other))
    assert alike < unlike - 0.3


def test_strangers_pass_the_shape_check_no_more_often_against_pooled_captures(rng):
    def highest_strangers(captures):
        gallery = Gallery(CHANNELS, CALIBRATION, LIMITS)
        for number, face in enumerate(faces[:20]):
            gallery.enrol(str(number), [template(rng, face, noise=0.7) for _ in range(captures)])
        return np.quantile([gallery.compare(template(rng, face, noise=0.7)).kinds[0] for face in faces[20:]], 0.98)

    # Real faces differ in few ways, so that lookalikes are common, while noise lies in every direction.
    faces = unit(np.pad(rng.standard_normal((120, 2, 32)), ((0, 0), (0, 0), (0, SIZE - 32))))
    assert highest_strangers(6) <= highest_strangers(1)
