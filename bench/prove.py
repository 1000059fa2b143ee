"""Runs every row of `bench/proofs` at its full count, and holds the figures against their targets."""

import argparse
import hashlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from bench import proofs
from bench.rows import Result, Row, Tally, total
from bench.workers import Batch, Lane, load, rows_of, run_lanes
from tolman.cli.progress import with_progress

ROOT = Path(__file__).parents[1]
LOWEST_PRIORITY = 19


def select(filters: Sequence[str]) -> dict[str, Row | Tally]:
    areas = [module.name for module in pkgutil.iter_modules(proofs.__path__)]
    named = {text.partition("/")[0] for text in filters}
    if named and named <= set(areas):
        areas = sorted(named)
    rows = {name: row for area in areas for name, row in rows_of(area).items()}
    return {name: row for name, row in rows.items() if not filters or any(text in name for text in filters)}


def fingerprint() -> str:
    """Names the code as it stands, so that a run never resumes from another version's results."""
    digest = hashlib.sha256()
    for folder in ("robot", "host", "sim", "deploy", "bench"):
        for path in sorted((ROOT / folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def run_missing(rows: dict[str, Row], seeds: dict[str, range], journal: Path, jobs: int) -> bool:
    """False if a trial crashed. Real-time rows mostly wait, so the rest run beside them and give way."""
    done, batches = load(journal), []
    for name, row in rows.items():
        missing = [seed for seed in seeds[name] if seed not in done.get(name, {})]
        batches += [Batch(name, list(part)) for _, part in groupby(missing, lambda k, n=row.batch: k // n)]
    batches.sort(key=lambda batch: -len(batch.seeds))  # a long one that began last would run alone
    paced = [batch for batch in batches if rows[batch.row].real_time]
    flat_out = [batch for batch in batches if not rows[batch.row].real_time]
    lanes = [Lane(paced, max(jobs // 2, 1)), Lane(flat_out, jobs, LOWEST_PRIORITY if paced else 0)]
    crashed = False
    for error in with_progress(run_lanes(lanes, journal), "Proving", len(batches)):
        if error:
            traceback.print_exception(error)
            crashed = True
    return not crashed


def cost(row: Row, results: Sequence[Result]) -> str:
    paced = f" in {total('clock_seconds')(results):.0f} s of real time" if row.real_time else ""
    return f", {total('cpu_seconds')(results):.0f} CPU s{paced}"


def report(name: str, row: Row | Tally, results: Sequence[Result]) -> bool:
    print(f"{name}  ({len(results)} trials{cost(row, results) if isinstance(row, Row) else ''})")
    met = True
    for figure in row.figures:
        value = figure.measure(results)
        bounds = {">=": figure.at_least, "<=": figure.at_most}
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
        verdict = "" if not target else "met" if figure.meets(value) else "MISSED"
        print(f"  {figure.label:<48}{value:>10.5g}  {target:<10}{verdict}".rstrip())
        met &= figure.meets(value)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run only rows whose area/name holds one of these")
    parser.add_argument("--trials", type=int, help="at most so many for each row")
    parser.add_argument("--first-seed", type=int, help="in place of each row's own")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--journal", type=Path, help="a folder of results to resume; by default, this code's")
    options = parser.parse_args()

    chosen = select(options.filters)
    if not chosen:
        parser.error("no row has such a name")
    rows = {name: row for name, row in chosen.items() if isinstance(row, Row) and not row.skip}
    firsts = {
        name: row.first_seed if options.first_seed is None else options.first_seed
        for name, row in rows.items()
    }
    seeds = {
        name: range(first, first + rows[name].trials)[: options.trials] for name, first in firsts.items()
    }
    journal = options.journal or ROOT / "build" / "prove" / fingerprint()
    journal.mkdir(parents=True, exist_ok=True)
    print(f"Each trial's result is kept in {journal}", flush=True)
    all_met = run_missing(rows, seeds, journal, options.jobs)

    done = load(journal)
    ran = {name: [done[name][seed] for seed in seeds[name] if seed in done.get(name, {})] for name in rows}
    for name, row in chosen.items():
        area = name.partition("/")[0]
        parts = [name] if isinstance(row, Row) else [f"{area}/{part}" for part in row.rows]
        if results := [result for part in parts for result in ran.get(part, ())]:
            all_met &= report(name, row, results)
        else:
            print(f"{name}  skipped: {getattr(row, 'skip', None) or 'none of its trials ran'}")
    minutes = sum(result["cpu_seconds"] for results in ran.values() for result in results) / 60
    print(f"In all, {minutes:.1f} CPU minutes")
    return 0 if all_met else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on from here.")
