"""The `tolman` command, which also answers SIGUSR1 with what cannot be seen from outside a process."""

import asyncio
import json
import signal
import sys
import time

from tolman.cli.main import main


def tell(*_):
    print(json.dumps({"tasks": len(asyncio.all_tasks()), "wall": time.time()}), flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, tell)
    sys.exit(main(sys.argv[1:]))
