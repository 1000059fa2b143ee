"""Keeps the history: follows each errand to its end, and remembers one that a restart cut short."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from tolman import orders
from tolman.clock import WallClock
from tolman.errands.progress import FAILED, LONGEST_REASON, Progress, Task, entry_for
from tolman.link.errands import Entry, History, Outcome, Source, TroubleKind
from tolman.link.messages import UNDER_WAY
from tolman.mapping.names import folded
from tolman.signals import Reading, Twist
from tolman.status import Status
from tolman.store.database import Storable
from tolman.store.history import Unfinished

log = logging.getLogger(__name__)

Keep = Callable[[Iterable[Storable]], None]

RECENT = 50
SAVE_PERIOD = 30.0  # the most driving that a power cut takes out of an entry


def cut_short(entry: Entry) -> Entry:
    """As of the last that was stored of it."""
    ended = entry.began + timedelta(seconds=round(entry.seconds))
    was = "" if entry.outcome == "under_way" else f"; it was {entry.sentence}"
    return replace(
        entry, outcome="interrupted", reason=f"the robot was switched off or restarted{was}", ended=ended
    )


class Logbook:
    def __init__(
        self,
        past: Iterable[Entry],
        unfinished: Unfinished,
        keep: Keep,
        clock: WallClock,
        home: str | None,
        boot: str,
    ) -> None:
        self.errand: str | None = None  # the id of the order that began the latest errand
        self.listeners: list[Callable[[Entry], None]] = []  # told of each entry as it ends
        self._keep, self._clock, self._home, self._boot = keep, clock, folded(home or ""), boot
        self._recent = deque(past, maxlen=RECENT)
        self._progress: Progress | None = None
        self._milestone: object = None
        self._saved_at = 0.0
        self._news = True
        self._cut_short = unfinished
        self.fresh_interruption: Entry | None = None
        if (entry := self._cut_short.entry) and entry.ended is None:
            self.fresh_interruption = cut_short(entry)
            self._cut_short = replace(self._cut_short, entry=self.fresh_interruption)
            self.add(self.fresh_interruption)
            keep([self._cut_short])

    @property
    def current(self) -> Entry | None:
        return self._progress.entry if self._progress else None

    @property
    def visit(self) -> orders.Visit | None:
        return self._progress.visit if self._progress else None

    @property
    def resumable(self) -> Task | None:
        return self._cut_short.rest

    def notice(self, *, located: bool) -> str:
        entry, then = self._cut_short.entry, "" if located else "tell it where it is, and then "
        return f"a restart cut short the errand to {entry.goal!r}; {then}`resume` carries on" if entry else ""

    def take_news(self) -> History | None:
        news, self._news = self._news, False
        return History(self._boot, tuple(self._recent), self.current, self._cut_short.entry) if news else None

    def add(self, entry: Entry) -> None:
        log.info("errand to %r: %s", entry.goal, entry.sentence)
        self._recent.append(entry)
        self._keep([entry])
        self._news = True
        for listener in self.listeners:
            listener(entry)

    def never_began(
        self,
        task: Task,
        id: str,
        source: Source,
        schedule: str | None,
        outcome: Outcome,
        why: str,
        due: datetime | None = None,
    ) -> None:
        entry = entry_for(task, id, source, due or self._clock.now(), self._clock.trusted)
        self.add(
            replace(entry, outcome=outcome, reason=why[:LONGEST_REASON], schedule=schedule, ended=entry.began)
        )

    def begin(
        self,
        task: Task,
        id: str,
        source: Source,
        schedule: str | None,
        status: Status,
        now: float,
        start: str | None = None,
    ) -> None:
        if source == "robot" and status.charge == "low":
            self._end("low_battery", "the battery ran low, so the robot turned for home")
        elif source == "robot" and (left := self.current):
            self._end("stopped", left.reason)
        self._end("replaced", f"it was sent to {status.goal!r} instead")
        entry = entry_for(task, id, source, self._clock.now(), self._clock.trusted)
        self._progress = Progress(task, replace(entry, schedule=schedule), start, now)
        self.errand, self._cut_short, self._milestone = None if source == "robot" else id, Unfinished(), None
        self._follow(status, now, by_person=True)

    def obeyed(self, order: orders.Order, status: Status, now: float) -> None:
        """For any order that begins no errand."""
        if isinstance(order, orders.Stop | orders.Teach) and (self._progress or self._cut_short.entry):
            self._end("stopped", "a lesson began" if isinstance(order, orders.Teach) else "")
            self._cut_short, self._news = Unfinished(), True
            self.save()
        self._follow(status, now, by_person=True)

    def ticked(self, status: Status, reading: Reading, sent: Twist, *, driven: bool) -> None:
        if self._progress:
            self._progress.travel(reading, sent)
        if self._has_turned_for_home(status):
            self.begin(orders.Go(status.goal or ""), "", "robot", None, status, reading.t)
        self._follow(status, reading.t, by_person=driven)

    def note(self, kind: TroubleKind, reason: str, now: float) -> None:
        if self._progress:
            self._progress.note(kind, reason, now)

    def save(self) -> None:
        progress = self._progress
        self._keep([Unfinished(progress.entry, progress.rest) if progress else self._cut_short])

    def close(self) -> None:
        if self._progress:
            self.save()

    def _has_turned_for_home(self, status: Status) -> bool:
        """On a low battery it leaves its errand, and arriving at home must not count as that errand's."""
        if self._progress is None or status.charge != "low" or status.mode not in (*UNDER_WAY, "arrived"):
            return False
        task = self._progress.task
        sent_home = isinstance(task, orders.Go) and folded(task.goal) == self._home
        return not sent_home and folded(status.goal or "") == self._home and not status.later_goals

    def _follow(self, status: Status, now: float, *, by_person: bool) -> None:
        if (progress := self._progress) is None:
            return
        if status.mode in ("idle", "teaching"):
            self._end("stopped", status.reason)
            return
        progress.follow(status, now, by_person=by_person)
        if status.mode == "arrived":
            self._end("arrived", "")
        elif progress.milestone != self._milestone or (
            status.mode in UNDER_WAY and now - self._saved_at > SAVE_PERIOD
        ):
            self._milestone, self._saved_at, self._news = progress.milestone, now, True
            self.save()

    def _end(self, outcome: Outcome, reason: str) -> None:
        if (entry := self.current) is None:
            return
        if entry.outcome not in (*FAILED, "estopped"):
            entry = replace(entry, outcome=outcome, reason=reason[:LONGEST_REASON])
        ended, trusted = self._clock.now().replace(microsecond=0), self._clock.trusted
        if trusted and not entry.clock_trusted:  # the clock was set on the way
            entry = replace(entry, began=ended - timedelta(seconds=round(entry.seconds)), clock_trusted=True)
        self._progress = None
        self.add(replace(entry, ended=ended))
        self.save()
