"""A robot that is left alone: a week of schedules, what it records while parked, and a full history."""

import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

from bench.rows import Figure, Result, Row, mean, total, worst
from tolman.store import history
from tolman.store.database import Store
from tolman_sim.lab import Lab
from tolman_sim.rigs import RigName
from tolman_sim.worlds.docks import DockKind

BERLIN = ZoneInfo("Europe/Berlin")
FIRST_DAYS = (datetime(2027, 3, 25, tzinfo=BERLIN), datetime(2027, 10, 28, tzinfo=BERLIN))  # before a change
RUNS = {(2, 30): ("desk",), (9, 30): ("kitchen", "desk"), (15, 0): ("kitchen",)}
SETTINGS = {"hours": {"zone": "Europe/Berlin"}, "driving": {"home_after": 10}}
LEAD = timedelta(seconds=15)
LONGEST_RUN = 1200  # seconds, which allow for all three tries at going home
DAY = 86_400


def comes_back_and_charges(lab: Lab) -> bool:
    """By the simulator's truth, since the host may be off."""
    body = lab.body
    assert body.battery is not None
    try:
        lab.wait_until(lambda: not body.charging, 60)
        lab.wait_until(lambda: body.x > 2, 300)
        for _ in range(LONGEST_RUN // 10):
            level, driven = body.battery.level, body.distance
            lab.wait(10)
            if body.charging and body.distance == driven and body.battery.level > level:
                return True
    except TimeoutError:
        pass
    return False


def week(rig: RigName, dock: DockKind, seed: int) -> Result:
    """The time of day and the battery jump over each stretch in which the robot would stand still.

    The week ends at a run that leaves the robot off its dock, and every later run counts as missing.
    """
    random, first = Random(seed), FIRST_DAYS[seed % 2]
    restarts, due = random.sample(range(7 * len(RUNS)), 2), []
    for day in range(7):
        for hour, minute in RUNS:
            moment = (first + timedelta(days=day)).replace(hour=hour, minute=minute).astimezone(UTC)
            skipped = moment.astimezone(BERLIN).hour != hour
            due.append((moment - timedelta(minutes=minute * skipped), hour < 6))
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder), rig=rig, dock=dock, settings=SETTINGS, now=first, seed=seed) as lab,
    ):
        lab.add_person([(2.9, 0.4), (2.9, 2.7)], random.uniform(0.5, 0.9))
        lab.add_person([(4.1, 0.5), (4.3, 2.0), (5.9, 2.2)], random.uniform(0.5, 0.9))
        for (hour, minute), stops in RUNS.items():
            lab.run(lab.robot.schedule(f"at {hour}", f"{minute} {hour} * * *", *stops))
        charged, battery = 0, lab.body.battery
        assert battery is not None
        for number, (moment, night) in enumerate(due):
            if number in restarts:
                lab.restart()
            if night:
                lab.stop_host()
            battery.run((moment - LEAD - lab.clock.now()).total_seconds(), charging=bool(lab.body.charging))
            lab.clock.set(moment - LEAD)
            charged += comes_back_and_charges(lab)
            if night:
                lab.start_host()
            if not lab.body.charging:  # it would stand there until its battery was flat
                break
        history = lab.run(lab.robot.history())
        runs = [entry for entry in history if entry.schedule]
        on_time = [any(0 <= (run.began - moment).total_seconds() <= 1 for run in runs) for moment, _ in due]
        return {
            "due": len(due),
            "wrong": on_time.count(False) + abs(len(runs) - len(due)),
            "failed": sum(run.outcome != "arrived" for run in runs),
            "uncharged": len(due) - charged,
            "contacts": len(lab.body.contacts),
            "reasons": [f"{each.goal}: {each.sentence}" for each in history if each.outcome != "arrived"],
        }


def parked(seed: int) -> Result:
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), seed=seed) as lab:

        def recorded() -> int:
            return sum(path.stat().st_size for path in lab.data.glob("recordings/*"))

        lab.wait(90)
        before, began = recorded(), time.process_time()
        lab.wait(1800)
        resting, speed = recorded(), 1800 / (time.process_time() - began)
        lab.run(lab.robot.go("kitchen"))
        lab.wait(90)
        return {
            "day": (resting - before) * DAY / 1800 / 1e6,
            "errand": (recorded() - resting) / 1e6,
            "speed": speed,
        }


def full_history(seed: int) -> Result:
    """Filled to past its cap with copies of a real errand of two stops that was blocked once."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), seed=seed) as lab:
        lab.shut_door()
        lab.after(25, lab.open_door)
        lab.run(lab.robot.visit("desk", "kitchen"))
        lab.switch_off()
        with Store(lab.data) as store:
            store.write(history.page(store.query).entries * 100_000)
        size = (lab.data / "tolman.db").stat().st_size
        lab.switch_on()
        began = time.process_time()
        kept = len(lab.run(lab.robot.history()))
        return {"kept": kept, "megabytes": size / 1e6, "reading": time.process_time() - began}


_WEEK = [
    Figure("runs due", total("due")),
    Figure("not in the history once and on time", total("wrong"), at_most=0),
    Figure("did not arrive", total("failed"), at_most=0),
    Figure("not docked and charging afterwards", total("uncharged"), at_most=0),
    Figure("contacts", total("contacts"), at_most=0),
]
_PARKED = [
    Figure("MB a day", worst("day"), at_most=1),
    Figure("MB for an errand of 4.5 m", mean("errand")),
    Figure("simulated seconds for each of CPU", mean("speed")),
]
_HISTORY = [
    Figure("errands kept", mean("kept"), at_least=36_500),
    Figure("the store, MB", mean("megabytes")),
    Figure("reading it all over MQTT, CPU s", mean("reading")),
]
ROWS = [
    Row("week", partial(week, "differential", "bay-tail-first"), 2, _WEEK, batch=1),
    Row("week-cheap", partial(week, "cheap", "marker"), 2, _WEEK, batch=1),
    Row("parked", parked, 1, _PARKED),
    Row("full-history", full_history, 1, _HISTORY),
]
