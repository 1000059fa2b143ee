import asyncio
import time


async def until(condition, timeout=30.0):
    """Returns what `condition` gives once that is true."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s"
        await asyncio.sleep(0.02)
    return value
