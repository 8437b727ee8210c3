"""Linear discriminant analysis: the directions in which people differ most and one person's captures least."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from pipeline.arrays import Array
from pipeline.errors import BadInput

# A share of a feature's variance below this is the rounding of single precision, not signal.
NEGLIGIBLE = 1e-8


@dataclass(frozen=True, eq=False)
class Projection:
    """An embedding is (features - mean) @ matrix. The most telling dimension comes first."""

    mean: Array  # float32, features
    matrix: Array  # float32, features x dimensions

    @classmethod
    def after_standardising(cls, mean: Array, gain: Array, directions: Array) -> Self:
        """Of raw features, from directions among the standardised ones."""
        return cls(mean.astype(np.float32), (gain[:, None] * directions).astype(np.float32))

    def __call__(self, features: Array) -> Array:
        return (features - self.mean) @ self.matrix

    def spread_over(self, columns: Array, features: int) -> Projection:
        """The same projection, from a longer list of features of which it reads only these."""
        mean, matrix = np.zeros(features, np.float32), np.zeros((features, self.matrix.shape[1]), np.float32)
        mean[columns], matrix[columns] = self.mean, self.matrix
        return Projection(mean, matrix)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scatter:
    """Sums of squares and products, within people and between them."""

    within: Array
    between: Array
    samples: int
    people: int

    @classmethod
    def of(cls, centred: Array, labels: Array) -> Self:
        _, person, counts = np.unique(labels, return_inverse=True, return_counts=True)
        samples, people = len(person), len(counts)
        if not 2 <= people < samples:
            raise BadInput(
                f"cannot learn what tells people apart from {samples} captures of {people} people. "
                "Give at least two people, and more than one capture of some."
            )
        sums = csr_array((np.ones(samples), (person, np.arange(samples)))) @ centred
        weighted_means = sums / np.sqrt(counts)[:, None]
        between = weighted_means.T @ weighted_means
        return cls(within=centred.T @ centred - between, between=between, samples=samples, people=people)


def standardise(features: Array) -> tuple[Array, Array, Array]:
    """The features with mean 0 and variance 1, and the mean and gain that made them so. A constant's gain is 0."""
    if not np.isfinite(features).all():
        raise BadInput("cannot learn from features that are not all finite numbers. Leave out the damaged captures.")
    mean = features.mean(axis=0, dtype=np.float64)
    standard = features - mean
    spread = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(standard))
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > np.finfo(np.float32).eps * np.abs(mean))
    standard *= gain
    return standard, mean, gain


def regularised_lda(features: Array, labels: Array, dimensions: int, shrinkage: float) -> Projection:
    """Up to `dimensions` discriminants: fewer where the people's means span fewer, as they do for few people.

    `shrinkage`, from 0 to 1, moves the covariance within a person towards a sphere, and the result whitens that
    covariance. Features are standardised first, so their units do not matter.
    """
    standard, mean, gain = standardise(features)
    basis = None
    if len(standard) < len(mean):
        # Every discriminant lies in the span of the samples, which is then the smaller space to solve in.
        basis, triangle = np.linalg.qr(standard.T)
        standard = triangle.T
    scatter = Scatter.of(standard, labels)
    covariance = scatter.within / (scatter.samples - scatter.people)
    sphere = np.trace(covariance) / max(np.count_nonzero(gain), 1)
    size = len(covariance)
    covariance = (1 - shrinkage) * covariance + (shrinkage * sphere + NEGLIGIBLE) * np.eye(size)
    wanted = min(dimensions, scatter.people - 1, size)
    ratios, directions = eigh(scatter.between / scatter.samples, covariance, subset_by_index=(size - wanted, size - 1))
    # Rounding leaves ratios of about NEGLIGIBLE in the directions where nothing varies.
    directions = directions[:, ratios > 100 * NEGLIGIBLE][:, ::-1]
    if not directions.size:
        raise BadInput("no feature differs between these people. Check that each has captures of their own.")
    if basis is not None:
        directions = basis @ directions
    return Projection.after_standardising(mean, gain, directions)
