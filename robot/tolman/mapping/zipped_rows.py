"""An array that is held compressed, in pages of rows, so that a change rewrites only its own pages."""

import copy
import zlib
from typing import Self

import numpy as np

from tolman.arrays import Ints
from tolman.codec import Compact, to_numpy

_PAGE = 64  # rows


class ZippedRows(Compact):
    """Never changes."""

    def __init__(self, rows: Ints) -> None:
        self.shape, self.dtype = rows.shape, rows.dtype.str
        self._pages = [_zipped(rows, page) for page in range(-(-len(rows) // _PAGE))]

    @classmethod
    def of_plain(cls, value: object) -> Self:
        if not (rows := to_numpy(value)).size:  # a few bytes could claim any number of empty rows
            raise ValueError("the array is empty")
        return cls(rows)

    def plain(self) -> Ints:
        return np.frombuffer(b"".join(map(zlib.decompress, self._pages)), self.dtype).reshape(self.shape)

    def updated(self, rows: Ints, changed: Ints) -> Self:
        """To these rows, which differ from its own only at the indices `changed`."""
        new = copy.copy(self)
        new._pages = self._pages.copy()
        for page in np.unique(changed // _PAGE).tolist():
            new._pages[page] = _zipped(rows, page)
        return new


def _zipped(rows: Ints, page: int) -> bytes:
    return zlib.compress(rows[page * _PAGE :][:_PAGE].tobytes(), 1)
