"""Runs the timings in `bench/speed`, one at a time and each in a fresh process."""

import argparse
import os
import pkgutil
import subprocess
import sys

from bench import speed


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(speed.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(known)}; all by default")
    areas = parser.parse_args().areas or known
    if unknown := set(areas) - set(known):
        parser.error(f"no timings are called {', '.join(sorted(unknown))}")

    failed = []
    for area in areas:
        print(f"\n== {area}", flush=True)
        command = [sys.executable, "-c", f"from bench.speed.{area} import main; main()"]
        if subprocess.run(command, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"}).returncode:
            failed.append(area)
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
