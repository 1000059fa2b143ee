import math
from random import Random

import numpy as np
import pytest
from PIL import Image

from tolman.cli.main import main
from tolman_sim.experiments.t_maze.bayes import PrintedFilter
from tolman_sim.experiments.t_maze.corridor import (
    drive_corridor,
    tallest_peaks,
)
from tolman_sim.experiments.t_maze.episodes import Moment, principal_axis


def test_the_principal_axis_is_an_eigenvector_of_the_echoes():
    bearings, ranges = (
        np.linspace(0, math.tau, 16, endpoint=False),
        np.random.default_rng(0).uniform(0.3, 5, 16),
    )
    points = ranges * np.array([np.cos(bearings), np.sin(bearings)])
    nearest_ahead = max(np.linalg.eigh(points @ points.T)[1].T, key=lambda axis: abs(axis[0]))
    assert principal_axis(ranges, bearings) == pytest.approx(math.atan(nearest_ahead[1] / nearest_ahead[0]))


def test_the_filter_tells_look_alike_events_apart_by_what_came_before():
    events = [Moment(np.full(3, look), 0.3, 0.0, 0.0, 0.0) for look in (1, 9, 5, 13, 17, 21, 5, 25)]
    for first, expected in ((1, 2), (5, 6)):
        bayes = PrintedFilter(events)
        assert bayes.update(events[first]) == first
        assert bayes.update(events[2]) == expected


def test_the_error_peaks_highest_where_the_corridor_meets_and_leaves_the_crossing():
    moments, track = drive_corridor(Random(0))
    assert track[tallest_peaks(moments, 2), 0] == pytest.approx([7.0, 8.2], abs=0.3)


def test_the_command_writes_its_tables_and_plots(tmp_path, capsys):
    assert main(["experiment", "t-maze", "--trials", "2", "--seed", "0", "--output", str(tmp_path)]) == 0
    tables = (tmp_path / "tables.md").read_text()
    assert tables in capsys.readouterr().out
    assert "100%" in next(line for line in tables.splitlines() if "default" in line).split("|")[3]
    assert [Image.open(path).width > 500 for path in tmp_path.glob("*.png")] == [True] * 4
