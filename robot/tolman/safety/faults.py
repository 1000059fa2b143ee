"""The limits that the robot's own parts set: its wheels, its switches and its sonars."""

from collections.abc import Iterator

from tolman.control.wish import SpeedLimit
from tolman.perception.local_map import LocalMap
from tolman.plane import dot, unit
from tolman.safety.tuning import TUNING
from tolman.signals import STILL, Twist

BAD_COMMAND = SpeedLimit("bad command", 0.0, "The command is not a finite number.", turn=0.0)
STALL = SpeedLimit("stall", 0.0, "The wheels are stalled or slipping.", turn=0.0)
NO_SONAR = SpeedLimit("no sonar", 0.0, "No sonar is working.", turn=0.0)
OVERRIDE = SpeedLimit("override", TUNING.creep, "The override allows only a creep.")
HALF_BLIND = SpeedLimit("half blind", TUNING.half_blind, "The sonars watch that way only poorly.")


def fault_limits(local_map: LocalMap, twist: Twist, override: bool) -> Iterator[SpeedLimit]:
    sonar, felt = local_map.sonar, local_map.felt
    velocity = complex(twist.vx, twist.vy)
    direction = unit(velocity)
    if local_map.stall.resting and twist != STILL and not override:
        yield STALL
    if felt.switch:  # the only safe way is slowly back the way that the robot came
        back = dot(direction * local_map.motion.facing, felt.onward) < -0.7
        speed = TUNING.creep if back and abs(velocity) >= TUNING.standstill else 0.0
        yield SpeedLimit("bumper or drop", speed, felt.switch, turn=0.0)
    if override:
        yield OVERRIDE
    elif twist != STILL and not sonar.working:
        yield NO_SONAR  # the board is gone, so the wheels would not turn either
    elif velocity and (fault := sonar.fault(direction)):
        yield SpeedLimit("failed sonar", 0.0, fault)
    elif velocity and sonar.half_blind(direction):
        yield HALF_BLIND
