"""Damage to bytes, and to the files of a capture."""

import io
import re
import zlib

import numpy as np
from PIL import Image

from pipeline.captures.images import encode_png

# What parsers trip over.
_TOKENS = (
    *b'0 -1 1e999 1e-320 nan inf 1_0 0x10 null true [] {} [[ "" " \' \\ : , / .. % {0} # &a *a !!binary ? |'.split(),
    *(
        b"\0",
        b"\xff\xff\xff\xff",
        b"\n",
        b"\t",
        b" ",
        b"\x1b[2J",
        b'"\\ud800"',
        b'"\\U99999999"',
        b"9" * 30,
        b"9" * 5000,
    ),
    "\u00b2\u0663\u202e".encode(),
)
_WORD = re.compile(rb"[\w.]+")
_PAGE_BYTES = 4096  # SQLite's


def mutated(data, rng):
    """Never the same bytes."""
    result = data
    while result == data:
        for _ in range(rng.choice([1, 1, 2, 5])):
            result = _change(result, rng)
    return result


def _change(data, rng):
    at = rng.randrange(len(data) + 1)
    if (
        len(data) > _PAGE_BYTES and rng.random() < 0.5
    ):  # Most of a large file is payload, and its structure comes first.
        at = rng.choice([0, at - at % _PAGE_BYTES]) + rng.randrange(100)
    word = _WORD.search(data, at)
    start, stop = word.span() if word else (at, at)
    return rng.choice(
        [
            data[:at] + rng.randbytes(1) + data[at + 1 :],
            data[:at] + bytes(byte ^ 1 << rng.randrange(7) for byte in data[at : at + 1]) + data[at + 1 :],
            data[:at] + rng.choice(_TOKENS) + data[at:],
            data[:start] + rng.choice(_TOKENS) + data[stop:],
            data[:start] + str(rng.choice([0.001, 0.5, 1, 11, 99, 300, 5000, 99_999])).encode() + data[stop:],
            data[:at] + data[at + rng.randrange(1, 30) :],
            data[:at] + data[max(at - 30, 0) :],
            data[:at],
        ]
    )


def mutated_png(png, rng):
    """Within one chunk, whose checksum is then put right, so that the damage reaches the decoder."""
    chunks, at = [], 8
    while at < len(png):
        length = int.from_bytes(png[at : at + 4])
        chunks.append(png[at + 4 : at + 8 + length])
        at += length + 12
    chosen = rng.randrange(len(chunks))
    chunks[chosen] = chunks[chosen][:4] + mutated(chunks[chosen][4:], rng)
    return png[:8] + b"".join(png_chunk(chunk) for chunk in chunks)


def png_chunk(kind_and_data):
    return (len(kind_and_data) - 4).to_bytes(4) + kind_and_data + zlib.crc32(kind_and_data).to_bytes(4)


def mutated_pixels(image, rng):
    """A sound PNG of what no sensor should give."""
    pixels = np.array(Image.open(io.BytesIO(image)))
    noise, most = np.random.default_rng(rng.getrandbits(32)), np.iinfo(pixels.dtype).max
    spoilt = noise.random(pixels.shape) < rng.choice([0.01, 0.3, 0.9])
    changed = rng.choice(
        [
            np.where(spoilt, rng.choice([0, 1, most]), pixels),
            np.where(spoilt, noise.integers(most, size=pixels.shape), pixels),
            np.full_like(pixels, rng.choice([0, 1, 200, most])),
            pixels * rng.choice([0.01, 0.5, 2, 50]) % most,
            np.roll(pixels, rng.randrange(len(pixels)), rng.randrange(2)),
            pixels[:: rng.choice([-1, 2, 7, 500]), :: rng.choice([1, 2, 7, 500])],
            pixels.max() - pixels,
        ]
    )
    return encode_png(changed.astype(pixels.dtype))
