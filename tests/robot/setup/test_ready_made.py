"""`tolman init --base`, `doctor` and `first-drive`, against the twins."""

import json
import re
import zipfile

import pytest
from msgspec.structs import replace

from tests.support.boards import skipping_time
from tolman.cli.main import main
from tolman.config.broker import Broker
from tolman.config.load import load_robot, parse_robot
from tolman.config.sensors import as_a_ring
from tolman.errors import InputError, JobError
from tolman.geometry import Pose
from tolman.mapping.survey import ONE_WAY
from tolman.setup.blind_zones import about_the_way_back
from tolman.setup.doctor import BOARD_PARTS, examine
from tolman.setup.first_drive import first_drive
from tolman.setup.flashing import flash_board
from tolman.setup.report import Report
from tolman_sim import World
from tolman_sim.rigs import RIGS
from tolman_sim.scenes.scene import load_rig
from tolman_sim.testbed.bases import BASES, TOF_RING, powered
from tolman_sim.testbed.owner import SimulatedOwner
from tolman_sim.twins.pioneer import PioneerTwin
from tolman_sim.world import outline

HALL = World(walls=outline([(-1.6, -3.0), (1.4, -3.0), (1.4, 2.2), (-1.6, 2.2)]))
every_base = pytest.mark.parametrize("base", ["pioneer", "create2", "ros2"])


async def doctor(stand, robot=None, owner=None):
    owner = owner or SimulatedOwner(stand.body, stand.twins)
    await examine(robot or stand.robot, stand.folder, BOARD_PARTS, report := Report(owner), owner)
    return report.problems, "\n".join(owner.heard)


@every_base
def test_init_writes_a_base_that_loads(base, tmp_path, capsys):
    port = "ws://turtle:9090" if base == "ros2" else '/dev/a "b"'
    assert main(["init", str(tmp_path / "robot.toml"), "--base", base, "--port", port, "--camera", "pi"]) == 0
    robot = load_robot(tmp_path / "robot.toml")
    assert (robot.board.driver, robot.board.port, robot.camera.driver) == (base, port, "pi")
    assert "dead-man" in capsys.readouterr().out
    assert (tmp_path / "tolman_dead_man.py").exists() == (base == "ros2")


@every_base
@skipping_time
async def test_doctor_passes_a_sound_base_and_times_its_dead_man(base, tmp_path):
    async with powered(tmp_path, BASES[base], world=HALL) as stand:
        problems, said = await doctor(stand)
    assert not problems
    assert 0.17 < float(re.search(r"the dead-man acts (\S+) s", said)[1]) < 0.28
    assert ("keeps running without the Pi's power" in said) == (base != "ros2")
    assert "firmware" not in said


@skipping_time
async def test_doctor_finds_a_watchdog_that_is_slower_than_it_claims(tmp_path):
    class Boastful(PioneerTwin):
        def _configuration(self):
            return super()._configuration().replace((600).to_bytes(2, "little"), (250).to_bytes(2, "little"))

    async with powered(
        tmp_path, BASES["pioneer"], world=HALL, twin=Boastful, pico=False, watchdog=0.6
    ) as stand:
        [problem], _ = await doctor(stand)
        assert "the guard allows for 0.25 s; set `dead_man = 0.6" in problem
        allowed = replace(stand.robot, board=replace(stand.robot.board, dead_man=0.65))
        assert (await doctor(stand, allowed))[0] == []


@pytest.mark.parametrize(("pico", "said"), [(True, "already has this firmware"), (False, "nothing to flash")])
@skipping_time
async def test_flash_leaves_a_pioneer_alone(pico, said, tmp_path):
    async with powered(tmp_path, BASES["pioneer"], twin=PioneerTwin, pico=pico) as stand:
        assert said in await flash_board(stand.robot)


@skipping_time
async def test_doctor_finds_a_turned_lidar_and_a_pico_that_lives_on_usb_power(tmp_path):
    class Owner(SimulatedOwner):
        async def ask(self, question, choices=()):
            answer = await super().ask(question, choices)
            if "USB cable" in question:
                self.twins.player.line.restart()
            return answer

    async with powered(tmp_path, BASES["create2"], world=HALL) as stand:
        robot = replace(stand.robot, mounts=(replace(stand.robot.mounts[0], heading_deg=90),))
        (lidar, pico), _ = await doctor(stand, robot, Owner(stand.body, stand.twins))
    assert "is seen at 90°" in lidar
    assert "feed its VSYS from the base" in pico


@skipping_time
async def test_a_first_drive_finds_a_pioneers_faults_and_saves_them_as_a_rig(tmp_path):
    truth = {
        "range_noise": 0.02,
        "dropouts": 0.08,
        "floor_echoes": 0.04,
        "floor_range": 0.55,
        "wheel_mismatch": 0.03,
    }
    rig = RIGS["pioneer"].with_parts(**truth, max_incidence_deg=25.0, crosstalk=0.1)
    async with powered(tmp_path, rig, world=HALL) as stand:
        robot = replace(stand.robot, broker=Broker(url="mqtt://rover:secret@127.0.0.1"))
        await first_drive(robot, tmp_path, SimulatedOwner(stand.body, stand.twins, Pose(0.1, 0, 0.05)))
        assert not stand.body.contacts
    found = load_rig(str(tmp_path / "rig-1.toml")).hardware
    assert {key: getattr(found, key) for key in truth} == pytest.approx(truth, rel=0.35)
    assert found.max_incidence_deg == pytest.approx(25, abs=4)
    assert 0.03 < found.crosstalk < 0.2
    report = (tmp_path / "first-drive-1.zip").read_bytes()
    assert b"secret" not in report
    assert str(tmp_path).encode() not in report


@skipping_time
async def test_a_first_drive_that_fails_still_leaves_a_report(tmp_path):
    async with powered(tmp_path, BASES["pioneer"], world=HALL, pose=Pose(0.9)) as stand:
        with pytest.raises(JobError, match=r"make more room.*first-drive-1\.zip"):
            await first_drive(stand.robot, tmp_path, SimulatedOwner(stand.body, stand.twins))
    assert (
        "make more room"
        in json.loads(zipfile.ZipFile(tmp_path / "first-drive-1.zip").read("report.json"))["failure"]
    )
    assert not (tmp_path / "rig-1.toml").exists()


def test_only_an_uneven_ring_is_warned_of_the_way_back():
    def caution(*bearings):
        tof = replace(TOF_RING, bearings_deg=bearings)
        return about_the_way_back(replace(BASES["create2-tof"].robot, mounts=(tof,), sonar=as_a_ring((tof,))))

    assert caution(0, 30, 60, -60, -30) == ONE_WAY
    assert "only 4 of its 8" in caution(0, 30, 60, 90, 180, -90, -60, -30)
    assert [about_the_way_back(rig.robot) for rig in BASES.values()] == [None] * len(BASES)


@pytest.mark.parametrize(
    ("table", "remedy"), [("[driving]", "move the keys below it"), ("[[sensors]]", "add to it there")]
)
def test_a_table_from_the_manual_that_the_file_already_has_is_explained(table, remedy, tmp_path):
    path = tmp_path / "robot.toml"
    assert main(["init", str(path), "--base", "pioneer"]) == 0
    with pytest.raises(InputError, match=remedy):
        parse_robot(f"{path.read_text()}\n{table}\n")
