"""The firmware's main loop. The board's `main.py` calls `run`."""

import json
import select
import sys
import time

import machine
from machine import ADC, WDT, Pin, Timer

from . import clock, frames
from .commands import STILL, Commands
from .settings import SOURCES, Settings, fingerprint, stored
from .sonars import Ring
from .wheels import Wheels

LOOP_MS = 5
TIMER_MS = 10
STATUS_MS = 20
WATCHDOG_MS = 750
BYTES_PER_LOOP = 128
BATTERY_SMOOTHING = 0.02  # for each STATUS: about a second, which rides out the sag as a motor starts


class Board:
    def __init__(self, settings: Settings, wheels: Wheels, commands: Commands) -> None:
        self._settings = settings
        self._wheels = wheels
        self._commands = commands
        self._stepped = self._reported = clock.milliseconds()
        self._ring = Ring(settings, self._stepped)
        # Each switch is closed to ground until pressed, so a broken wire reads as pressed too.
        self._switch_pins = [
            (1 << bit, Pin(pin, Pin.IN, Pin.PULL_UP))
            for bit, pin in enumerate(settings.switches)
            if pin is not None
        ]
        self._unreported_switches = 0
        # A live charger pulls it to ground, so a broken wire reads as not charging.
        self._charger = None if settings.charger is None else Pin(settings.charger, Pin.IN, Pin.PULL_UP)
        self._battery = None if settings.battery is None else ADC(Pin(settings.battery))
        self._battery_level = 0.0 if self._battery is None else self._battery.read_u16()
        self._watchdog: WDT | None = None
        self._writing = False
        self._usb = select.poll()
        self._usb.register(sys.stdin, select.POLLIN)

    def step(self) -> None:
        now = clock.milliseconds()
        reply = self._commands.receive(self._read_usb(), now)
        vx, _, wz = self._commands.allowed(now, self._switches())
        self._wheels.drive(vx, wz, self._commands.slowest, frames.since(now, self._stepped) / 1000)
        self._stepped = now
        self._feed_watchdog()
        news = self._ring.step(clock.milliseconds(), vx) + self._status(now)
        if reply or (news and self._commands.greeted):
            self._writing = True
            sys.stdout.buffer.write(reply or news)
            self._writing = False

    def guard(self, _timer: Timer) -> None:
        """Runs from a timer, so the dead-man and the switches work while `step` is stalled in a write."""
        if self._commands.allowed(clock.milliseconds(), self._switches()) == STILL:
            self._wheels.stop()
        if self._writing:  # no hang: when the Pi does not read, a write gives up after about a second
            self._feed_watchdog()

    def _read_usb(self) -> bytes:
        data = b""
        while len(data) < BYTES_PER_LOOP and self._usb.poll(0):
            byte = sys.stdin.buffer.read(1)  # asking for more would wait for them
            if not byte:
                break
            data += byte
        return data

    def _switches(self) -> int:
        pressed = sum(bit for bit, pin in self._switch_pins if pin.value())
        self._unreported_switches |= pressed
        return pressed

    def _feed_watchdog(self) -> None:
        # A watchdog cannot be stopped and would break an upload, so it waits until the wheels are in use.
        if self._watchdog is not None:
            self._watchdog.feed()
        elif self._commands.driven:
            self._watchdog = WDT(timeout=WATCHDOG_MS)

    def _status(self, now: int) -> bytes:
        if frames.since(now, self._reported) < STATUS_MS:
            return b""
        self._reported = now
        switches, self._unreported_switches = self._unreported_switches, 0
        if self._charger is not None and not self._charger.value():
            switches |= frames.CHARGER
        return frames.encode(frames.STATUS, now, switches, self._millivolts(), *self._wheels.odometers())

    def _millivolts(self) -> int:
        if self._battery is None:
            return -1
        self._battery_level += (self._battery.read_u16() - self._battery_level) * BATTERY_SMOOTHING
        return int(self._battery_level / 65535 * self._settings.battery_full_scale_mv)


def run() -> None:
    contents = stored(SOURCES)
    settings = Settings(**json.loads(contents[-1].decode()))
    commands = Commands(len(settings.echoes), False, fingerprint(contents))
    wheels = Wheels(settings)
    board = Board(settings, wheels, commands)
    timer = Timer(-1, mode=Timer.PERIODIC, period=TIMER_MS, callback=board.guard)
    try:
        while not commands.reboot:
            board.step()
            time.sleep_ms(LOOP_MS)
    finally:
        wheels.stop()  # PWM would otherwise run on under the REPL
        timer.deinit()
    machine.reset()
