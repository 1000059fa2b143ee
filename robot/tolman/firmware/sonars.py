"""A ring of HC-SR04s, fired a group at a time and timed by pin interrupts, so that nothing here waits."""

import random
import time

from machine import Pin

from . import clock, frames
from .attention import Attention
from .settings import Settings

GUARD_MS = 60  # the datasheet's time for a ping to die away
JITTER_MS = 15  # so that another robot's pings never arrive at the same range twice running
ANSWER_MS = 20  # a working sensor raises its echo pin within a millisecond
STUCK_MS = 250  # some clones hold the pin for 200 ms when they hear nothing; a latched one, for ever
POWER_CYCLE_EVERY_MS = 2000  # a cycle blinds the whole ring for two turns, so it is rationed

SHORTEST_US = 116  # 2 cm
LONGEST_US = 30000  # hearing nothing gives a pulse of 38 ms


class Sonar:
    def __init__(self, trigger: int, echo: int) -> None:
        self.trigger = Pin(trigger, Pin.OUT, value=0)
        self.fired = 0
        self.listening = False
        self._edges = 0
        self._rose = 0
        self._fell = 0
        self.echo = Pin(echo, Pin.IN, Pin.PULL_DOWN)
        self.echo.irq(self._on_edge, Pin.IRQ_RISING | Pin.IRQ_FALLING, hard=True)

    def _on_edge(self, _pin: Pin) -> None:
        # A hard interrupt must not allocate. Edges are counted, as the level may have changed again by now.
        if self._edges == 0:
            self._rose = clock.microseconds()
        elif self._edges == 1:
            self._fell = clock.microseconds()
        else:
            return
        self._edges += 1

    def listen(self, now: int) -> None:
        self.fired = now
        self._edges = 0
        self.listening = True

    def outcome(self, now: int) -> int | None:
        """The range in millimetres or a code; None while the ping is still out."""
        started = self._edges > 0
        high = self.echo.value()
        if self._edges == 2:
            width = frames.since(self._fell, self._rose)
            if width < SHORTEST_US:
                return frames.TOO_CLOSE
            return width * 10 // 58 if width < LONGEST_US else frames.NO_ECHO
        if started and not high:  # both edges came before the interrupt could run
            return frames.TOO_CLOSE
        waited = frames.since(now, self.fired)
        return frames.FAILED if waited > (STUCK_MS if started else ANSWER_MS) else None


class Ring:
    def __init__(self, settings: Settings, now: int) -> None:
        self._sonars = [Sonar(settings.triggers[index], echo) for index, echo in enumerate(settings.echoes)]
        self._groups = settings.groups
        self._power = None if settings.sonar_power is None else Pin(settings.sonar_power, Pin.OUT, value=1)
        self._attention = Attention(settings.groups, settings.bearings_deg, GUARD_MS + JITTER_MS)
        self._next_turn = now
        self._latched = False
        self._turns_until_cycle = 0

    def step(self, now: int, speed: int) -> bytes:
        """Returns an ECHO frame for each sonar that has something new to say. `speed` is mm/s ahead."""
        news = b""
        for index, sonar in enumerate(self._sonars):
            outcome = sonar.outcome(now) if sonar.listening else None
            if outcome is not None:
                sonar.listening = False
                news += frames.encode(frames.ECHO, sonar.fired, index, outcome)
        if self._groups and frames.since(now, self._next_turn) >= 0:
            self._next_turn = frames.advanced(now, GUARD_MS + random.randint(1, JITTER_MS))
            if not self._cycle_power():
                news += self._fire(self._groups[self._attention.choose(speed, 0)], now)
        return news

    def _cycle_power(self) -> bool:
        """Spends this turn on clearing a latched sensor, if one needs it: a turn off, a turn to wake."""
        self._turns_until_cycle = max(0, self._turns_until_cycle - 1)
        if self._power is None:
            return False
        if not self._power.value():
            self._power.value(1)
            return True
        if not self._latched or self._turns_until_cycle:
            return False
        for sonar in self._sonars:
            sonar.listening = False  # or losing power would pass for the end of an echo
        self._power.value(0)
        self._latched = False
        self._turns_until_cycle = POWER_CYCLE_EVERY_MS // GUARD_MS
        return True

    def _fire(self, group: list[int], now: int) -> bytes:
        news = b""
        for index in group:
            sonar = self._sonars[index]
            if sonar.listening:
                continue
            if sonar.echo.value():  # timed from here, it would read as a false short range
                self._latched = True
                news += frames.encode(frames.ECHO, now, index, frames.FAILED)
            else:
                sonar.listen(now)
        for level in (1, 0):
            for index in group:
                self._sonars[index].trigger.value(level)
            time.sleep_us(12)
        return news
