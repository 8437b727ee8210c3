import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from pipeline.evaluation import intervals
from pipeline.evaluation.metrics import area_under, cumulative_match, equal_error_rate, error_curve, ranks

# Few values, so that ties are common.
scores = st.lists(st.integers(-3, 3), min_size=1, max_size=20).map(lambda values: np.array(values, np.float32))


def test_eer_of_two_gaussians_is_the_tail_beyond_their_midpoint():
    quantiles = norm.ppf(np.linspace(0, 1, 20_001)[1:-1])
    assert equal_error_rate(error_curve(quantiles + 3, quantiles)) == pytest.approx(norm.sf(1.5), abs=1e-4)


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1], 0.5),
        ([1, 4, 5, 6], [-1, 0, 0, 2], 0.25),
        ([-np.inf, 5, 5, 5], [-np.inf, 0, 0, 0], 0.25),
        ([-np.inf], [-np.inf], 1),
    ],
)
def test_eer_of_small_cases_with_failures_to_acquire_as_misses(genuine, impostor, eer):
    assert equal_error_rate(error_curve(np.array(genuine, float), np.array(impostor, float))) == pytest.approx(eer)


@given(scores, scores)
def test_area_is_the_chance_that_an_impostor_outscores_a_member(genuine, impostor):
    chance = np.mean((impostor > genuine[:, None]) + (impostor == genuine[:, None]) / 2)
    assert area_under(error_curve(genuine, impostor)) == pytest.approx(chance)


@given(scores, scores, st.integers(0, 99))
def test_weight_counts_as_repetition(genuine, impostor, seed):
    weights = [np.r_[1, np.random.default_rng(seed).integers(0, 4, len(each) - 1)] for each in (genuine, impostor)]
    repeated = error_curve(genuine.repeat(weights[0]), impostor.repeat(weights[1]))
    assert equal_error_rate(error_curve(genuine, impostor, *weights)) == pytest.approx(equal_error_rate(repeated))


def test_tie_or_failure_to_acquire_is_not_rank_1():
    matrix = np.array([[5, 1, 0], [2, 2, 0], [3, 2, 1], [-np.inf] * 3])
    places = ranks(matrix, np.eye(3, dtype=bool)[[0, 1, 2, 0]])
    assert places.tolist() == [1, 2, 3, np.inf]
    assert cumulative_match(places, 3).tolist() == [0.25, 0.5, 0.75]


def test_interval_is_wide_when_one_person_makes_all_the_errors():
    people = np.repeat(np.arange(10), 100)
    spread = intervals.share(np.arange(1000) % 10 == 0, people)
    one_person = intervals.share(people == 0, people)
    assert (spread.low, spread.high) == pytest.approx(binomtest(100, 1000).proportion_ci())
    assert (one_person.low, one_person.high) == pytest.approx(binomtest(1, 10).proportion_ci())


def test_no_error_bounds_the_rate_by_the_rule_of_three_on_people():
    never = intervals.share(np.zeros(3000, bool), np.repeat(np.arange(300), 10))
    assert (never.value, never.low, never.high) == pytest.approx((0, 0, 3 / 300), rel=0.01)


def test_share_of_no_attempts_is_undefined():
    assert intervals.share(np.array([], bool), np.array([], str)) is None
