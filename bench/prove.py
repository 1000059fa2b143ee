"""Runs every row of `bench/proofs` at its full count, and holds the figures against their targets."""

import argparse
import hashlib
import math
import os
import pkgutil
import sys
import traceback
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from bench import proofs
from bench.parts import PARTS, parts_of
from bench.report import pooled, report
from bench.rows import Row, Tally
from bench.workers import Batch, Lane, Results, load, rows_of, run_lanes
from tolman.cli.progress import with_progress

ROOT = Path(__file__).parents[1]
JOURNALS = ROOT / "build" / "prove"
FIRST_SEED = 1_800_000  # not tuned on, but for one building: see docs/figures/floors.md
LOWEST_PRIORITY = 19


def select(filters: Sequence[str], parts: Sequence[str] = ()) -> dict[str, Row | Tally]:
    areas = [module.name for module in pkgutil.iter_modules(proofs.__path__)]
    named = {text.partition("/")[0] for text in filters}
    if named and named <= set(areas):
        areas = sorted(named)
    return {
        name: row
        for area in areas
        for name, row in rows_of(area).items()
        if not filters or any(text in name for text in filters)
        if not parts or set(parts) & set(parts_of(name))
    }


def fingerprint(root: Path = ROOT) -> str:
    """Names the code that trials run, so that a run never resumes from another version's results."""
    digest = hashlib.sha256()
    for folder in ("robot", "host", "sim", "deploy", "bench"):
        for path in sorted((root / folder).rglob("*")):
            steps = path.relative_to(root).parts
            idle = any(
                step in ("__pycache__", "tests") or step.endswith((".md", ".egg-info")) for step in steps
            )
            if path.is_file() and not idle:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def interleaved(rows: Mapping[str, Row], seeds: Mapping[str, range], done: Results) -> list[Batch]:
    """The missing trials. The row with the least share of its trials behind it always goes next."""
    batches = []
    for name, row in rows.items():
        missing = [seed for seed in seeds[name] if seed not in done.get(name, {})]
        batches += [Batch(name, list(part)) for _, part in groupby(missing, lambda k, n=row.batch: k // n)]

    def shares(batch: Batch) -> tuple[float, float]:
        wanted = seeds[batch.row]
        return wanted.index(batch.seeds[0]) / len(wanted), len(batch.seeds) / len(wanted)

    return sorted(batches, key=shares)


def run(rows: Mapping[str, Row], batches: Sequence[Batch], journal: Path, jobs: int, minutes: float) -> bool:
    """False if a trial crashed. Real-time rows mostly wait, so the rest run beside them and give way."""
    paced = [batch for batch in batches if rows[batch.row].real_time]
    flat_out = [batch for batch in batches if not rows[batch.row].real_time]
    lanes = [Lane(paced, max(jobs // 2, 1)), Lane(flat_out, jobs, LOWEST_PRIORITY if paced else 0)]
    crashed = False
    for error in with_progress(run_lanes(lanes, journal, 60 * minutes), "Proving", len(batches)):
        if error:
            traceback.print_exception(error)
            crashed = True
    return not crashed


def arguments() -> argparse.ArgumentParser:
    parts = "".join(f"  {part:<14}{', '.join(patterns)}\n" for part, patterns in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"parts (an area alone stands for its rows that no other part names):\n{parts}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("filters", nargs="*", help="run only rows whose area/name holds one of these")
    add("--part", action="append", default=[], choices=PARTS, metavar="PART", help="one of those below")
    add("--trials", type=int, help="at most so many for each row")
    add("--minutes", type=float, default=math.inf, help="stop after so long, and report what ran")
    add("--report", action="store_true", help="run nothing, and report the journal as it stands")
    add("--first-seed", type=int, default=FIRST_SEED)
    add("--jobs", type=int, default=os.cpu_count())
    add("--journal", type=Path, help="a folder of results to resume; by default, this code's")
    return parser


def main() -> int:
    parser = arguments()
    options = parser.parse_args()
    if not (chosen := select(options.filters, options.part)):
        parser.error("no row has such a name")
    counted = {each: row for name in chosen for each, row in pooled(name, chosen[name]).items()}
    first = options.first_seed
    seeds = {name: range(first, first + row.trials)[: options.trials] for name, row in counted.items()}
    journal = options.journal or JOURNALS / fingerprint()
    if options.report and not journal.is_dir():
        parser.error(f"there is no journal at {journal}; name one of other code with --journal")

    print(f"Seeds start at {first:,}. Each trial's result is kept in {journal}", flush=True)
    sound = True
    if not options.report:
        journal.mkdir(parents=True, exist_ok=True)
        rows = {name: row for name, row in chosen.items() if isinstance(row, Row) and not row.skip}
        sound = run(rows, interleaved(rows, seeds, load(journal)), journal, options.jobs, options.minutes)
    done = load(journal)
    ran = {name: [done[name][seed] for seed in seeds[name] if seed in done.get(name, {})] for name in seeds}
    return 0 if report(chosen, ran) and sound else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on from here.")
