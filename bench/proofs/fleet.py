"""Several robots in one world."""

from bench.rows import Figure, Result, Row, mean, percent, total
from tolman_sim.trials.fleet import run_fleet


def three_robots(seed: int) -> Result:
    outcomes, _ = run_fleet(seed)
    return {
        "all_arrived": all(outcome.arrived for outcome in outcomes),
        "contacts": sum(outcome.contacts for outcome in outcomes),
        "seconds": outcomes[0].seconds,
        "reasons": [outcome.reason for outcome in outcomes if not outcome.arrived],
    }


ROWS = [
    Row(
        "three-robots",
        three_robots,
        40,
        [
            Figure("all arrived %", percent("all_arrived"), at_least=100),
            Figure("contacts", total("contacts"), at_most=0),
            Figure("time s", mean("seconds")),
        ],
        batch=2,
    )
]
