"""A quick look at everyone in a large gallery, by embeddings rounded to 8 bits, for those who are worth scoring."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from pipeline.arrays import Array
from pipeline.inference import open_session

# A change to one person makes their block again. Smaller blocks are slower to search.
BLOCK_PEOPLE = 8192
_MEMBER_STEPS = 127
# A probe has 7 bits, about this middle: without VNNI, two products of 8 bits can overflow the 16 that hold their sum.
_PROBE_MIDDLE = 64
_ONE_IN = 7  # of the rough scores are enough to tell their deviation


class Block(NamedTuple):
    """Some of the people of one cohort."""

    rows: Array  # in the gallery
    codes: Array  # int8; a column a person, with the channels end to end
    baseline: Array  # each one's product with a probe of zeros
    totals: list[Array]  # the sum of their embeddings, for each channel
    incomplete: Array  # whether some channel saw nothing of them, which rounded scores make no allowance for


def block_of(rows: Array, embeddings: Sequence[Array]) -> Block:
    """`embeddings` has a matrix for each channel, with these rows alone."""
    codes = np.concatenate([np.rint(each * _MEMBER_STEPS).astype(np.int8) for each in embeddings], axis=1).T.copy()
    return Block(
        rows=rows,
        codes=codes,
        baseline=_products(np.full(len(codes), _PROBE_MIDDLE, np.uint8), codes),
        totals=[np.ones(len(rows), np.float32) @ each for each in embeddings],
        incomplete=np.any([np.vecdot(each, each) == 0 for each in embeddings], axis=0),
    )


def totals_of(blocks: Sequence[Block]) -> list[Array]:
    return [np.sum(channel, axis=0) for channel in zip(*(block.totals for block in blocks), strict=True)]


def shortlist(blocks: Sequence[Block], probe: Sequence[Array], weights: Array, least: float) -> Array:
    """The rows of those whose rough score reaches `least`, and of the best in each block.

    The rough score is the weighted sum of the channels' cosines about the cohort's mean face, as if every member lay
    equally far from that. Like the true score, it is divided by its deviation if that is over 1.
    """
    people = sum(len(block.rows) for block in blocks)
    directions, centres = [], [total / (people + 1) for total in totals_of(blocks)]
    for embedding, centre, weight in zip(probe, centres, weights, strict=True):
        away = embedding - centre
        directions.append(away * weight * embedding.any() / np.sqrt(max((away @ away) * (1 - centre @ centre), 1e-6)))
    direction = np.nan_to_num(np.concatenate(directions))
    steps = (_PROBE_MIDDLE - 1) / max(np.abs(direction).max(), 1e-6)
    rounded = np.rint(direction * steps)
    code = (rounded + _PROBE_MIDDLE).astype(np.uint8)
    rough = [_products(code, block.codes) - block.baseline for block in blocks]
    deviation = max(np.concatenate([each[::_ONE_IN] for each in rough]).std(), steps * _MEMBER_STEPS)
    cut = int(least * deviation + rounded @ np.concatenate(centres) * _MEMBER_STEPS)
    chosen = [(each >= min(cut, each.max())) | block.incomplete for block, each in zip(blocks, rough, strict=True)]
    return np.concatenate([block.rows[each] for block, each in zip(blocks, chosen, strict=True)])


def _products(probe: Array, codes: Array) -> Array:
    return _multiplier().run(None, {"probe": probe[None], "codes": codes})[0][0]


@cache
def _multiplier() -> InferenceSession:
    """numpy has no quick product of bytes, and onnxruntime has. The model is one operator, MatMulInteger."""
    return open_session(Path(__file__).with_name("products.onnx").read_bytes())
