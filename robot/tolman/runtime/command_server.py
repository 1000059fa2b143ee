"""Takes orders, from the link and from the data folder's mailbox, and gives each a result."""

import asyncio
import contextlib
import logging
from functools import partial

from msgspec.structs import replace

from tolman import orders
from tolman.changes import DraftDropped, RouteSaved
from tolman.clock import monotonic
from tolman.errors import InputError, JobError
from tolman.link import topics
from tolman.link.connection import Connection, Incoming
from tolman.link.errands import ReadHistory
from tolman.link.failures import Cause, Refused
from tolman.link.floor import Preview
from tolman.link.messages import STOPS, RemoteOrder, Request, Restore, Result
from tolman.runtime.admission import Admission, id_of, is_stale
from tolman.runtime.dispatcher import Dispatcher
from tolman.runtime.loop import ControlLoop
from tolman.runtime.namesakes import Namesakes
from tolman.runtime.store_writer import StoreWriter
from tolman.runtime.surveyor import Surveyor
from tolman.store import history
from tolman.store.edits import adoption
from tolman.store.mailbox import Mailbox

log = logging.getLogger(__name__)

MAILBOX_PERIOD = 0.2
PAGE_BYTES = 32 * 1024
STALE_STOP = "the stop was retained, repeated or held up, so it halts the robot but ends no lesson"


class CommandServer:
    def __init__(
        self,
        loop: ControlLoop,
        dispatcher: Dispatcher,
        writer: StoreWriter,
        surveyor: Surveyor,
        link: Connection,
        namesakes: Namesakes,
    ) -> None:
        self._namesakes, self._dispatcher = namesakes, dispatcher
        self._loop, self._writer, self._surveyor, self._link = loop, writer, surveyor, link
        self._admission = Admission(loop.boot)
        self._admitted: asyncio.Queue[tuple[Request, bool]] = asyncio.Queue()  # and whether stale
        self._tasks = asyncio.TaskGroup()
        self._turn = asyncio.Lock()  # orders wait for a lesson to end, in the order that they came
        link.subscribe(topics.ORDER, self._hear, loop.name)

    async def run(self) -> None:
        """Each order has a task, so that one which waits for the disk holds up no other."""
        async with self._tasks:
            self._tasks.create_task(self._watch_mailbox())
            self._tasks.create_task(self._watch_for_namesakes())
            while True:
                self._tasks.create_task(self._serve(*await self._admitted.get()))

    async def _watch_for_namesakes(self) -> None:
        while True:
            estop = await self._namesakes.found()
            if self._loop.status.mode != "estopped":
                self._loop.obey(estop, "")

    async def _watch_mailbox(self) -> None:
        mailbox = Mailbox(self._writer.store)
        while True:
            await asyncio.sleep(MAILBOX_PERIOD)
            with contextlib.suppress(JobError, InputError):  # the command that waits reports the silence
                if letter := await self._writer.call(mailbox.take):
                    ticket, edit = letter
                    await self._writer.call(partial(mailbox.answer, ticket, await self._carry_out(edit, "")))

    def _hear(self, incoming: Incoming[Request]) -> None:
        if not incoming.payload:  # a retained order being cleared
            return
        cause: Cause = "invalid"
        try:
            request = topics.ORDER.decode(incoming.payload)
            if self._admission.repeats(request):
                self._hear_again(request)
                return
            if not isinstance(request.do, STOPS) and (fault := self._namesakes.fault):
                raise Refused(fault)
            cause = "stale"
            self._admission.admit(request, incoming.retained, monotonic())
        except InputError as error:
            self._reply(_refusal(id_of(incoming.payload), error, cause))
        else:
            self._admitted.put_nowait((request, is_stale(request, incoming.retained, monotonic())))

    def _hear_again(self, request: Request) -> None:
        log.info("order %r came again", request.id)
        if isinstance(request.do, STOPS):  # the robot may have set off again since
            self._admitted.put_nowait((Request(request.do), True))
        if result := self._admission.result_of(request):
            self._reply(result)

    async def _serve(self, request: Request, stale: bool) -> None:
        if stale and isinstance(request.do, orders.Stop) and self._loop.teaching:
            self._dispatcher.obey(orders.Pause(), "")
            result = _refusal(request.id, InputError(STALE_STOP), "stale")
        else:
            result = await self._carry_out(request.do, request.id)
        self._admission.conclude(request, result)
        self._reply(result)

    async def _carry_out(self, order: RemoteOrder | orders.Adopt, id: str) -> Result:
        unbinned = None
        try:
            if isinstance(order, ReadHistory):
                return await self._read_history(order, id)
            if isinstance(order, Preview):
                return Result(id, True, monotonic(), way=self._dispatcher.preview(order.goal))
            if isinstance(order, Restore):
                await self._writer.stored()  # the route may still be on its way to the bin
                order, unbinned = await self._writer.call(partial(adoption, self._writer.store, order))
            if isinstance(order, STOPS) and self._turn.locked():
                # At once, and again after the orders that came before it.
                self._dispatcher.obey(orders.Pause() if isinstance(order, orders.Stop) else order, id)
            async with self._turn:
                if isinstance(order, orders.Stop) and self._loop.teaching:
                    await self._loop.close_lesson()
                changes = self._dispatcher.obey(order, id)
        except (InputError, JobError) as error:
            return _refusal(id, error)
        if unbinned:
            self._writer.keep([unbinned])
        now = monotonic()
        log.info("order %r: %s", id, type(order).__name__.lower())
        saved = [change.route for change in changes if isinstance(change, RouteSaved)]
        taught = saved[0].name if saved and isinstance(order, STOPS) else None
        dropped = any(isinstance(change, DraftDropped) for change in changes)
        remark = self._loop.status.reason if dropped else self._dispatcher.remark_on(order)
        if taught:
            self._tasks.create_task(self._surveyor.survey(saved[0]))
        stored = self._writer.latched if isinstance(order, orders.Estop) else self._writer.stored
        # A second emergency stop changes nothing, but the first may not have reached the disk yet.
        if (changes or isinstance(order, orders.Estop)) and (fault := await stored()):
            return Result(
                id, False, now, f"done, but not stored yet: {fault}", taught=taught, cause="not_stored"
            )
        return Result(id, True, now, remark, taught=taught)

    async def _read_history(self, order: ReadHistory, id: str) -> Result:
        await self._writer.stored()
        page = await self._writer.call(
            partial(history.page, self._writer.store.query, order.before, PAGE_BYTES)
        )
        return Result(id, True, monotonic(), page=replace(page, current=self._loop.errands.logbook.current))

    def _reply(self, result: Result) -> None:
        self._link.publish(topics.RESULT, self._loop.name, result)


def _refusal(id: str, error: Exception, cause: Cause = "refused") -> Result:
    log.warning("order %r refused: %s", id, error)
    return Result(id, False, monotonic(), str(error), applied=False, cause=getattr(error, "cause", cause))
