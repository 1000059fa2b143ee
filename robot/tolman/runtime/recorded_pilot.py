"""The one door into the pilot: all that goes in is recorded, and all that it hands out is stored."""

import asyncio

from tolman import orders
from tolman.changes import MemoryChanged, RouteDeleted, RouteLearned, RouteRenamed, RouteSaved
from tolman.clock import monotonic
from tolman.link.messages import Marked
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.pilot import Pilot
from tolman.recording.format import Remarks, Tick
from tolman.recording.recorder import Recorder
from tolman.runtime.damage import Damage
from tolman.runtime.store_writer import StoreWriter
from tolman.signals import Reading, Twist
from tolman.store.database import Storable

MARKS_SHOWN = 20
MEMORY_PERIOD = 30.0  # between writes of a memory that keeps learning; each rewrites all of it
LEARNING_PERIOD = 900.0  # between writes of what errands have taught; each rewrites the routes that they took


class RecordedPilot:
    def __init__(self, pilot: Pilot, writer: StoreWriter, recorder: Recorder, damage: Damage) -> None:
        self.pilot = pilot  # for looking at; change it only through `apply` and `step`
        self.status = pilot.status  # worked out once for each change
        self.marked: tuple[Marked, ...] = ()  # in the open lesson
        self._remarks = Remarks()
        self.volts = 0.0  # the battery's, as last read
        self.routes_changed = asyncio.Event()
        self._writer, self.recorder, self._damage = writer, recorder, damage
        self._map, self._map_changed = pilot.map, asyncio.Event()
        self._memory_unsaved = False
        self._memory_saved = self._learning_saved = -float("inf")
        self._learned: dict[str, RouteLearned] = {}  # not yet handed to the store

    def apply(self, order: orders.Order) -> list[Storable]:
        """Returns what the order gave to be stored. Raises InputError if the pilot refuses it."""
        self._damage.check(order)
        if isinstance(order, orders.Delete) and order.route in self._damage.routes:
            return self._store_changes(RouteDeleted(order.route))
        self.recorder.order(order)
        self.pilot.apply(order)
        self.status = self.pilot.status
        if isinstance(order, orders.Mark) and self.pilot.lesson is not None:
            x, y = (round(float(part), 2) for part in self.pilot.pose[:2])
            self.marked = (*self.marked, (order.place, x, y))[-MARKS_SHOWN:]
        if isinstance(order, orders.Forget):
            self._memory_saved = -float("inf")
        return self._store_changes()

    def remark(self, awaiting: bool, faults: tuple[str, ...], seeking_dock: bool) -> None:
        """For the ticks that follow."""
        if faults != self._remarks.faults or seeking_dock:
            self.recorder.wake()
        self._remarks = Remarks(self.pilot.lesson, self.marked, awaiting, faults, seeking_dock)

    def step(self, reading: Reading, drive: Twist | None, override: bool) -> Twist:
        sent = None
        self.volts = self.volts if reading.battery is None else reading.battery
        if drive is not None:
            self.recorder.wake()
        try:
            sent = self.pilot.step(reading, drive=drive, override=override)
            self.status = self.pilot.status
        finally:  # a tick that fails is the one most worth replaying
            self.recorder.tick(Tick(reading, drive, override, sent, self.status, remarks=self._remarks))
        self._store_changes()
        return sent

    async def map_after(self, seen: CognitiveMap | None) -> CognitiveMap:
        """The pilot's map, once it is another than this."""
        while self._map is seen:
            await self._map_changed.wait()
        return self._map

    def close(self) -> None:
        self._memory_saved = self._learning_saved = -float("inf")
        self._store_changes()

    def _store_changes(self, *more: RouteDeleted) -> list[Storable]:
        batch: list[Storable] = []
        if self.pilot.map is not self._map:
            self._map_changed.set()
            self._map, self._map_changed = self.pilot.map, asyncio.Event()
        for change in (*self.pilot.take_changes(), *more):
            of_a_route = isinstance(change, RouteSaved | RouteRenamed | RouteDeleted | RouteLearned)
            if isinstance(change, MemoryChanged):
                self._memory_unsaved = True
            elif isinstance(change, RouteLearned) and change.learned:
                self._learned[change.route] = change
            else:
                batch += [*self._take_learned(), change] if of_a_route else [change]
            if of_a_route:
                self.routes_changed.set()
        if self._learned and monotonic() - self._learning_saved >= LEARNING_PERIOD:
            self._learning_saved = monotonic()
            batch += self._take_learned()
        if self._memory_unsaved and monotonic() - self._memory_saved >= MEMORY_PERIOD:
            self._memory_unsaved, self._memory_saved = False, monotonic()
            batch.append(self.pilot.memory.copy())
        self._writer.keep(batch)
        self._damage.note(batch)
        if self.pilot.lesson is None:
            self.marked = ()
        return batch

    def _take_learned(self) -> list[RouteLearned]:
        taken, self._learned = list(self._learned.values()), {}
        return taken
