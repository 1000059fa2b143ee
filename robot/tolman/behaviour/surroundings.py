"""What stands near the robot, as far as its recent echoes tell.

An echo says that something lies somewhere on an arc, and that the cone before it is empty. Each arc is kept
as a few points, which outlive the echo: that carries a chair leg through the gap between two cones. Later
pings that pass through a point wear it out. Earlier ones count too: where part of a new arc was just seen to
be empty, the echo came from the rest, and that keeps a door frame from seeming to stand in the doorway.
"""

import math

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import FAR, NO_POINTS, Points, nearest
from tolman.behaviour.ring import Ring
from tolman.config.robot import Body
from tolman.geometry import wrap

SCANS = 10  # kept as evidence of empty space
KEPT_FOR = 2.5  # metres of wear, after which dead reckoning has moved a point too far to be of use
TIDY_EVERY = 0.5  # seconds
MOST_POINTS = 600
FIXED_AFTER = 0.8  # seconds

# How much of a point one ping wears away. Silence counts for less, because echoes go missing.
LONGER_ECHO = 0.5
SILENCE = 0.34
SEEN_EMPTY = 0.99


class Surroundings:
    def __init__(self, body: Body, ring: Ring, motion: Motion) -> None:
        self._ring, self._motion = ring, motion
        # Echoes from beyond this are of no concern yet, and their arcs are too wide to say much.
        self.horizon = max(1.3, body.max_speed * (1.2 + body.delay + body.max_speed / body.max_accel))
        self._cell = min(0.04, ring.radius / 4)
        spokes = 2 * math.ceil(ring.half_cone / math.radians(5.1)) + 1
        self._fan: Points = np.exp(1j * np.linspace(-ring.half_cone, ring.half_cone, spokes))
        self._spread = math.tan(ring.half_cone)

        self.points: Points = NO_POINTS
        self._strength: Floats = np.empty(0)
        self._born: Floats = np.empty(0)  # the wear at that time
        self._fixed_from: Floats = np.empty(0)  # when it has lasted long enough to be a fixture; inf if odd
        self._tidied = -math.inf
        self._unconfirmed: dict[int, tuple[float, float]] = {}  # by sensor: its echo, the heading then

        count = len(ring.bearings)
        self.arcs: Points = np.full((count, spokes), complex(FAR))  # each sensor's latest echo, whole
        self.odd: Bools = np.zeros(count, bool)  # fresh echoes that nothing fixed explains
        self.intruding: Bools = np.zeros(count, bool)  # those of them that come from space just seen empty

        # The latest ping of each sensor in each scan. Row `_scan` is being filled.
        self._scan = 0
        self._scan_began = (-math.inf, -math.inf)  # wear, time
        self._origins: Points = np.zeros((SCANS, count), complex)
        self._backwards: Points = np.ones((SCANS, count), complex)  # turns the beam onto the x axis
        self._empty_to: Floats = np.zeros((SCANS, count))
        self._weights: Floats = np.zeros((SCANS, count))
        self._positions: Points = np.zeros((SCANS, 1), complex)
        self._unturns: Points = np.ones((SCANS, 1), complex)

    def update(self, expected: Floats | None) -> None:
        ring, motion = self._ring, self._motion
        self.odd, self.intruding = np.zeros((2, len(ring.fresh)), bool)
        if not ring.fresh.any():
            return
        self._begin_scan()
        sensors = np.flatnonzero(ring.fresh)
        ages, ranges = ring.ages[sensors], np.minimum(ring.ranges[sensors], FAR)
        beams = ring.directions[sensors] * np.exp(1j * (motion.heading - motion.turn_rate * ages))
        origins = motion.position - motion.velocity * ages + ring.radius * beams
        self._drop_strays()
        self.arcs[sensors] = origins[:, None] + (beams * ranges)[:, None] * self._fan

        scan = self._scan
        self._origins[scan, sensors] = origins
        self._backwards[scan, sensors] = beams.conj()
        self._empty_to[scan, sensors] = np.minimum(ranges, ring.reach) * 0.92 - 0.03  # allows for noise
        self._weights[scan, sensors] = np.where(ranges < FAR, LONGER_ECHO, SILENCE)
        self._positions[scan], self._unturns[scan] = motion.position, motion.facing.conjugate()

        self._wear_out()
        if expected is not None:
            self.odd = ring.fresh & (ring.ranges < 0.8 * expected - 0.2)
        self._add(sensors[ranges < self.horizon], expected)
        if motion.t - self._tidied >= TIDY_EVERY or len(self.points) > MOST_POINTS:
            self._tidy()

    @property
    def heard(self) -> Points:
        """The whole arcs of the latest echoes of all working sensors."""
        return self.arcs[self._ring.ranges < self.horizon].ravel()

    def forget_odd(self, centre: complex, radius: float) -> None:
        """Drop the points that a mover has left about a place."""
        self._keep((self._fixed_from < self._motion.t) | (np.abs(self.points - centre) > radius))

    def _drop_strays(self) -> None:
        """Forget an echo out of empty space when its sonar, still aimed the same way, does not hear it again."""
        ring = self._ring
        for sensor in [sensor for sensor in self._unconfirmed if ring.fresh[sensor]]:
            echo, heading = self._unconfirmed.pop(sensor)
            if echo + 0.2 < ring.ranges[sensor] < FAR and abs(wrap(heading - self._motion.heading)) < 0.15:
                self._keep((self.points[:, None] != self.arcs[sensor]).all(axis=1))

    def _begin_scan(self) -> None:
        motion = self._motion
        wear, t = self._scan_began
        if motion.wear - wear >= 0.08 or motion.t - t >= 0.35:
            self._scan = (self._scan + 1) % SCANS
            self._scan_began = (motion.wear, motion.t)
            self._weights[self._scan] = 0

    def _passed_through(self, points: Points, pings: Ints) -> Floats:
        """The weight of each ping, given by its flat index, where its empty cone holds the matching point."""
        along = (points - self._origins.take(pings)) * self._backwards.take(pings)
        inside = np.abs(along.imag) <= self._spread * along.real + 0.005
        return self._weights.take(pings) * (inside & (np.abs(along) < self._empty_to.take(pings)))

    def _wear_out(self) -> None:
        ring, motion = self._ring, self._motion
        sensors = ring.facing((self.points - motion.position) * motion.facing.conjugate())
        worn = self._passed_through(self.points, sensors + self._scan * len(ring.fresh))
        self._strength = self._strength - worn * ring.fresh[sensors]
        self._keep(self._strength > 0)

    def _add(self, sensors: Ints, expected: Floats | None) -> None:
        if not len(sensors):
            return
        arcs = self.arcs[sensors]
        points = arcs.ravel()
        pings = self._ring.facing((points - self._positions) * self._unturns)
        pings += np.arange(0, self._weights.size, len(self.arcs))[:, None]
        emptiness = self._passed_through(points, pings).sum(axis=0).reshape(arcs.shape)
        kept = emptiness <= SEEN_EMPTY
        surprising = ~kept.any(axis=1)
        for row in np.flatnonzero(surprising | self._ring.closing[sensors]).tolist():
            likely = self._explain(int(sensors[row]), expected)
            if surprising[row]:
                kept[row] = likely

        count = np.count_nonzero(kept)
        self.points = np.concatenate([self.points, arcs[kept]])
        self._strength = np.concatenate([self._strength, np.ones(count)])
        self._born = np.concatenate([self._born, np.full(count, self._motion.wear)])
        fixed_from = np.where(self.odd[sensors[kept.nonzero()[0]]], math.inf, self._motion.t + FIXED_AFTER)
        self._fixed_from = np.concatenate([self._fixed_from, fixed_from])

    def _explain(self, sensor: int, expected: Floats | None) -> Bools:
        """Mark a surprising echo as odd, unless a fixture accounts for it. Returns its likely points."""
        echo = self._ring.ranges[sensor]
        # Noise brings the echo of a known wall a little way into the room.
        fixtures = self.points[self._fixed_from < self._motion.t]
        beside_known = nearest(self.arcs[sensor], fixtures) < 0.05 + 0.08 * echo
        if beside_known.any():
            return beside_known
        if expected is None or not echo > 0.9 * expected[sensor] - 0.1:
            self.odd[sensor] = self.intruding[sensor] = True
            self._unconfirmed[sensor] = (float(echo), self._motion.heading)
        return ~beside_known

    def _tidy(self) -> None:
        """Keep the newest point of each cell, and none that is old or under the robot itself."""
        motion = self._motion
        self._tidied = motion.t
        cells = np.round(self.points.real / self._cell) * 1e7 + np.round(self.points.imag / self._cell)
        order = cells.argsort(kind="stable")
        firsts = np.flatnonzero(np.diff(cells[order], prepend=math.inf))
        newest = order[np.append(firsts, len(order))[1:] - 1]
        self._fixed_from[newest] = self._fixed_from[order[firsts]]
        self._keep(np.sort(newest)[-(MOST_POINTS * 3 // 4) :])
        outside = np.abs(self.points - motion.position) > 0.8 * self._ring.radius
        self._keep(outside & (motion.wear - self._born < KEPT_FOR))

    def _keep(self, which: Bools | Ints) -> None:
        self.points, self._strength = self.points[which], self._strength[which]
        self._born, self._fixed_from = self._born[which], self._fixed_from[which]
