"""What a board does with the Pi's frames: the handshake, the dead-man and the switches. No I/O."""

from . import frames

DEAD_MAN_MS = 220  # leaves room for the timer and a garbage collection, to stop the wheels within 250
STALE_MS = 500  # a command built on an older STATUS has been held up on the way
BACK_OFF_SPEED = 150  # mm/s

STILL = (0, 0, 0)


class Commands:
    def __init__(self, sonars: int, sideways: bool, fingerprint: int) -> None:
        self.greeted = False
        self.driven = False
        self.reboot = False
        self.slowest = 0
        self._identity = frames.encode(frames.IDENTITY, frames.VERSION, sonars, int(sideways), fingerprint)
        self._decoder = frames.Decoder()
        self._twist = STILL
        self._heard = 0
        self._switches = 0
        self._cut = False

    def receive(self, data: bytes, now: int) -> bytes:
        """Takes bytes from the Pi and returns the reply, if any."""
        reply = b""
        for kind, values in self._decoder.feed(data):
            if kind == frames.HELLO:
                self._twist = STILL
                self.greeted, self.slowest = values[0] == frames.VERSION, values[1]
                reply = self._identity
            elif kind == frames.DRIVE and self.greeted:
                self._drive(values[0], (values[1], values[2], values[3]), now)
            elif kind == frames.REBOOT:
                self.reboot = True
        return reply

    def allowed(self, now: int, switches: int) -> tuple[int, int, int]:
        """The twist that the wheels may have now, in mm/s and mrad/s."""
        if switches & ~self._switches or switches & frames.STOP_SWITCH:
            self._cut = True
        self._switches = switches
        if self._cut or frames.since(now, self._heard) > DEAD_MAN_MS:
            self._twist = STILL
        if switches:  # the bumper and the cliff sensor face forward, so the robot may back away from them
            return max(-BACK_OFF_SPEED, min(self._twist[0], 0)), 0, 0
        return self._twist

    def _drive(self, stamp: int, twist: tuple[int, int, int], now: int) -> None:
        if twist == STILL:
            self._cut = False  # after a switch, nothing moves until the Pi has itself asked for a stop
        elif not 0 <= frames.since(now, stamp) <= STALE_MS:
            return
        self._heard = now  # first, since the control timer may run between any two lines
        self._twist = twist
        self.driven = True
