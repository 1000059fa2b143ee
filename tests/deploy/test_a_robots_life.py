"""From a fresh Pi to uninstalling, with the real firmware behind the serial port."""

import asyncio
import math
import zipfile

import pytest

from tests.support.lab import open_lab
from tests.support.scratch_pi import CMDLINE
from tolman.link.pairing import load_pairing
from tolman.setup.reference import BEARINGS_DEG, reference_toml
from tolman_sim.testbed.boards import real_firmware
from tolman_sim.testbed.room import DESK
from tolman_sim.testbed.waiting import until

REFERENCE_BUILD = reference_toml("rover", BEARINGS_DEG, "pixy2", "/dev/tolman-board").replace(
    "[battery]", "[battery]\nshutdown_after = 1"
)
NEW_FIRMWARE = "# the second version"
MAIN_PID = "systemctl show -P MainPID tolman"


@pytest.mark.long
async def test_a_robots_life(tmp_path):
    async with open_lab(tmp_path, REFERENCE_BUILD, real_firmware(flashed=False)) as lab:
        await a_dry_run_changes_nothing(lab)
        await the_first_deploy_gives_a_paired_robot_standing_still(lab)
        await a_second_run_is_harmless(lab)
        end = await a_robot_being_taught_is_left_alone(lab)
        await an_upgrade_brings_its_firmware(lab)
        await the_upgraded_robot_has_kept_its_place(lab)
        await the_upgraded_robot_repeats_its_route(lab, end)
        await a_rollback_brings_back_the_old_firmware(lab)
        await the_doctor_borrows_the_ports(lab)
        await a_first_drive_hands_its_report_to_the_laptop(lab)
        await a_backup_fills_a_blank_robot(lab)
        await an_empty_battery_shuts_the_pi_down_and_the_log_says_so_afterwards(lab)


async def a_dry_run_changes_nothing(lab):
    printed = await lab.tolman(*lab.deploy, "--dry-run")
    assert "keep the system's numpy" in printed and "free the UART" in printed
    assert await lab.shell("ls /opt /var/lib /tmp | grep -c tolman; getent passwd tolman", check=False) == "0"
    assert lab.pi.path("/boot/firmware/cmdline.txt").read_text() == CMDLINE


async def the_first_deploy_gives_a_paired_robot_standing_still(lab):
    printed = await lab.tolman(*lab.deploy)
    assert "Wi-Fi power saving" in printed and "Freed the UART" in printed
    assert "serial0" not in lab.pi.path("/boot/firmware/cmdline.txt").read_text()
    await lab.settled()
    async with lab.robot() as robot:
        assert (await robot.status()).mode == "idle"
    assert lab.body.distance == 0

    pid = await lab.shell(MAIN_PID)
    assert await lab.shell(f"stat -c %U /proc/{pid}") == "tolman"
    assert "/usr/lib/python3/dist-packages/numpy/" in await lab.shell(f"sudo cat /proc/{pid}/maps")
    assert await lab.shell("stat -c '%U %a' /var/lib/tolman/pairing.toml") == "tolman 600"
    password = load_pairing(lab.pi.path("/var/lib/tolman/pairing.toml")).password
    assert password not in printed + await lab.shell("sudo journalctl")  # where sudo logs each command line
    assert await lab.shell("ls /tmp | grep -c tolman-upload", check=False) == "0"
    units = "tolman.service tolman-recovery.service tolman-shutdown.path tolman-shutdown.service"
    assert await lab.shell(f"sudo systemd-analyze verify --recursive-errors=no {units} 2>&1") == ""


async def a_second_run_is_harmless(lab):
    pid = await lab.shell(MAIN_PID)
    printed = await lab.tolman("deploy", lab.pi.login)
    assert "already running" in printed and "UART" not in printed
    assert await lab.shell(MAIN_PID) == pid


async def a_robot_being_taught_is_left_alone(lab):
    lab.edit("firmware/wheels.py", NEW_FIRMWARE)
    async with lab.robot() as robot:
        await robot.teach("hall")
        await robot.mark("desk")
        await lab.drive(robot, 1.0)
        assert "not parked (teaching" in await lab.tolman("deploy", lab.pi.login, status=1)
        await robot.mark("door")
        await robot.stop()
    return lab.body.pose


async def an_upgrade_brings_its_firmware(lab):
    assert not has_new_firmware(lab)
    await lab.tolman("deploy", lab.pi.login)
    assert lab.release.startswith("2-") and has_new_firmware(lab)


async def the_upgraded_robot_has_kept_its_place(lab):
    async with lab.robot() as robot:
        await robot.go("desk")
    assert math.dist(lab.body.pose[:2], DESK[:2]) < 0.25


async def the_upgraded_robot_repeats_its_route(lab, end):
    lab.body.carry_to(DESK)
    async with lab.robot() as robot:
        await robot.locate("desk")
        await robot.go("door")
    assert math.dist(lab.body.pose[:2], end[:2]) < 0.25 and not lab.body.contacts


async def a_rollback_brings_back_the_old_firmware(lab):
    await lab.tolman("rollback", lab.pi.login)
    assert lab.release.startswith("1-") and not has_new_firmware(lab)
    assert "rover is ready, with 1 route" in await lab.tolman("logs", lab.pi.login)


async def the_doctor_borrows_the_ports(lab):
    pid = await lab.shell(MAIN_PID)
    printed = await lab.tolman("doctor", "--on", lab.pi.login, "--quick")
    assert "sonar" in printed.lower()
    await lab.settled()
    assert await lab.shell(MAIN_PID) != pid


async def a_first_drive_hands_its_report_to_the_laptop(lab):
    async with lab.at_terminal("first-drive", "--on", lab.pi.login) as terminal:
        await terminal.shows("[yes/no]")
        terminal.type("no\n")
        await terminal.shows("to the folder first-drive-1")
    report = zipfile.ZipFile(lab.folder / "first-drive-1/first-drive-1.zip").read("report.json")
    assert b"nothing was measured" in report
    await lab.settled()


async def a_backup_fills_a_blank_robot(lab):
    assert "1 route, 2 places" in await lab.tolman("backup", "rover.zip", "--on", lab.pi.login)
    await lab.shell("sudo systemctl stop tolman && sudo find /var/lib/tolman -name 'tolman.db*' -delete")
    await lab.shell("sudo systemctl start tolman")
    assert await lab.routes() == []
    await lab.tolman("restore", "rover.zip", "--on", lab.pi.login)
    assert await lab.routes() == ["hall"]
    await lab.settled()


async def an_empty_battery_shuts_the_pi_down_and_the_log_says_so_afterwards(lab):
    lab.twins.battery = 5.3
    await until(lambda: not lab.pi.is_on, 90)
    lab.pi.cut_power()
    lab.twins.battery = 8.4
    await asyncio.to_thread(lab.pi.boot)
    log = await lab.tolman("logs", lab.pi.login)
    assert "the Pi shuts down" in log and "Stopped tolman.service" in log.partition("Power off")[2]
    assert await lab.shell("systemctl is-active tolman-shutdown.path") == "active"


def has_new_firmware(lab):
    [wheels] = lab.twins.player.flash.rglob("wheels.py")
    return NEW_FIRMWARE in wheels.read_text()
