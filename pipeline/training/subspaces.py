"""PCA, and the three ways of doing LDA in a subspace, for when there are more features than captures."""

import numpy as np
from scipy.linalg import eigh

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.training.lda import NEGLIGIBLE, Projection, Scatter, regularised_lda, standardise


def whitened_pca(features: Array, dimensions: int) -> Projection:
    """The directions of most variance, each scaled to a variance of 1. The features must share a unit, as pixels do.

    Unscaled, the first few would drown the rest in a cosine, and they are mostly the light and the jaw.
    """
    mean = standardise(features)[1]
    centred = features - mean
    axes = _principal_axes(centred, dimensions)
    return Projection.after_standardising(mean, np.ones_like(mean), axes / (centred @ axes).std(axis=0, ddof=1))


def pca_lda(features: Array, labels: Array, dimensions: int, components: int) -> Projection:
    """LDA on the first principal components (Belhumeur, Hespanha and Kriegman's Fisherfaces).

    They keep as many as the scatter within people has ranks, which fits its noise; this keeps half that at most.
    """
    standard, mean, gain = standardise(features)
    axes = _principal_axes(standard, max(min(components, (len(labels) - len(np.unique(labels))) // 2), 1))
    return Projection.after_standardising(mean, gain, _lda_within(axes, standard, labels, dimensions))


def null_space_lda(features: Array, labels: Array, dimensions: int) -> Projection:
    """Of the directions in which nobody's captures differ, those in which people differ most (Chen and others).

    Where captures outnumber features there are no such directions, and those that come nearest stand in.
    """
    standard, mean, gain = standardise(features)
    span = _principal_axes(standard, len(mean))
    scatter = Scatter.of(standard @ span, labels)
    shares, directions = eigh(scatter.within, scatter.within + scatter.between)
    wanted = min(dimensions, scatter.people - 1)
    still = np.linalg.qr(directions[:, : max(int(np.count_nonzero(shares < NEGLIGIBLE)), wanted)])[0]
    apart = eigh(still.T @ scatter.between @ still)[1][:, ::-1][:, :wanted]
    return Projection.after_standardising(mean, gain, span @ still @ apart)


def direct_lda(features: Array, labels: Array, dimensions: int) -> Projection:
    """LDA in the span of the people's means (Yu and Yang)."""
    standard, mean, gain = standardise(features)
    means = np.stack([standard[labels == person].mean(axis=0) for person in np.unique(labels)])
    span = _principal_axes(means, len(means))
    return Projection.after_standardising(mean, gain, _lda_within(span, standard, labels, dimensions))


def _lda_within(axes: Array, features: Array, labels: Array, dimensions: int) -> Array:
    return axes @ regularised_lda(features @ axes, labels, dimensions, shrinkage=0).matrix


def _principal_axes(centred: Array, most: int) -> Array:
    """As columns, the widest first, without those along which nothing varies."""
    wide = centred.shape[1] > len(centred)
    products = centred @ centred.T if wide else centred.T @ centred
    variances, axes = eigh(products, subset_by_index=(max(len(products) - most, 0), len(products) - 1))
    real = variances > NEGLIGIBLE * max(variances[-1], 1)
    if not real.any():
        raise BadInput("no feature differs between these captures. Give at least two people, with their own captures.")
    variances, axes = variances[real][::-1], axes[:, real][:, ::-1]
    return centred.T @ axes / np.sqrt(variances) if wide else axes
