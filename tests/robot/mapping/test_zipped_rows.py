import numpy as np
import pytest

from tolman.codec import pack, unpack
from tolman.errors import InputError
from tolman.mapping.zipped_rows import ZippedRows

ROWS = np.random.default_rng(0).integers(0, 256, (200, 3, 2), np.uint8)


def test_it_is_packed_as_the_plain_array():
    assert pack(ZippedRows(ROWS)) == pack(ROWS)
    assert np.array_equal(unpack(pack(ROWS), ZippedRows).plain(), ROWS)


def test_an_update_leaves_the_original_alone():
    original, rows, changed = ZippedRows(ROWS), ROWS.copy(), np.array([63, 64, 199])
    rows[changed] += 1
    assert np.array_equal(original.updated(rows, changed).plain(), rows)
    assert np.array_equal(original.plain(), ROWS)


@pytest.mark.parametrize("value", [np.array(3), "text", ("|u1", (2**40, 0), b"")])
def test_what_has_no_rows_is_refused(value):
    with pytest.raises(InputError):
        unpack(pack(value), ZippedRows)
