"""Drives MRPT's `pf-localization` (2.5) over a logged drive, on a grid made from another's echoes.

The formats follow MRPT's source: `carmen_log_tools.cpp`, `COccupancyGridMap2D_io.cpp` and
`MonteCarloLocalization_App.cpp`. Its random numbers cannot be seeded.
"""

import math
import re
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.cpu import seconds_with_children
from tolman.arrays import Floats
from tolman.config.robot import Robot

NO_MRPT = None if shutil.which("pf-localization") else "it needs MRPT: sudo apt-get install mrpt-apps"

_OCCUPIED, _PASSABLE, _START = -100, 10, 100  # sixteenths of the log odds of being free
_START_WITHIN = 0.6  # m of the taught line, where the first particles are spread
_METRES_A_RADIAN = 0.5  # what a turn counts for, towards the next update
_METHODS = {"rays": 1, "field": 4}


class Settings(NamedTuple):
    resolution: float  # m
    arc: float  # the share of its cone over which an echo is drawn
    swept: float  # the share of its cone that it shows to be free
    occupied_from: float  # echoes from a cell, as a share of the beams that reached it
    model: Literal["field", "rays"]
    std_hit: float  # m
    z_random: float  # of the likelihood field
    power: float  # to which a scan's likelihood is raised
    every: float  # m of travel between updates
    std_xy: float  # m, added at each update
    std_heading: float  # degrees, likewise
    first_particles: int
    particles: int  # the least with KLD sampling, or else all that there are
    kld: bool


class Drive(NamedTuple):
    poses: Floats  # [row, (x, y, heading)]
    ranges: Floats  # [row, sonar], from the centre; inf for no echo


def localize(
    robot: Robot, teach: Drive, repeat: Drive, settings: Settings, folder: Path
) -> tuple[Floats, float]:
    """Each row's pose on the grid, and the CPU seconds of `pf-localization` alone."""
    steps = np.diff(repeat.poses, axis=0, prepend=repeat.poses[:1])
    travel = np.cumsum(np.hypot(steps[:, 0], steps[:, 1]) + _METRES_A_RADIAN * np.abs(steps[:, 2]))
    _, updates, latest = np.unique(travel // settings.every, return_index=True, return_inverse=True)
    (folder / "taught.gridmap").write_bytes(_gridmap(*_grid(robot, teach, settings), settings))
    (folder / "repeat.log").write_text(_carmen_log(robot, Drive(*(each[updates] for each in repeat))))
    (folder / "pf.ini").write_text(_ini(settings))
    _run(folder, "carmen2rawlog", "-qw", "-z", "0", "-i", "repeat.log", "-o", "repeat.rawlog")
    began = seconds_with_children()
    printed = _run(folder, "pf-localization", "pf.ini", "repeat.rawlog")
    seconds = seconds_with_children() - began
    means = np.array(re.findall(r"PDF estimation: \(([^,]+),([^,]+),([^,]+)deg\)", printed), float)
    assert len(means) == len(updates), printed[-2000:]

    # Between updates the wheels carry the estimate on.
    turn = (np.radians(means[:, 2]) - repeat.poses[updates, 2])[latest]
    since = (repeat.poses - repeat.poses[updates][latest])[:, :2] @ (1, 1j)
    points = means[latest, :2] @ (1, 1j) + since * np.exp(1j * turn)
    return np.column_stack([points.real, points.imag, repeat.poses[:, 2] + turn]), seconds


def _run(folder: Path, *command: str) -> str:
    return subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, text=True)


def _grid(robot: Robot, teach: Drive, settings: Settings) -> tuple[NDArray[np.int8], Floats]:
    """The cells by row and column, and the lowest corner. A cell counts its echoes and crossings."""
    size, reach = settings.resolution, robot.sonar.max_range + robot.body.radius
    corner = np.floor((teach.poses[:, :2].min(axis=0) - reach - 1) / size) * size
    width, height = (np.ceil((teach.poses[:, :2].max(axis=0) + reach + 1 - corner) / size / 16) * 16).astype(
        int
    )

    def count(points: NDArray[np.complex128]) -> Floats:
        column, row = ((points.real - corner[0]) // size), ((points.imag - corner[1]) // size)
        return np.bincount((row * width + column).astype(int).ravel(), minlength=width * height)

    centres = teach.poses[:, :2] @ (1, 1j)
    rows, sonars = np.nonzero(np.isfinite(teach.ranges))
    ranges, axes = (
        teach.ranges[rows, sonars],
        teach.poses[rows, 2] + np.radians(robot.sonar.bearings_deg)[sonars],
    )
    along = np.arange(0, reach, size)
    short = along < ranges[:, None] - 1.5 * size
    echoes = crossings = np.zeros(width * height)
    for off in math.radians(robot.sonar.cone_deg) * np.linspace(-0.5, 0.5, 7):
        echoes = echoes + count(centres[rows] + ranges * np.exp(1j * (axes + settings.arc * off)))
        beams = centres[rows, None] + along * np.exp(1j * (axes + settings.swept * off))[:, None]
        crossings = crossings + count(beams[short])
    near = np.arange(-_START_WITHIN, _START_WITHIN, size / 2)
    cells = np.where(count(centres[:, None, None] + near[:, None] + 1j * near), _START, _PASSABLE)
    cells[echoes > settings.occupied_from * (echoes + crossings)] = _OCCUPIED
    return cells.astype(np.int8).reshape(height, width), corner


def _serialized(name: str, version: int, body: bytes) -> bytes:
    return bytes([0x80 | len(name)]) + name.encode() + bytes([version]) + body + b"\x88"


def _gridmap(cells: NDArray[np.int8], corner: Floats, settings: Settings) -> bytes:
    """The file holds the likelihood's options too, and they overrule the ini file's."""
    (height, width), (x, y), size = cells.shape, corner, settings.resolution
    field = (settings.std_hit, 1 - settings.z_random, settings.z_random, 1.0, 1, 3 * settings.std_hit, False)
    parts = [
        struct.pack("<B2I5f", 8, width, height, x, x + width * size, y, y + height * size, size),
        cells.tobytes(),
        struct.pack(
            "<f?ff?Hf", 0, False, 15, 0.65, True, 1, 0.001
        ),  # how to insert scans, which it never does
        struct.pack("<i4fIf?", _METHODS[settings.model], *field),
        struct.pack("<fIf", 2.5, 10, 1.5),  # mean information, unused
        struct.pack("<?if", False, 1, settings.std_hit),  # ray tracing, of every ray
        struct.pack("<ifI?", 1, 5, 0, True),  # consensus, unused; the field is cached
        _serialized("mrpt::maps::TMapGenericParams", 0, bytes([False, True, False])),
        struct.pack("<ff?", 1, 3, False),
    ]
    return _serialized("mrpt::maps::COccupancyGridMap2D", 6, b"".join(parts))


def _carmen_log(robot: Robot, drive: Drive) -> str:
    """The ring as a scanner with even steps, where 0 marks a ray that is not there or not heard."""
    bearings = np.array(robot.sonar.bearings_deg, int)
    half = int(np.abs(bearings).max())
    step = int(np.gcd.reduce(bearings + half))
    scans = np.zeros((len(drive.ranges), 2 * half // step + 1))
    scans[:, (bearings + half) // step] = np.nan_to_num(drive.ranges, posinf=0)
    angles = " ".join(str(math.radians(each)) for each in (-half, 2 * half, step))
    head = f"ROBOTLASER1 0 {angles} {robot.sonar.max_range + robot.body.radius} 0.01 0 {scans.shape[1]}"
    return "".join(
        f"{head} {' '.join(map(str, [*scan, 0, *pose, *pose]))} 0 0 0 0 0 {row} log\n"
        for row, (scan, pose) in enumerate(zip(scans.tolist(), drive.poses.tolist(), strict=True))
    )


def _ini(settings: Settings) -> str:
    return f"""
[LocalizationExperiment]
map_file = taught.gridmap
logOutput_dir = out
3DSceneFrequency = -1
particles_count = {settings.first_particles if settings.kld else settings.particles}
init_PDF_mode = 0
init_PDF_min_x = -1000
init_PDF_max_x = 1000
init_PDF_min_y = -1000
init_PDF_max_y = 1000
[PF_options]
PF_algorithm = pfStandardProposal
resamplingMethod = {"prMultinomial" if settings.kld else "prSystematic"}
adaptiveSampleSize = {int(settings.kld)}
BETA = 0.5
sampleSize = 1
powFactor = {settings.power}
[KLD_options]
KLD_binSize_XY = 0.3
KLD_binSize_PHI = 10
KLD_delta = 0.01
KLD_epsilon = 0.02
KLD_minSampleSize = {settings.particles}
KLD_maxSampleSize = {settings.first_particles}
[DummyOdometryParams]
minStdXY = {settings.std_xy}
minStdPHI = {settings.std_heading}
[MetricMap]
occupancyGrid_count = 1
"""
