"""`tolman run`."""

import contextlib
import gc
import logging
import queue
import sys
from collections.abc import Iterator
from logging.handlers import QueueHandler, QueueListener

from tolman.cli.options import Data, OneLine, RobotFile
from tolman.config.load import load_robot
from tolman.runtime.ending import run_until_signalled

LOG_BACKLOG = 1000
SWITCH_INTERVAL = 0.0005  # how long the control loop may wait each time that another thread holds the GIL


def run(robot: RobotFile, /, *, data: Data) -> None:
    """Run the robot: read its boards, step its pilot, and take orders over MQTT. It starts standing still."""
    description = load_robot(robot)
    from tolman.runtime.service import serve

    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.freeze()  # or a sweep of all that was imported would now and then hold up a tick
    with _logging_aside():
        run_until_signalled(serve(description, data))


class _Backlog(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        if self.queue.qsize() < LOG_BACKLOG:  # type: ignore[attr-defined]
            super().enqueue(record)


@contextlib.contextmanager
def _logging_aside() -> Iterator[None]:
    """Standard error may be a file on the SD card, or a pipe that nobody reads, so a thread writes to it."""
    backlog: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handler, listener = _Backlog(backlog), QueueListener(backlog, logging.StreamHandler())
    handler.setFormatter(OneLine())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    listener.start()
    try:
        yield
    finally:
        listener.stop()
