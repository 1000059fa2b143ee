"""A recording as CSV. It has a log's columns, so `tolman localize` and `routes import` read it too."""

import csv
import io

from tolman.recording.reader import Recording
from tolman.signals import STILL

EXTRA = ("sent_vx", "sent_vy", "sent_wz", "battery", "mode", "confidence", "route", "event", "reason")


def as_csv(recording: Recording) -> str:
    text = io.StringIO()
    sonars = len(recording.snapshot.robot.sonar.bearings_deg)
    table = csv.writer(text)
    table.writerow(("t", "v", "w", *(f"sonar_{index}" for index in range(sonars)), *EXTRA))
    sent = STILL
    for tick in recording.ticks():
        reading, status = tick.reading, tick.status
        motion, sent = reading.odometry or sent, tick.sent or STILL
        table.writerow((
            reading.t, motion.vx, motion.wz, *reading.sonar, sent.vx, sent.vy, sent.wz, reading.battery,
            status.mode, status.confidence, _as_text(status.route or ""), status.event,
            _as_text(status.reason),
        ))  # fmt: skip
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
