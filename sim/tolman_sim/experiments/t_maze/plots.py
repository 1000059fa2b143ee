"""The experiment's pictures, after the paper's figures 2, 4 and 8."""

import math
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
from matplotlib.figure import Figure

from tolman.arrays import Floats
from tolman_host.figures import ALARM, DRIVEN, INK
from tolman_sim.experiments.t_maze.corridor import (
    CHOOSERS,
    EVENT_COUNTS,
    corridor,
    drive_corridor,
    tallest_peaks,
)
from tolman_sim.experiments.t_maze.methods import Run
from tolman_sim.pictures import draw_world

PAPER_PERCENT = 80
SPIKES = 16


def correct_turns(runs: Sequence[Run]) -> tuple[float, float, float]:
    return wilson([run.correct is True for run in runs])


def wilson(successes: Sequence[bool]) -> tuple[float, float, float]:
    """Their share in per cent, and its 95% interval."""
    count, z = len(successes), 1.96
    share = sum(successes) / count
    middle = share + z * z / (2 * count)
    half = z * math.sqrt(share * (1 - share) / count + (z / (2 * count)) ** 2)
    scale = 100 / (1 + z * z / count)
    return 100 * share, scale * (middle - half), scale * (middle + half)


def plot_turns(results: Mapping[str, Sequence[Run]]) -> Figure:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, runs in results.items():
        percent, low, high = correct_turns(runs)
        label = name.replace(", ", ",\n")
        axes.plot([label, label], [low, high], "_-", color=DRIVEN)
        axes.plot([label], [percent], "o", color=DRIVEN)
    axes.axhline(PAPER_PERCENT, color=INK, linestyle=":", label="the paper's result for its method")
    axes.set(ylim=(0, 103), ylabel="correct turns (%)", title="The T-maze, with 95% intervals")
    axes.margins(x=0.15)
    axes.legend(loc="lower right", frameon=False)
    return figure


def plot_prediction_error(seed: int) -> Figure:
    moments, track = drive_corridor(Random(seed))
    errors, spikes = np.array([moment.error for moment in moments]), tallest_peaks(moments, SPIKES)
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    above.plot(track[:, 0], errors, color=DRIVEN, linewidth=1)
    above.plot(track[spikes, 0], errors[spikes], "o", color=ALARM, label=f"the {SPIKES} tallest peaks")
    above.set(ylabel="RMS error (share of reach)", title="The TD predictor's error along a corridor")
    above.legend(frameon=False)
    draw_world(below, corridor())
    below.plot(*track.T, color=DRIVEN, linewidth=1)
    below.plot(*track[spikes].T, "o", color=ALARM)
    below.set_aspect("equal", adjustable="datalim")
    below.set(xlabel="x (m)", ylabel="y (m)")
    return figure


def plot_posteriors(runs: Mapping[str, Run]) -> Figure:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for panel, (name, run) in enumerate(runs.items(), 1):
        axes = figure.add_subplot(1, len(runs), panel)
        times, masses = zip(*run.posteriors, strict=True)
        mesh = axes.pcolormesh(times, range(len(masses[0])), np.array(masses).T, cmap="Blues", vmin=0)
        axes.axhline(run.second_episode - 0.5, color=INK, linewidth=1)
        axes.set(title=name, xlabel="time (s)", ylabel="event (the second drive above the line)")
        figure.colorbar(mesh, label="posterior")
    return figure


def plot_event_choice(errors: Floats) -> Figure:
    """`errors` is `[trial, chooser, count]`."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    margins = 1.96 * errors.std(axis=0) / math.sqrt(len(errors))
    for name, means, margin in zip(CHOOSERS, errors.mean(axis=0), margins, strict=True):
        axes.errorbar(EVENT_COUNTS, means, margin, marker="o", capsize=3, label=name)
    axes.set_xscale("log", base=2)
    axes.set_xticks(EVENT_COUNTS, map(str, EVENT_COUNTS))
    axes.set(xlabel="events along the corridor", ylabel="mean error (m)", ylim=(0, None))
    axes.set_title("The printed filter on a second drive, with 95% intervals")
    axes.legend(frameon=False)
    return figure
