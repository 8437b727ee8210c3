"""A template as two columns: its channels' shapes and qualities in JSON, and their embeddings end to end."""

import json
import math

import numpy as np

from pipeline.template import Template

_FLOAT = np.dtype("<f4")


def to_columns(template: Template | None) -> tuple[str | None, bytes | None]:
    if template is None:
        return None, None
    layout = {
        "shapes": {channel: embedding.shape for channel, embedding in template.embeddings.items()},
        "quality": {channel: float(quality) for channel, quality in template.quality.items()},
    }
    return json.dumps(layout), b"".join(each.astype(_FLOAT).tobytes() for each in template.embeddings.values())


def from_columns(layout_json: str, packed: bytes) -> Template:
    layout = json.loads(layout_json)
    values = np.frombuffer(packed, _FLOAT)
    embeddings = {}
    for channel, shape in layout["shapes"].items():
        size = math.prod(shape)
        embeddings[channel], values = values[:size].reshape(shape), values[size:]
    return Template(embeddings=embeddings, quality=layout["quality"])
