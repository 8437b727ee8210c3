import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f as f_distribution

from pipeline.arrays import unit
from pipeline.errors import BadInput
from pipeline.inference import open_session
from pipeline.training.lda import Projection, regularised_lda
from pipeline.training.projection_export import to_onnx
from pipeline.training.stepwise import select_features, stepwise_lda

FITS = [lambda features, labels, dimensions: regularised_lda(features, labels, dimensions, 0), stepwise_lda]


def population(seed, people, captures, width, separation=1.0):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(people), captures)
    latent = separation * random.normal(size=(people, width))[labels] + random.normal(size=(len(labels), width))
    return latent @ random.normal(size=(width, width)) + 50, labels


def within_scatter(features, labels):
    residuals = np.vstack([features[labels == each] - features[labels == each].mean(axis=0) for each in set(labels)])
    return residuals.T @ residuals


def total_scatter(features):
    return within_scatter(features, np.zeros(len(features)))


def nearest_mean_is_right(embeddings, labels):
    means = np.array([embeddings[labels == each].mean(axis=0) for each in np.unique(labels)])
    return (np.linalg.norm(embeddings[:, None] - means, axis=2).argmin(axis=1) == labels).all()


@pytest.mark.parametrize(("captures", "shrinkage"), [(40, 0), (40, 0.3), (4, 0.3), (4, 1)])
def test_two_people_are_separated_along_fishers_direction(captures, shrinkage):
    features, labels = population(0, 2, captures, 12)
    features /= features.std(axis=0)
    within = within_scatter(features, labels)
    shrunk = (1 - shrinkage) * within + shrinkage * within.diagonal().mean() * np.eye(12)
    fisher = np.linalg.solve(shrunk, features[labels == 0].mean(axis=0) - features[labels == 1].mean(axis=0))
    matrix = regularised_lda(features, labels, 5, shrinkage).matrix
    assert matrix.shape == (12, 1)
    assert abs(unit(matrix[:, 0]) @ unit(fisher)) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("fit", FITS)
def test_embeddings_are_centred_white_within_a_person_and_ordered_by_worth(fit):
    features, labels = population(1, 30, 10, 8)
    features, labels = features[7:], labels[7:]
    embeddings = fit(features, labels, 5)(features)
    ratios = np.linalg.eigvals(np.linalg.solve(within_scatter(features, labels), total_scatter(features)))
    assert embeddings.mean(axis=0) == pytest.approx(0, abs=1e-3)
    assert within_scatter(embeddings, labels) / (293 - 30) == pytest.approx(np.eye(5), abs=1e-3)
    assert total_scatter(embeddings).diagonal() / (293 - 30) == pytest.approx(np.sort(ratios)[:-6:-1], rel=1e-3)


def test_units_of_the_features_do_not_matter():
    features, labels = population(2, 10, 5, 6)
    rescaled = features * np.logspace(-3, 3, 6)
    first, second = (regularised_lda(each, labels, 4, 0.5)(each) for each in (features, rescaled))
    assert np.abs(second) == pytest.approx(np.abs(first), abs=1e-3)


@pytest.mark.parametrize("fit", FITS)
def test_constant_and_collinear_features_change_nothing(fit):
    features, labels = population(3, 20, 10, 4, separation=3)
    padded = np.column_stack([features, np.full(200, 0.1), np.zeros(200), features[:, 0] - features[:, 1], features])
    padded = padded.astype(np.float32)
    assert np.abs(fit(padded, labels, 10)(padded)) == pytest.approx(
        np.abs(fit(features, labels, 10)(features)), abs=0.01
    )


@pytest.mark.parametrize("fit", FITS)
def test_fewer_captures_than_features_still_separates_the_people(fit):
    features, labels = population(4, 6, 3, 200, separation=2)
    assert nearest_mean_is_right(fit(features, labels, 5)(features), labels)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("features", "labels", "complaint"),
    [
        (np.eye(4), [0, 0, 0, 0], "at least two people"),
        (np.eye(4), [0, 1, 2, 3], "more than one capture"),
        (np.ones((4, 3)), [0, 0, 1, 1], "no feature"),
        (np.full((4, 3), np.nan), [0, 0, 1, 1], "finite"),
    ],
)
def test_data_with_nothing_to_learn_is_refused(fit, features, labels, complaint):
    with pytest.raises(BadInput, match=complaint):
        fit(features, np.array(labels), 2)


def selection_by_determinants(features, labels, level):
    within, total, people = within_scatter(features, labels), total_scatter(features), len(set(labels))

    def wilks(subset):
        block = np.ix_(sorted(subset), sorted(subset))
        return np.linalg.det(within[block]) / np.linalg.det(total[block])

    def p_value(feature, others):
        freedom = len(labels) - people - len(others)
        statistic = (wilks(others) / wilks(others | {feature}) - 1) * freedom / (people - 1)
        return f_distribution.sf(statistic, people - 1, freedom), feature

    chosen = set()
    while True:
        worst_p, worst = max((p_value(each, chosen - {each}) for each in chosen), default=(0, None))
        best_p, best = min((p_value(each, chosen) for each in set(range(len(total))) - chosen), default=(1, None))
        if worst_p <= level <= best_p:
            return sorted(chosen)
        chosen ^= {worst if worst_p > level else best}


@given(st.integers(0, 10_000), st.sampled_from([0.02, 0.05, 0.3]))
def test_selection_is_that_of_brute_force_determinants(seed, level):
    features, labels = population(seed, 4, 12, 8, separation=0.5)
    chosen = np.flatnonzero(select_features(features, labels, level))
    assert list(chosen) == selection_by_determinants(features, labels, level)


def test_feature_that_entered_first_leaves_once_others_explain_it():
    random = np.random.default_rng(5)
    labels = np.repeat([0, 1], 200)
    causes = labels[:, None] + random.normal(size=(400, 2))
    echo = causes.sum(axis=1) + random.normal(0, 0.9, 400)
    features = np.column_stack([echo, causes])
    assert np.argmin(within_scatter(features, labels).diagonal() / total_scatter(features).diagonal()) == 0
    assert list(stepwise_lda(features, labels, 1).matrix[:, 0] != 0) == [False, True, True]


def test_exported_projection_runs_in_onnxruntime():
    projection = Projection(np.array([1.0, 2.0, 3.0]), np.array([[1.0, 0.0], [0.0, 2.0], [1.0, -1.0]]))
    features = np.array([[1, 2, 3], [2, 4, 6]], np.float32)
    (embedding,) = open_session(to_onnx(projection)).run(["embedding"], {"features": features})
    assert embedding.tolist() == [[0, 0], [4, 1]]
