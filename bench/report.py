"""Prints a journal's figures beside their targets."""

import math
from collections.abc import Mapping, Sequence

from bench.parts import PARTS, parts_of
from bench.rows import Figure, Result, Row, Tally, mean, total
from bench.workers import rows_of

Ran = Mapping[str, Sequence[Result]]  # by row


def pooled(name: str, row: Row | Tally) -> dict[str, Row]:
    """The rows whose results make its figures."""
    area = name.partition("/")[0]
    names = [name] if isinstance(row, Row) else [f"{area}/{each}" for each in row.rows]
    return {each: found for each in names if isinstance(found := rows_of(area)[each], Row)}


def report(chosen: Mapping[str, Row | Tally], ran: Ran) -> bool:
    """False if a target is missed."""
    met = True
    for name, row in chosen.items():
        results = [result for each in pooled(name, row) for result in ran.get(each, ())]
        count = sum(each.trials for each in pooled(name, row).values())
        if results:
            print(f"{name}  ({len(results)} of {count} trials{_cost(row, results)})")
            for figure in row.figures:
                met &= _print_figure(figure, results, len(results) == count)
        elif isinstance(row, Row) and row.skip:
            print(f"{name}  skipped: {row.skip}")
        else:
            print(f"{name}  (0 of {count} trials)")
    _print_totals({name: row for name, row in chosen.items() if isinstance(row, Row)}, ran)
    return met


def _cost(row: Row | Tally, results: Sequence[Result]) -> str:
    if isinstance(row, Tally):
        return ""
    paced = f" in {total('clock_seconds')(results):.0f} s of real time" if row.real_time else ""
    return f", {total('cpu_seconds')(results):.0f} CPU s{paced}"


def _print_figure(figure: Figure, results: Sequence[Result], whole: bool) -> bool:
    try:
        value = figure.measure(results)
    except (ZeroDivisionError, ValueError, IndexError):  # such as a share of none
        value = math.nan
    bounds = {">=": figure.at_least, "<=": figure.at_most}
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
    verdict = ("met" if figure.meets(value) else "MISSED") + ("" if whole else " so far")
    print(f"  {figure.label:<48}{value:>10.5g}  {target:<10}{verdict if target else ''}".rstrip())
    return figure.meets(value)


def _print_totals(rows: Mapping[str, Row], ran: Ran) -> None:
    print(f"\n{'Part':<14}{'rows begun':>12}{'trials':>16}{'CPU min':>9}   in full, minutes on two cores")
    for part in PARTS:
        if own := {name: row for name, row in rows.items() if part in parts_of(name)}:
            begun = [(row, ran[name]) for name, row in own.items() if ran.get(name)]
            results = [result for _, each in begun for result in each]
            trials = f"{len(results)} of {sum(row.trials for row in own.values())}"
            minutes = f"{'' if len(begun) == len(own) else 'over '}{_seconds_on_two_cores(begun) / 60:.0f}"
            print(
                f"{part:<14}{f'{len(begun)} of {len(own)}':>12}{trials:>16}"
                f"{total('cpu_seconds')(results) / 60:>9.1f}   {minutes}"
            )


def _seconds_on_two_cores(begun: Sequence[tuple[Row, Sequence[Result]]]) -> float:
    """Scaled up from the trials that ran. Rows in real time take turns, beside the rest."""
    cpu = sum(row.trials * mean("cpu_seconds")(results) for row, results in begun)
    paced = sum(row.trials * mean("clock_seconds")(results) for row, results in begun if row.real_time)
    return max(cpu / 2, paced)
