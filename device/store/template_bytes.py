"""Templates as bytes: a line of JSON with the size of each channel, then each one's qualities and embeddings."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from pipeline.arrays import Array
from pipeline.template import Conditions, Template

_FLOAT = np.dtype("<f4")
_CONDITIONS = "conditions"  # In the header, after the channels. Templates from 0.2.0 have none.


def to_bytes(templates: Sequence[Template]) -> bytes:
    """They must all have the same channels."""
    sizes = {name: len(embedding) for name, embedding in templates[0].embeddings.items()} if templates else {}
    values = [
        np.concatenate(
            [[each.quality[name] for name in sizes], *(each.embeddings[name] for name in sizes), each.conditions]
        )
        for each in templates
    ]
    return json.dumps(sizes | {_CONDITIONS: len(Conditions())}).encode() + b"\n" + np.array(values, _FLOAT).tobytes()


def from_bytes(packed: bytes) -> list[Template]:
    sizes, _, numbers = packed.partition(b"\n")
    spans, conditions = _layout(sizes)
    width = conditions.stop
    values = np.frombuffer(numbers, _FLOAT)
    return [_template(values[start : start + width], spans, conditions) for start in range(0, len(values), width or 1)]


@lru_cache(maxsize=4)  # Everyone on a site has the same.
def _layout(sizes_json: bytes) -> tuple[dict[str, slice], slice]:
    sizes = json.loads(sizes_json)
    conditions = sizes.pop(_CONDITIONS, 0)
    edges = list(accumulate(sizes.values(), initial=len(sizes)))
    places = {name: slice(*ends) for name, ends in zip(sizes, pairwise(edges), strict=True)}
    return places, slice(edges[-1], edges[-1] + conditions)


def _template(values: Array, spans: dict[str, slice], conditions: slice) -> Template:
    quality = dict(zip(spans, values[: len(spans)].tolist(), strict=True))
    embeddings = {name: values[span] for name, span in spans.items()}
    return Template(embeddings=embeddings, quality=quality, conditions=Conditions(*values[conditions].tolist()))
