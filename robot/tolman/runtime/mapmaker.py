"""Works out the map's layout and draws its floor, both away from the control loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from tolman import codec, orders
from tolman.clock import monotonic
from tolman.link import topics
from tolman.link.connection import Connection
from tolman.link.floor import Image
from tolman.link.floor_view import floor_view, images_of
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.mapping.layout import Layout
from tolman.mapping.linking import Step
from tolman.mapping.mapper import mapped
from tolman.mapping.work import Work
from tolman.runtime.aside import aside, between_ticks
from tolman.runtime.heap import return_freed_pages
from tolman.runtime.recorded_pilot import RecordedPilot

T = TypeVar("T")
log = logging.getLogger(__name__)


class Mapmaker:
    """The layout enters the pilot as an order, so that a replay gets the very same one."""

    def __init__(self, core: RecordedPilot, link: Connection, boot: str) -> None:
        self._core, self._link, self._boot = core, link, boot
        self.fault: str | None = None
        self._ended = threading.Event()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_mapping())
                tasks.create_task(self._keep_showing())
        finally:
            self._ended.set()

    async def _keep_mapping(self) -> None:
        steps: list[Step] = []
        seen = None
        while True:
            if (seen := await self._core.map_after(seen)).is_mapped:
                continue
            try:
                layout = await self._done(mapped(seen.source, steps), seen)
                self.fault = None
            except Exception:  # the robot can do without
                log.exception("could not work out the map")
                self.fault = "the map could not be worked out, so routes meet only where they did when taught"
                layout = Layout(seen.digest)
            if layout is not None:
                self._core.apply(orders.Remap(await aside(partial(codec.pack, layout))))
            seen = layout = None  # the pilot has its own copy

    async def _keep_showing(self) -> None:
        images: tuple[Image, ...] = ()
        pilot, seen, drawn = self._core.pilot, None, ""
        while True:
            seen = await self._core.map_after(seen)
            now, clock = monotonic(), pilot.amendments.clock
            if seen.is_mapped and drawn != seen.digest:
                try:
                    fresh = await self._done(images_of(seen), seen)
                except Exception:  # a picture is never worth stopping the robot for
                    log.exception("could not draw the floor")
                    fresh = ()
                if fresh is None:
                    continue
                images, drawn = fresh, seen.digest
            view = partial(floor_view, seen, images, boot=self._boot, t=now, clock=clock)
            self._link.publish(topics.FLOOR, pilot.robot.name, await aside(view))

    async def _done(self, work: Work[T], source: CognitiveMap) -> T | None:
        """None if the routes changed meanwhile."""
        pilot = self._core.pilot
        return await aside(
            partial(_unless, lambda: self._ended.is_set() or pilot.map.digest != source.digest, work)
        )


def _unless(abandoned: Callable[[], bool], work: Work[T]) -> T | None:
    return_freed_pages()
    try:
        while not abandoned():
            between_ticks()
            next(work)
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        work.close()
        return_freed_pages()
    return None
