"""`tolman demo`."""

import sys

import msgspec

from tolman.cli.options import Flag
from tolman.errors import InputError


def demo(*, headless: Flag = False, json: Flag = False, stay: Flag = False, seed: int = 0) -> int:
    """Watch the whole system run in simulation.

    It teaches a route, repeats it past moving things with plans from the host, then again on what the robot
    learned, with the planner stopped. The exit status is 0 only if the robot arrived untouched both times.

    Args:
        headless: Do without the dashboard.
        json: Print the result as one line of JSON; progress goes to standard error.
        stay: Keep going afterwards, until Ctrl-C, so that you can drive and teach the robot yourself.
        seed: Of the simulator's noise.
    """
    from tolman.runtime.ending import run_until_signalled
    from tolman_sim.demo.show import put_on_show
    from tolman_sim.demo.story import Verdict

    if stay and headless:
        raise InputError("--stay needs the dashboard, so it does not go with --headless")
    verdicts: list[Verdict] = []

    def tell(line: str) -> None:
        print(line, file=sys.stderr if json else sys.stdout, flush=True)

    def conclude(verdict: Verdict) -> None:
        verdicts.append(verdict)
        if json:
            print(msgspec.json.encode(verdict).decode(), flush=True)

    run_until_signalled(put_on_show(tell, conclude, headless=headless, stay=stay, seed=seed))
    if not verdicts:
        raise KeyboardInterrupt
    return 0 if verdicts[0].arrived and not verdicts[0].contacts else 1
