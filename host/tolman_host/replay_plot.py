"""A recording as one picture: ranges, commands, confidence and mode against time."""

from pathlib import Path
from typing import get_args

import numpy as np
from matplotlib.figure import Figure

from tolman.recording.reader import Recording
from tolman.signals import STILL
from tolman.status import Mode
from tolman_host.figures import save


def plot_recording(recording: Recording, output: Path) -> None:
    ticks, sonar = list(recording.ticks()), recording.snapshot.robot.sonar
    t = np.array([tick.reading.t for tick in ticks]) - ticks[0].reading.t
    figure = Figure(figsize=(11, 9), layout="constrained")
    ranges, commands, confidence, modes = figure.subplots(4, sharex=True, height_ratios=(3, 2, 1, 1.5))

    ranges.plot(t, [tick.reading.sonar for tick in ticks], ".", markersize=2)
    ranges.legend(
        [f"{bearing:g}°" for bearing in sonar.bearings_deg], ncols=8, markerscale=4, loc="upper right"
    )
    ranges.set(ylabel="range (m)", ylim=(0, sonar.max_range))

    sent = [tick.sent or STILL for tick in ticks]
    commands.plot(t, [(twist.vx, twist.vy, twist.wz) for twist in sent])
    commands.legend(["vx (m/s)", "vy (m/s)", "wz (rad/s)"], ncols=3, loc="upper right")
    commands.set(ylabel="command")

    confidence.plot(t, [tick.status.confidence for tick in ticks])
    confidence.set(ylabel="confidence", ylim=(-0.05, 1.05))

    seen = [mode for mode in get_args(Mode) if any(tick.status.mode == mode for tick in ticks)]
    modes.step(t, [seen.index(tick.status.mode) for tick in ticks], where="post")
    modes.set_yticks(range(len(seen)), seen)
    modes.set(xlabel="seconds")

    figure.suptitle(f"{recording.snapshot.robot.name}: {recording.path.name}", parse_math=False)
    save(figure, output)
