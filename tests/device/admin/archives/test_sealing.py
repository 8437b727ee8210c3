import io
import itertools
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device.admin.archives import sealing
from pipeline.errors import BadInput

RECORDS = [b"first", b"again", b"third"]
HEADER_BYTES, RECORD_BYTES = 28, 4 + 5 + 16


class Named(io.BytesIO):
    name = "x.backup"


def opened(data, passphrase="crème brûlée"):
    return list(sealing.Sealed(Named(data), passphrase))


@pytest.fixture(scope="module")
def sealed():
    file = Named()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sealing, "MEMORY_MIB", 1)
        sealing.seal(file, "crème brûlée", RECORDS)
    return file.getvalue()


def test_it_opens_with_its_passphrase_however_the_accents_are_typed(sealed):
    assert opened(sealed) == opened(sealed, "cre\u0300me bru\u0302le\u0301e") == RECORDS
    assert b"first" not in sealed
    with pytest.raises(BadInput, match="passphrase does not open"):
        opened(sealed, "creme brulee")


def test_it_is_refused_wherever_it_is_cut(sealed):
    for length in range(len(sealed)):
        with pytest.raises(BadInput, match=r"cut short|not made by"):
            opened(sealed[:length])


def test_records_cannot_be_swapped_dropped_or_added(sealed):
    starts = [0, *range(HEADER_BYTES, len(sealed), RECORD_BYTES), len(sealed)]
    header, first, second, third, end = (sealed[start:stop] for start, stop in itertools.pairwise(starts))
    assert opened(header + first + second + third + end) == RECORDS
    for rest in third + second + end, second + end, second + third + end + end:
        with pytest.raises(BadInput, match="is damaged"):
            opened(header + first + rest)


@settings(max_examples=100)
@given(st.data())
def test_any_changed_bit_is_refused(sealed, data):
    changed = bytearray(sealed)
    changed[data.draw(st.integers(0, len(sealed) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(BadInput):
        opened(changed)


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (8, b"\x03", "newer facegate"),
        (9, struct.pack(">H", 65535), "256 MiB"),
        (11, b"\xff", "4 passes"),
        (HEADER_BYTES, struct.pack(">I", 2**32 - 1), "limit of 128 MB"),
    ],
)
def test_a_hostile_cost_is_refused_by_its_limit(sealed, offset, value, message):
    with pytest.raises(BadInput, match=message):
        opened(sealed[:offset] + value + sealed[offset + len(value) :])
