"""The rule for accepting. The door, enrolment and evaluation all ask it here."""

import numpy as np

from pipeline.arrays import Array
from pipeline.matching.gallery import Gallery
from pipeline.matching.scores import Scores

# Why a face is not a person's, by the index that `objections` gives.
REASONS = ("match", "no_match", "shape_mismatch", "ambiguous")
MATCH, NO_MATCH, SHAPE_MISMATCH, AMBIGUOUS = range(len(REASONS))


def least_that_matters(gallery: Gallery, false_accept_rate: float) -> float:
    """In a search, someone whose fused score is lower can neither be accepted nor stand in another's way."""
    return gallery.threshold(false_accept_rate, np.sqrt(len(gallery))) - gallery.limits.lead


def objections(
    gallery: Gallery,
    false_accept_rate: float,
    scores: Scores,
    *,
    searching: bool,
    newest: Scores | None = None,
    frames: int = 1,
    hidden_landmarks: int = 0,
) -> Array:
    """For each person, the first reason not to take the face for theirs, or MATCH. A score of NaN never matches.

    `searching` is 1:N. `scores` are of the pooled frames, and `newest` of the last of them alone.
    """
    limits = gallery.limits
    suffices = margins(gallery, false_accept_rate, scores, searching, frames, hidden_landmarks) >= 0
    if newest is not None:  # Or a stranger could ride on the frames of the member before them.
        suffices &= (
            margins(gallery, false_accept_rate, newest, searching, frames, hidden_landmarks) >= -limits.shortfall
        )
    found = np.where(scores.kinds.min(axis=0) >= limits.least_of_each_kind, MATCH, SHAPE_MISMATCH)
    if searching and suffices.any():
        leading = scores.fused > scores.fused.max() - limits.lead
        found[(found == MATCH) & ~(leading & (np.count_nonzero(leading) == 1))] = AMBIGUOUS
    return np.where(suffices, found, NO_MATCH)


def margins(
    gallery: Gallery, false_accept_rate: float, scores: Scores, searching: bool, frames: int, hidden_landmarks: int
) -> Array:
    """By how much each person's score is over what it needs."""
    people = max(len(gallery), 1) if searching else 1
    # Were more members than these unlike the rest of a site, they would show in its own statistics.
    unlike = np.sqrt(people)
    over = scores.centred - gallery.threshold(false_accept_rate, people, frames)
    over = np.minimum(over, scores.fused - gallery.threshold(false_accept_rate, unlike, frames))
    return over - gallery.limits.cost_of_hidden_landmark * hidden_landmarks
