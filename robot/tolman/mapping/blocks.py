"""The tables of a few events. Recent ones are kept, for any thread and for the atlas that follows an edit."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from tolman.arrays import Ints
from tolman.mapping.route import Route
from tolman.mapping.slopes import slopes_at
from tolman.mapping.tables import build_tables
from tolman.mapping.work import Work

CACHED_BLOCKS = 384  # 4 MB; more than all the particles can be in at once


class Block(NamedTuple):
    tables: Ints
    slopes: Ints
    views: Ints  # of its route; while they are held here, no other array can have their identity


_built: OrderedDict[tuple[str, int, int], Block] = OrderedDict()


def block_of(route: Route, first: int) -> Work[Block]:
    key = route.id, id(route.views), first
    if (block := _built.pop(key, None)) is None:
        tables = yield from build_tables(route, first)
        slopes = slopes_at(route, first + np.arange(len(tables))).reshape(2, -1)
        block = Block(tables.astype(np.uint16), slopes.astype(np.int8), route.views)
    _built[key] = block
    if len(_built) > CACHED_BLOCKS:
        _built.popitem(last=False)
    return block
