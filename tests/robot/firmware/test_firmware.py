"""The unchanged firmware under MicroPython. Its tick counters wrap three seconds into each test."""

import asyncio
import itertools
import math

import pytest
from msgspec.structs import replace

from tests.support.boards import skipping_time
from tolman.geometry import Pose
from tolman.setup.trace import hold, listen
from tolman.signals import STILL, Twist
from tolman_sim import World
from tolman_sim.hil.motor import Motor
from tolman_sim.testbed.boards import ROOM, connected, now, real_firmware, reference_robot, time_until

AHEAD = Twist(0.2)
OPEN_BEHIND = World(walls=[wall for wall in ROOM.segments.tolist() if max(wall[0], wall[2]) > 0])
BACK = 4


def pico(folder, robot=None, **options):
    return connected(folder, robot, board=real_firmware(), **options)


@skipping_time
async def test_ranges_and_their_ages_are_right_across_the_tick_wrap(tmp_path):
    async with pico(tmp_path) as stand:
        trace = await hold(stand.base, STILL, 5)
        for sonar in range(8):
            assert trace.ranges(sonar) == pytest.approx(
                [stand.body.ping(sonar)] * len(trace.ranges(sonar)), abs=0.002
            )
            times = [echo.t for echo in trace.echoes if echo.sonar == sonar]
            assert len(times) >= 22
            assert all(0.18 < b - a < 0.25 for a, b in itertools.pairwise(times))


@pytest.mark.parametrize("silence_us", [38_000, 190_000])
@skipping_time
async def test_no_echo_too_close_and_dead_are_told_apart(tmp_path, silence_us):
    async with pico(tmp_path, world=OPEN_BEHIND) as stand:
        stand.circuit.sensors[BACK].silence_us = silence_us
        stand.body.simulation.drop(0.21, 0, 0.05)
        stand.body.ring.dead.add(2)
        trace = await listen(stand.base, 4)
        assert set(trace.ranges(BACK)) == {math.inf}
        assert set(trace.ranges(0)) == {-math.inf}
        assert all(map(math.isnan, trace.ranges(2)))


@pytest.mark.parametrize(("speed", "shortest", "longest"), [(0, 190, 225), (-0.15, 120, 155)])
@skipping_time
async def test_fault_9_neighbours_keep_the_guard_time_and_the_leading_sonar_fires_more_often_with_jitter(
    tmp_path, speed, shortest, longest
):
    async with pico(tmp_path) as stand:
        await hold(stand.base, Twist(speed), 5)
        bearings, pings = stand.robot.sonar.bearings_deg, list(stand.circuit.pings)
    for (first, a), (second, b) in itertools.combinations(pings, 2):
        if abs((bearings[a] - bearings[b] + 180) % 360 - 180) < 90:
            assert second - first >= 60_000
    back = [moment // 1000 for moment, sonar in pings if sonar == BACK]
    periods = [b - a for a, b in itertools.pairwise(back)]
    assert len(periods) > 20
    assert max(periods[-20:]) - min(periods[-20:]) >= 10
    assert shortest < sum(periods[-20:]) / 20 < longest


@skipping_time
async def test_fault_10_a_held_echo_pin_is_a_fault_and_disturbs_nothing_else(tmp_path):
    async with pico(tmp_path, pose=Pose(-1.2)) as stand:
        for level in (1, 0):
            stand.circuit.sensors[2].held = level
            await asyncio.sleep(0.5)
            trace = await hold(stand.base, AHEAD, 4)
            assert len(trace.ranges(2)) > 10
            assert all(map(math.isnan, trace.ranges(2)))
            assert all(len(trace.ranges(other)) >= 17 and trace.typical(other) > 0 for other in (0, 1, 3, 6))
            await stand.hold(AHEAD, 0.1)
            assert stand.powered
            assert await time_until(lambda: not stand.powered) <= 0.15
        stand.circuit.sensors[2].held = None
        await time_until(lambda: stand.sense().sonar[2] > 0)


@pytest.mark.parametrize("power_pin", [5, None])
@skipping_time
async def test_fault_10_a_latched_clone_is_cleared_by_cycling_its_power(tmp_path, power_pin):
    async with pico(tmp_path, reference_robot(sonar_power=power_pin), world=OPEN_BEHIND) as stand:
        stand.circuit.sensors[BACK].latches = True
        await time_until(lambda: math.isnan(stand.sense().sonar[BACK]))
        stand.body.simulation.change_world(ROOM)
        ranges = (await hold(stand.base, STILL, 4)).ranges(BACK)
        assert all(math.isnan(each) or each == pytest.approx(1.35, abs=0.01) for each in ranges)
        assert math.isnan(ranges[-1]) == (power_pin is None)


@pytest.mark.parametrize("stalled", [False, True])
@skipping_time
async def test_the_wheels_stop_within_a_quarter_second_even_at_the_wrap_or_in_a_stalled_write(
    tmp_path, stalled
):
    async with pico(tmp_path) as stand:
        await stand.hold(AHEAD, 2.9 - stand.body.simulation.t)
        stand.base.drive(AHEAD)
        last = now()
        await asyncio.sleep(0.02)
        if stalled:
            stand.pico.block_usb(3)
        await time_until(lambda: not stand.powered)
        assert 0.2 < now() - last <= 0.25
        await asyncio.sleep(2)
        assert bool(stand.base.fault) == stalled
        await time_until(lambda: not stand.base.fault)
        assert (stand.pico.restarts, stand.powered) == (0, False)


@skipping_time
async def test_speed_is_linear_in_the_command_both_ways(tmp_path):
    async with pico(tmp_path) as stand:
        stand.circuit.lifted, stand.circuit.motors = True, (Motor(friction=0.1), Motor(friction=0.1))
        for command, speed in [(0.15, 0.1), (0.33, 0.3), (0.51, 0.5), (-0.15, -0.1), (-0.51, -0.5)]:
            await stand.hold(Twist(command), 0.1)
            assert stand.circuit.wheel_speeds == pytest.approx((speed, speed), abs=0.001)


@pytest.mark.parametrize(
    ("stop", "metres"),
    [
        (lambda stand: stand.base.drive(STILL), 0.045),
        (lambda stand: stand.circuit.broken_wires.add("bumper"), 0.045),
        (lambda stand: stand.pico.throw("MemoryError"), 0.045),
        (lambda stand: stand.pico.restart(), 0.095),
    ],
    ids=["command", "switch", "exception", "reset"],
)
@skipping_time
async def test_every_stop_brakes_but_a_chip_in_reset_lets_the_wheels_coast(tmp_path, stop, metres):
    async with pico(tmp_path) as stand:
        await stand.hold(Twist(0.3), 0.6)
        before = stand.body.distance
        stop(stand)
        await asyncio.sleep(0.7)
        assert stand.body.distance - before == pytest.approx(metres, abs=0.008)


@pytest.mark.parametrize("exception", ["KeyboardInterrupt", "MemoryError"])
@skipping_time
async def test_fault_16_an_exception_leaves_the_wheels_off_and_the_watchdog_brings_the_board_back(
    tmp_path, exception
):
    async with pico(tmp_path) as stand:
        await stand.hold(AHEAD, 0.5)
        assert stand.powered
        stand.pico.throw(exception)
        await asyncio.sleep(0.01)
        assert (stand.pico.state, stand.powered) == ("repl", False)
        await time_until(lambda: stand.base.fault)
        await time_until(lambda: not stand.base.fault)
        assert (stand.pico.restarts, stand.powered) == (1, False)


@skipping_time
async def test_the_watchdog_restarts_a_hung_loop(tmp_path):
    async with pico(tmp_path) as stand:
        await stand.hold(AHEAD, 0.3)
        stand.pico.stall(60)
        assert await time_until(lambda: stand.pico.restarts) < 0.8


@pytest.mark.parametrize("switch", ["bumper", "cliff", "stop_switch"])
@skipping_time
async def test_a_broken_wire_reads_as_pressed_and_cuts_the_wheels(tmp_path, switch):
    async with pico(tmp_path, reference_robot(cliff=21)) as stand:
        await stand.hold(AHEAD, 0.3)
        stand.circuit.broken_wires.add(switch)
        await asyncio.sleep(0.01)
        assert not stand.powered
        for twist in (Twist(-0.3), STILL, AHEAD, Twist(wz=1.0)):
            await stand.hold(twist, 0.2)
            assert not stand.powered
        assert getattr(stand.sense(), switch)
        await stand.hold(Twist(-0.3), 0.2)
        assert stand.circuit.wheel_speeds == pytest.approx(
            [0 if switch == "stop_switch" else -0.15] * 2, abs=0.001
        )


@skipping_time
async def test_a_brief_press_is_reported_and_letting_go_starts_nothing(tmp_path):
    async with pico(tmp_path) as stand:
        await stand.hold(AHEAD, 0.3)
        stand.twins.stop_switch = True
        await asyncio.sleep(0.012)
        stand.twins.stop_switch = False
        await stand.hold(AHEAD, 0.5)
        assert not stand.powered
        assert [stand.sense().stop_switch, stand.sense().stop_switch] == [True, False]
        await stand.hold(STILL, 0.1)
        await stand.hold(AHEAD, 0.1)
        assert stand.powered


@skipping_time
async def test_a_wheel_below_the_slowest_speed_stays_off_and_a_saturated_curve_keeps_its_shape(tmp_path):
    async with pico(tmp_path) as stand:
        stand.circuit.lifted = True
        for twist, speeds in [
            (Twist(0.05), (0, 0)),
            (Twist(0.06), (0.06, 0.06)),
            (Twist(0.1, wz=0.5), (0, 0.165)),
            (Twist(0.9, wz=0.3 / 0.13), (0.3, 0.6)),
            (Twist(math.nan), (0, 0)),
        ]:
            await stand.hold(twist, 0.1)
            assert stand.circuit.wheel_speeds == pytest.approx(speeds, abs=0.001)


@skipping_time
async def test_encoders_hold_unequal_motors_to_their_speed_and_report_it(tmp_path):
    async with pico(tmp_path, reference_robot(encoders=(14, 15)), pose=Pose(-1.2)) as stand:
        stand.circuit.motors = (Motor(1.2, 0.1), Motor(0.8, 0.2))
        await stand.hold(AHEAD, 2)
        for twist in (AHEAD, Twist(-0.1, wz=1.5)):
            await stand.hold(twist, 1.5)
            stand.sense()
            before = stand.body.wheel_travel
            await stand.hold(twist, 2)
            left, right = ((b - a) / 2 for a, b in zip(before, stand.body.wheel_travel, strict=True))
            assert ((left + right) / 2, (right - left) / 0.26) == pytest.approx(
                (twist.vx, twist.wz), abs=0.02
            )
            odometry = stand.sense().odometry
            assert (odometry.vx, odometry.wz) == pytest.approx((twist.vx, twist.wz), abs=0.02)
        stand.circuit.broken_wires.add("encoders")
        await stand.hold(Twist(0.1), 3)
        assert 0.3 < 1 - min(stand.circuit.duties.values()) < 0.55


@skipping_time
async def test_the_battery_is_read_through_its_divider(tmp_path):
    robot = reference_robot()
    async with pico(tmp_path, replace(robot, battery=replace(robot.battery, divider=6.0))) as stand:
        stand.twins.battery = 6.5
        await asyncio.sleep(6)
        assert stand.sense().battery == pytest.approx(6.5, abs=0.03)
