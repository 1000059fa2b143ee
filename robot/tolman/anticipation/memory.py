"""The associative memory: from the gist of a scene to paths that served in scenes like it.

A case is kept in the frame that runs from the robot to the target, scaled by that distance, so that it
serves at any place, size and speed, and in a mirror.
"""

import zlib
from functools import cache
from importlib.resources import files

import numpy as np
from msgspec import Struct

from tolman.anticipation.clearance import wall_distances
from tolman.anticipation.paths import WAYPOINTS, Paths
from tolman.anticipation.scene import Scene, along
from tolman.arrays import Floats, Ints
from tolman.codec import pack, unpack
from tolman.errors import InputError

FORMAT = 1
CAPACITY = 3000
MAX_CAPACITY = 100_000
# How many paths are recalled: fewer in a busy scene, where each costs more to check.
FEWEST, MOST = 96, 360
CHECKS = 2400  # paths times movers; a wall counts as four

# The gist is a coarse CIR: the room at each of these points when a front at full speed gets there.
_PROBES = np.linspace(0.05, 0.95, 8)[:, None] + 1j * np.array([-0.4, -0.22, -0.1, 0, 0.1, 0.22, 0.4])
_MIRRORED = np.arange(_PROBES.size).reshape(_PROBES.shape)[:, ::-1].ravel()
_GIST_LEVELS = 255  # whole numbers keep sums exact in float32, so every machine recalls alike


class _Stored(Struct, frozen=True):
    format: int
    capacity: int = 0
    cases: bytes = b""
    checksum: int = 0


_CASE = np.dtype(
    [("gist", "u1", _PROBES.size), ("points", "<c8", WAYPOINTS), ("times", "<f4", WAYPOINTS), ("uses", "<f4")]
)


class Memory:
    def __init__(self, capacity: int = CAPACITY) -> None:
        if not 1 <= capacity <= MAX_CAPACITY:
            raise InputError(f"a memory holds from 1 to {MAX_CAPACITY} cases, not {capacity}")
        self.capacity = capacity
        self.revision = 0  # grows with each change
        self._cases = np.zeros(0, _CASE)  # oldest first
        self._gists: Floats | None = None  # as floats, with their squared lengths in a last column

    def __len__(self) -> int:
        return len(self._cases)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_gists": None}

    @classmethod
    def starter(cls) -> "Memory":
        """A fresh copy of the memory that ships with Tolman."""
        return _starter().copy()

    def copy(self) -> "Memory":
        twin = Memory(self.capacity)
        twin.revision, twin._cases, twin._gists = self.revision, self._cases.copy(), self._gists
        return twin

    def to_bytes(self) -> bytes:
        cases = self._cases.tobytes()
        return pack(_Stored(FORMAT, self.capacity, cases, zlib.crc32(cases)))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Memory":
        try:
            stored = unpack(data, _Stored)
        except InputError:
            raise InputError("this is not a Tolman memory, or it is damaged") from None
        if stored.format != FORMAT:
            raise InputError(f"this memory has format {stored.format}; this release reads format {FORMAT}")
        count, odd_bytes = divmod(len(stored.cases), _CASE.itemsize)
        if odd_bytes or count > stored.capacity or zlib.crc32(stored.cases) != stored.checksum:
            raise InputError("this memory is damaged")
        memory = cls(stored.capacity)
        memory._cases = np.frombuffer(stored.cases, _CASE).copy()
        if not all(np.isfinite(memory._cases[field]).all() for field in ("points", "times", "uses")):
            raise InputError("this memory holds numbers that are not finite")
        return memory

    def store(self, scene: Scene, path: Paths) -> bool:
        """Keeps a path, given from the robot, and says if it was new. When full, forgets the least useful."""
        frame = frame_of(scene)
        case = np.zeros(1, _CASE)
        case["gist"], case["uses"] = _gist(scene, frame), 1
        case["points"], case["times"] = path.points.T / frame, path.times.T * scene.speed / abs(frame)
        known = np.abs(self._cases["points"] - case["points"]).max(axis=1, initial=0) < 0.01
        if (self._cases["gist"][known] == case["gist"]).all(axis=1).any():
            return False
        if len(self) == self.capacity:
            self._cases["uses"] *= 1 - 0.25 / self.capacity  # old merit fades, so a new home can be learned
            self._cases = np.delete(self._cases, self._cases["uses"].argmin())
        self._cases = np.concatenate([self._cases, case])
        self._gists = None
        self.revision += 1
        return True

    def recall(self, scene: Scene) -> tuple[Paths, Ints]:
        """Paths worth checking, and the case of each: half for likeness, half for usefulness in any scene."""
        frame = frame_of(scene)
        gist = _gist(scene, frame)
        if self._gists is None:
            gists = self._cases["gist"].astype(np.float32)
            self._gists = np.column_stack([gists, (gists * gists).sum(axis=1)])
        queries = np.ones((2, len(gist) + 1), np.float32)
        queries[0, :-1], queries[1, :-1] = -2 * gist, -2 * gist[_MIRRORED]
        count = min(max(CHECKS // (len(scene.courses) + 4 * len(scene.walls) + 2), FEWEST), MOST)
        nearest = _least(np.concatenate([self._gists @ query for query in queries]), count // 2)
        proven = _least(-self._cases["uses"], count // 4)
        mirrored, indices = np.divmod(np.concatenate([nearest, proven, proven + len(self)]), len(self) or 1)
        points = self._cases["points"][indices].T
        points = np.where(mirrored, points.conj(), points)
        return Paths(points * frame, self._cases["times"][indices].T * (abs(frame) / scene.speed)), indices

    def credit(self, case: int) -> None:
        """Notes that a recalled case was chosen."""
        self._cases["uses"][case] += 1
        self.revision += 1


def frame_of(scene: Scene) -> complex:
    """Points towards the target, and is as long as the way there, within the sizes that a dodge can have."""
    aim, _ = scene.straight_run()
    size = min(max(abs(aim), 3 * scene.length), 20 * scene.length)
    return size * (aim / abs(aim) if aim else 1)


def _gist(scene: Scene, frame: complex) -> Floats:
    probes = _PROBES.ravel() * frame
    movers = along(scene.courses.T[..., None], np.abs(probes) / scene.speed)
    room = (np.abs(movers - probes) - scene.contact[:, None]).min(axis=0, initial=np.inf)
    if len(scene.walls):
        room = np.minimum(room, wall_distances(scene.walls, probes).min(axis=0) - scene.radius)
    return np.asarray(((room / scene.length + 1) / 3).clip(0, 1) * _GIST_LEVELS).round()


def _least(values: Floats, count: int) -> Ints:
    """Indices of the least values. Ties go to the first, whichever way numpy partitions."""
    if len(values) <= count:
        return np.arange(len(values))
    bound = np.partition(values, count - 1)[count - 1]
    return np.concatenate([np.flatnonzero(values < bound), np.flatnonzero(values == bound)])[:count]


@cache
def _starter() -> Memory:
    return Memory.from_bytes((files("tolman.anticipation") / "starter.memory").read_bytes())
