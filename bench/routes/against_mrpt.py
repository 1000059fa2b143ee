"""The real logs, localized by `tolman localize` and by MRPT from the same rows, and scored alike."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from bench.cpu import TOLMAN, seconds_with_children
from bench.routes import mrpt
from bench.routes.real_logs import LOGS, recorded, wrong_rows
from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.fixed_point import METRE
from tolman.localization.logged import DriveLog
from tolman.localization.motion_model import NOMINAL_SPEED

Score = tuple[int, float]  # wrong rows, and CPU seconds

WITH_WHEELS = ("intel_lap", "mit_loop", "intel_rooms", "fr079_rooms")
_FIELD = mrpt.Settings(
    resolution=0.1,
    arc=0,
    swept=0,
    occupied_from=0.25,
    model="field",
    std_hit=0.25,
    z_random=0.1,
    power=0.25,
    every=0.5,
    std_xy=0.05,
    std_heading=2,
    first_particles=10_000,
    particles=3000,
    kld=False,
)
# By how the grid is drawn: its logs, and what `bench.routes.tune_mrpt` found best for them.
BEST = {
    "wheels": (WITH_WHEELS, _FIELD._replace(every=0.3, std_xy=0.02, std_heading=4, kld=True)),
    "no-wheels": (
        ("uci_lap",),
        _FIELD._replace(arc=0.5, occupied_from=0.05, power=0.1, every=0.3, std_xy=0.1, particles=6000),
    ),
    "surveyed": (WITH_WHEELS, _FIELD),
}


def by_tolman(name: str) -> Score:
    """The whole command: starting Python, reading both logs, teaching and localizing."""
    with tempfile.NamedTemporaryFile(suffix=".toml") as robot:
        described = recorded(name)[0]
        Path(robot.name).write_text(_toml(described))
        logs = ["--teach", LOGS / name / "teach.csv", LOGS / name / "repeat.csv"]
        began = seconds_with_children()
        printed = subprocess.run(
            [*TOLMAN, "localize", "--robot", robot.name, *logs], capture_output=True, text=True, check=True
        )
        seconds = seconds_with_children() - began
    answers = [line.split(",")[1] for line in printed.stdout.splitlines()[1:]]
    return wrong_rows(name, [int(answer) if answer else None for answer in answers]), seconds


def by_mrpt(name: str, settings: mrpt.Settings, surveyed: bool = False) -> Score:
    """The answer is the taught row nearest to its mean pose. A surveyed grid is drawn from true poses."""
    robot, *logs = recorded(name)
    teach, repeat = (_by_the_wheels(robot, log) for log in logs)
    if surveyed:
        teach = teach._replace(poses=np.loadtxt(LOGS / name / "teach_poses.csv", delimiter=",", skiprows=1))
    with tempfile.TemporaryDirectory() as folder:
        poses, seconds = mrpt.localize(robot, teach, repeat, settings, Path(folder))
    taught, found = _as_points(teach.poses), _as_points(poses)
    return wrong_rows(
        name, np.argmax(2 * found @ taught.T - (taught**2).sum(axis=1), axis=1).tolist()
    ), seconds


def _as_points(poses: Floats) -> Floats:
    """Turning about counts as much as two metres."""
    return np.column_stack([poses[:, :2], np.cos(poses[:, 2]), np.sin(poses[:, 2])])


def _by_the_wheels(robot: Robot, log: DriveLog) -> mrpt.Drive:
    """A log without wheels goes straight at a steady speed, as it does for Tolman."""
    seconds = np.diff(log.t, prepend=log.t[0])
    turns = seconds * (0 if log.w is None else log.w)
    headings = np.cumsum(turns)
    steps = (
        seconds * (NOMINAL_SPEED / METRE if log.v is None else log.v) * np.exp(1j * (headings - turns / 2))
    )
    points = np.cumsum(steps)
    ranges = np.where(log.sonar < robot.sonar.max_range, log.sonar + robot.body.radius, np.inf)
    return mrpt.Drive(np.column_stack([points.real, points.imag, headings]), ranges)


def _toml(robot: Robot) -> str:
    body, sonar = robot.body, robot.sonar
    return (
        f'name = "{robot.name}"\n[body]\ndrive = "{body.drive}"\nradius = {body.radius}\n'
        f"max_speed = {body.max_speed}\nmax_turn = {body.max_turn}\n[sonar]\n"
        f"bearings_deg = {list(sonar.bearings_deg)}\ncone_deg = {sonar.cone_deg}\n"
        f"max_range = {sonar.max_range}\n"
    )
