"""Runs every row of `bench/proofs` at its full count, and holds the figures against their targets."""

import argparse
import hashlib
import json
import os
import pkgutil
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from importlib import import_module
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

from rich.console import Console
from rich.progress import track

from bench import proofs
from bench.rows import Result, Row, Tally

ROOT = Path(__file__).parents[1]
UNSEEN_SEEDS = 100_000  # tuning keeps below 10,000

Results = dict[str, dict[int, Result]]  # by row, then seed


@cache
def rows_of(area: str) -> dict[str, Row | Tally]:
    return {f"{area}/{row.name}": row for row in import_module(f"bench.proofs.{area}").ROWS}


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


def load(journal: Path) -> Results:
    results: Results = {}
    for batch in journal.glob("*.json"):
        for name, seed, result in json.loads(batch.read_text()):
            results.setdefault(name, {})[seed] = result
    return results


def run_batch(name: str, seeds: Sequence[int], journal: Path) -> None:
    row = rows_of(name.partition("/")[0])[name]
    assert isinstance(row, Row)
    entries = []
    for seed in seeds:
        began = time.process_time()
        try:
            result = row.trial(seed)
        except Exception as error:
            error.add_note(f"in {name}, seed {seed}")
            raise
        entries.append((name, seed, {**result, "cpu_seconds": time.process_time() - began}))
    partial = journal / f"{name.replace('/', '.')}.{seeds[0]}.partial"
    partial.write_text(json.dumps(entries, default=float))
    partial.replace(partial.with_suffix(".json"))


def run_missing(rows: dict[str, Row], seeds: dict[str, range], journal: Path, jobs: int) -> None:
    done = load(journal)
    batches = []
    for name, row in rows.items():
        missing = [seed for seed in seeds[name] if seed not in done.get(name, {})]
        batches += [(name, list(batch)) for _, batch in groupby(missing, lambda seed, n=row.batch: seed // n)]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        futures = [pool.submit(run_batch, name, batch, journal) for name, batch in batches]
        console = Console(stderr=True)
        for future in track(as_completed(futures), "Proving", len(futures), console=console, transient=True):
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def report(name: str, row: Row | Tally, results: Sequence[Result]) -> bool:
    cpu = f", {sum(result['cpu_seconds'] for result in results):.0f} CPU s" if isinstance(row, Row) else ""
    print(f"{name}  ({len(results)} trials{cpu})")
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
    parser.add_argument("--first-seed", type=int, default=UNSEEN_SEEDS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--journal", type=Path, help="a folder of results to resume; by default, this code's")
    options = parser.parse_args()

    chosen = select(options.filters)
    if not chosen:
        parser.error("no row has such a name")
    rows = {name: row for name, row in chosen.items() if isinstance(row, Row) and not row.skip}
    first = options.first_seed
    seeds = {name: range(first, first + row.trials)[: options.trials] for name, row in rows.items()}
    journal = options.journal or ROOT / "build" / "prove" / fingerprint()
    journal.mkdir(parents=True, exist_ok=True)
    print(f"Each trial's result is kept in {journal}", flush=True)
    run_missing(rows, seeds, journal, options.jobs)

    done, all_met = load(journal), True
    for name, row in chosen.items():
        area = name.partition("/")[0]
        parts = [name] if isinstance(row, Row) else [f"{area}/{part}" for part in row.rows]
        if results := [done[part][seed] for part in parts for seed in seeds.get(part, ())]:
            all_met &= report(name, row, results)
        else:
            print(f"{name}  skipped: {getattr(row, 'skip', None) or 'none of its trials ran'}")
    return 0 if all_met else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on from here.")
