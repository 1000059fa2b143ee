"""The real runtime, store and broker, on a fast clock."""

import json

import pytest

from tolman.changes import PlaceKept
from tolman.cli.main import main
from tolman.client import Failed, Refused, Visit
from tolman.orders import Errand, Go
from tolman.store.database import Store


def told(lab):
    return [(entry.goal, entry.outcome) for entry in lab.run(lab.robot.history())]


def test_an_errand_that_was_blocked_is_in_the_history_as_it_happened(tolman_lab, capsys):
    lab = tolman_lab()
    lab.shut_door()
    lab.after(25, lab.open_door)
    began = lab.clock.now()
    lab.run(lab.robot.visit("desk", "kitchen"))
    [entry] = lab.run(lab.robot.history())
    assert (entry.outcome, entry.stops, entry.clock_trusted) == ("arrived", ("desk", "kitchen"), True)
    assert entry.metres == pytest.approx(lab.body.distance, rel=0.2)
    assert abs((entry.began - began).total_seconds()) < 2 < 25 < (entry.ended - began).total_seconds()
    assert "blocked" in {trouble.kind for trouble in entry.troubles}
    assert [(leg.start, leg.end) for leg in entry.legs] == [("dock", "desk"), ("desk", "kitchen")]
    assert main(["history", "--json", "--data", str(lab.data)]) == 0
    assert [(each["goal"], each["outcome"]) for each in json.loads(capsys.readouterr().out)] == told(lab)


def test_a_restart_is_reported_and_only_resume_carries_on_with_what_was_left(tolman_lab, capsys):
    lab = tolman_lab()
    robot = lab.robot
    begun = lab.run(robot.order(Errand((Visit("desk"), Visit("kitchen", wait=30), Visit("desk")))))
    lab.run(robot.enqueue("dock"))
    lab.wait_until(lambda: robot.report.mode == "waiting")
    assert told(lab) == [("kitchen", "under_way")]
    lab.switch_off()
    assert main(["history", "--data", str(lab.data)]) == 0
    assert "kitchen: interrupted" in capsys.readouterr().out
    lab.switch_on()
    lab.restart()
    driven = lab.body.distance
    lab.run(robot.locate("kitchen"))
    lab.wait(5)
    assert lab.body.distance == driven
    assert told(lab) == [("kitchen", "interrupted")]
    assert "cut short" in robot.report.reason and robot.recent.resumable.id == begun.id
    assert robot.agenda.held == "the robot restarted"
    lab.run(robot.resume())
    lab.wait_until(lambda: len(robot.recent.entries) == 3)
    resumed, queued = robot.recent.entries[1:]
    assert (resumed.source, resumed.stops, resumed.outcome) == ("resume", ("kitchen", "desk"), "arrived")
    assert (queued.source, queued.goal, queued.outcome) == ("queue", "dock", "arrived")


def test_the_queue_waits_for_a_person_at_a_stop_and_after_an_emergency_stop(tolman_lab):
    lab = tolman_lab()
    robot = lab.robot
    first = lab.run(robot.enqueue(Visit("desk", confirm=True), Visit("dock", wait=3, confirm=True)))
    dropped, last = lab.run(robot.enqueue("kitchen")), lab.run(robot.enqueue("desk"))
    lab.run(robot.dequeue(dropped.id))
    lab.wait_until(lambda: robot.report.awaiting)
    lab.wait(10)
    assert (robot.report.mode, robot.report.goal, robot.report.awaiting) == ("waiting", "desk", True)
    lab.run(robot.resume())
    entry = lab.run(robot.finished(first))
    assert (entry.outcome, [trouble.kind for trouble in entry.troubles]) == ("arrived", ["unanswered"])
    lab.run(robot.finished(last))
    lab.run(robot.estop())
    assert "waits for `resume`" in lab.run(robot.enqueue("dock")).reason
    lab.run(robot.release())
    lab.wait(5)
    assert told(lab) == [("kitchen", "cancelled"), ("dock", "arrived"), ("desk", "arrived")]
    assert robot.recent.current is None
    lab.run(robot.resume())
    lab.wait_until(lambda: robot.report.mode == "going")


def test_each_failure_names_its_cause_and_the_events_tell_the_story(tolman_lab):
    lab = tolman_lab()
    robot, events = lab.robot, lab.robot.events()

    def cause(work):
        with pytest.raises((Refused, Failed)) as raised:
            lab.run(work)
        return type(raised.value), raised.value.cause

    assert cause(robot.go("attic")) == cause(robot.enqueue("attic")) == (Refused, "unknown_goal")
    assert cause(robot.enqueue("desk", laps=0)) == (Refused, "invalid")
    first, second = lab.run(robot.order(Go("desk"))), lab.run(robot.order(Go("kitchen")))
    assert cause(robot.outcome(first)) == (Failed, "replaced")
    lab.run(robot.estop())
    assert cause(robot.outcome(second)) == (Failed, "estopped")
    assert cause(robot.go("desk")) == (Refused, "estopped")
    lab.switch_off()
    lab.wait(1)
    assert cause(robot.go("desk")) == (Failed, "unreachable")
    lab.switch_on()
    lab.wait(1)

    async def story():
        names = []
        async for event in events:
            names.append(type(event).__name__)
            if names[-1] == "Restarted":
                break
        return [name for name in names if name not in ("Alert", "ModeChanged")], names

    errands, everything = lab.run(story())
    assert errands[:4] == ["ErrandBegan", "ErrandEnded", "ErrandBegan", "Offline"]
    assert everything.count("ModeChanged") == 2 and "Online" in errands


def test_a_runtime_that_is_ended_in_mid_drive_stops_at_once_and_resumes_from_there(tolman_lab):
    lab = tolman_lab()
    lab.run(lab.robot.order(Go("desk")))
    lab.wait_until(lambda: lab.body.distance > 0.7)
    driven = lab.body.distance
    lab.restart()
    lab.wait(2)
    assert lab.body.distance - driven < 0.1
    assert lab.robot.report.reason == "a restart cut short the errand to 'desk'; `resume` carries on"
    lab.run(lab.robot.resume())
    lab.wait_until(lambda: lab.robot.report.mode == "arrived", 60)
    cut, resumed = lab.run(lab.robot.history())
    assert (cut.outcome, cut.troubles, resumed.outcome) == ("interrupted", (), "arrived")

    lab.run(lab.robot.order(Go("dock")))
    lab.switch_off()
    with Store(lab.data) as store:
        store.write([PlaceKept(None)])  # as a power cut leaves it
    lab.switch_on()
    assert "tell it where it is, and then `resume`" in lab.robot.report.reason
