import numpy as np
import pytest
from scipy.linalg import null_space, subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pipeline.channels import CHANNELS
from pipeline.channels.channel import Stage
from pipeline.errors import BadInput
from pipeline.inference import Network
from pipeline.matching.fusion import dissertation_weights
from pipeline.training.lda import regularised_lda
from pipeline.training.projection_export import to_onnx
from pipeline.training.projections import LDA_VARIANTS
from pipeline.training.selection import Selector
from pipeline.training.stepwise import select_features
from pipeline.training.subspaces import direct_lda, null_space_lda, pca_lda, whitened_pca
from tests.pipeline.training.test_lda import nearest_mean_is_right, population, selection_by_determinants


def assert_same_but_for_scale(ours, theirs):
    assert ours.shape == theirs.shape
    assert [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(ours.T, theirs.T, strict=True)] == pytest.approx(
        [1] * ours.shape[1], abs=1e-5
    )


def person_means(features, labels):
    return np.stack([features[labels == each].mean(axis=0) for each in np.unique(labels)])


def test_lda_without_shrinkage_is_that_of_scikit_learn():
    features, labels = population(0, 10, 12, 8)
    theirs = LinearDiscriminantAnalysis(n_components=5).fit_transform(features, labels)
    assert_same_but_for_scale(regularised_lda(features, labels, 5, 0)(features), theirs)


@pytest.mark.parametrize("width", [20, 200])
def test_pca_and_pca_with_lda_are_those_of_scikit_learn(width):
    features, labels = population(1, 10, 6, width)
    theirs = PCA(7, whiten=True, svd_solver="full").fit_transform(features)
    assert np.abs(whitened_pca(features, 7)(features)) == pytest.approx(np.abs(theirs), abs=1e-3)
    steps = make_pipeline(StandardScaler(), PCA(12, svd_solver="full"), LinearDiscriminantAnalysis(n_components=5))
    assert_same_but_for_scale(pca_lda(features, labels, 5, 12)(features), steps.fit_transform(features, labels))


def test_null_space_lda_is_pca_of_the_people_where_no_capture_varies():
    features, labels = population(2, 6, 4, 80)
    standard = StandardScaler().fit_transform(features)
    means = person_means(standard, labels)
    still = null_space(standard - means[labels], rcond=1e-9)
    theirs = PCA(4, svd_solver="full").fit(means @ still).transform(standard @ still)
    assert np.abs(null_space_lda(features, labels, 4)(features)) == pytest.approx(np.abs(theirs), abs=1e-3)


def test_null_space_lda_with_no_null_space_keeps_fishers_directions():
    features, labels = population(3, 4, 30, 8)
    theirs = LinearDiscriminantAnalysis().fit(features, labels).scalings_
    assert subspace_angles(null_space_lda(features, labels, 5).matrix, theirs).max() < 1e-3


def test_direct_lda_follows_yu_and_yangs_two_diagonalisations():
    features, labels = population(4, 6, 4, 80)
    standard = StandardScaler().fit_transform(features)
    means = person_means(standard, labels)
    spreads, axes = np.linalg.eigh(means.T @ means)
    sphering = axes[:, -5:] / np.sqrt(spreads[-5:])
    residuals = (standard - means[labels]) @ sphering
    theirs = standard @ sphering @ np.linalg.eigh(residuals.T @ residuals)[1]
    assert_same_but_for_scale(direct_lda(features, labels, 9)(features), theirs)


@pytest.mark.parametrize("variant", LDA_VARIANTS)
class TestEveryVariant:
    @pytest.mark.parametrize(("captures", "width"), [(5, 200), (40, 12)])
    def test_separates_people_after_export_despite_a_constant_feature(self, variant, captures, width):
        features, labels = population(5, 6, captures, width, separation=8)
        features[:, 0] = 3
        project = Network(to_onnx(LDA_VARIANTS[variant](features, labels, CHANNELS["distances"])))
        assert nearest_mean_is_right(np.stack([project(row) for row in features]), labels)

    @pytest.mark.parametrize(
        ("features", "labels"),
        [
            (np.eye(4), [0] * 4),
            (np.eye(4), range(4)),
            (np.ones((4, 3)), [0, 0, 1, 1]),
            (np.eye(4) * np.nan, [0, 0, 1, 1]),
        ],
    )
    def test_refuses_data_with_nothing_to_learn(self, variant, features, labels):
        with pytest.raises(BadInput):
            LDA_VARIANTS[variant](features, np.array(labels), CHANNELS["distances"])


@pytest.mark.parametrize("seed", [3, 8])  # With 3 one flat selection would differ; with 8 the last stage drops one.
def test_stages_choose_among_what_the_stages_below_chose(seed):
    features, labels = population(seed, 4, 12, 12, separation=0.4)
    runs = range(4), range(4, 9)
    offered = [run[each] for run in runs for each in selection_by_determinants(features[:, run], labels, 0.05)]
    expected = [offered[each] for each in selection_by_determinants(features[:, offered], labels, 0.05)]
    assert list(Selector(features, labels).columns(Stage(tuple(Stage(run, 99) for run in runs), 99))) == expected


def test_stages_that_find_nothing_are_refused():
    with pytest.raises(BadInput, match="no feature"):
        Selector(np.ones((4, 3)), np.array([0, 0, 1, 1])).columns(Stage((Stage(range(3), 2),), 2))


def test_selection_that_is_cut_short_keeps_the_most_telling_features():
    random, labels = np.random.default_rng(7), np.repeat(np.arange(40), 10)
    strengths = np.r_[np.full(30, 1), np.full(70, 4)]
    features = strengths * random.normal(size=(40, 100))[labels] + random.normal(size=(400, 100))
    assert list(np.flatnonzero(select_features(features, labels, 0.05, most=70))) == list(range(30, 100))


def test_export_keeps_its_precision_whatever_the_units_and_ignores_what_is_hidden_or_unchosen():
    features, labels = population(8, 10, 10, 6)
    features = features * np.logspace(-7, 7, 6)
    projection = regularised_lda(features, labels, 4, 0.1)
    project = Network(to_onnx(projection.spread_over(np.arange(1, 7), 8)))
    assert project(np.r_[np.inf, features[0], 1e9]) == pytest.approx(projection(features[0]), abs=0.005)
    as_usual = projection(np.r_[projection.mean[0], features[0, 1:]])
    assert project(np.r_[0, np.nan, features[0, 1:], 0]) == pytest.approx(as_usual, abs=0.005)


@pytest.mark.parametrize(
    ("percentages", "printed"),
    [
        ([0.76, 2.45, 1.54], [0.3390, 0.3274, 0.3336]),  # The text has 1.54 where its table has 1.57.
        ([1.49, 1.33, 1.68], [0.3334, 0.3345, 0.3321]),
        ([1.40, 3.23, 3.97], [0.3437, 0.3307, 0.3255]),
    ],
)
def test_fusion_weights_are_the_printed_ones(percentages, printed):
    assert dissertation_weights(np.array(percentages) / 100) == pytest.approx(printed, abs=1e-4)
