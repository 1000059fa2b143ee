"""The pages on leaving it running, the client and testing, against the product."""

import asyncio
import json
import re
from typing import get_args

import aiomqtt
import pytest

from tests.support.manual import blocks, commands, page
from tests.support.runtime import tolman
from tolman.client import RemoteRobot, events
from tolman.config.load import parse_robot
from tolman.link.errands import Entry, Outcome
from tolman.link.failures import Cause
from tolman.link.pairing import Address
from tolman_sim.testbed.programs import need
from tolman_sim.testbed.room import ROBOT_TOML


def example(name, number):
    exec(blocks(name, "python")[number], names := {})
    return names


def test_the_references_are_whole():
    def named(name):
        return set(re.findall(r"`(\w+)", page(name)))

    verbs = {name for name in dir(RemoteRobot) if name[0] != "_"} - {"hear"}
    assert verbs | {*get_args(Cause), *(kind.__name__ for kind in get_args(events.Event))} <= named(
        "client.md"
    )
    assert {*Entry.__struct_fields__, *get_args(Outcome)} <= named("unattended.md")
    for name in ("unattended.md", "alerts.md"):
        assert [parse_robot(ROBOT_TOML + table) for table in blocks(name, "toml")]


def test_the_example_of_a_test(tolman_lab):
    example("testing.md", 0)["test_a_shut_door_only_delays_the_delivery"](tolman_lab)


def test_the_example_of_events_through_the_real_firmware(tolman_lab):
    need("micropython")
    lab = tolman_lab(rig="cheap", hil=True)
    assert lab.run(example("client.md", 1)["deliver"](lab.robot)) == "arrived"


def test_the_commands(tolman_lab, monkeypatch, capsys):
    lab = tolman_lab(settings={"hours": {"zone": "Europe/Berlin"}}, real_time=True)
    monkeypatch.setenv("TOLMAN_BROKER", lab.broker.url)
    lab.run(lab.robot.estop())
    for arguments in [
        *commands(blocks("unattended.md", "sh")[0]),
        ["queue", "clear"],
        ["schedule", "remove", "coffee"],
    ]:
        assert lab.run(tolman(*arguments, "--robot", "differential")) == 0, arguments
    said = capsys.readouterr().out
    assert "09:30 in Europe/Berlin" in said and "kitchen (confirm, 600 s), desk" in said
    assert "kitchen (confirm), desk" in said
    assert lab.run(tolman("history", "--json", "--robot", "differential")) == 0
    assert [entry["outcome"] for entry in json.loads(capsys.readouterr().out)] == ["cancelled"]


@pytest.mark.parametrize("asked", [False, True])
def test_home_assistant_hears_of_it_only_if_asked(tolman_lab, asked):
    lab = tolman_lab(settings={"home_assistant": {"discovery": asked}})

    async def heard():
        async with aiomqtt.Client("127.0.0.1", Address.parse(lab.broker.url).port) as client:
            await client.subscribe("homeassistant/#")
            await asyncio.sleep(2)
            return [json.loads((await anext(client.messages)).payload) for _ in range(len(client.messages))]

    places = [config["components"]["go"]["options"] for config in lab.run(heard())]
    assert places == [["desk", "dock", "kitchen"]] * asked
