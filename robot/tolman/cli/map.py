"""Commands for the map. They go to the running robot, or with --data to a data folder, in use or not."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from tolman import orders
from tolman.cli.main import plain
from tolman.cli.map_files import check_free, write_map
from tolman.cli.options import ANY, Data, Flag, Target, data_or_robot, warn
from tolman.cli.orders import proposals_in
from tolman.cli.places import give
from tolman.client import connect
from tolman.errors import JobError
from tolman.link.floor import Floor
from tolman.link.floor_view import floor_at_rest, floor_view
from tolman.store.edits import keep_layout, reading
from tolman.store.stored_map import stored_map, up_to_date

UNDO_HINT = "`tolman map undo` takes that back"
_CLOSED = {"closed": "is closed", "shut": "was found shut", "retaught": "was taught again"}


def show(*, data: Data | None = None, json: Flag = False, target: Target = ANY) -> None:
    """Say what each route connects to, which joins are proposed, and what is closed.

    Args:
        json: Print the whole `floor` message.
    """
    floor = floor_of(data, target, drawn=json)
    if json:
        print(msgspec.json.encode(floor).decode())
    else:
        lines = [f"{line.connections}." for line in floor.lines]
        lines += [f"A join of {a!r} and {b!r} was removed or rejected." for a, b in floor.kept_apart]
        print("\n".join(map(plain, [*lines, *proposals_in(floor), *_closures_in(floor)])) or "No routes.")
    warn(floor.warnings)


def confirm(proposal: str, /, *, data: Data | None = None, target: Target = ANY) -> None:
    """Confirm a proposed join, once `tolman routes plot` or the dashboard has shown it to be right."""
    give(orders.ConfirmJoin(proposal), data, target)
    print(f"The join is confirmed; {UNDO_HINT}")


def reject(proposal: str, /, *, data: Data | None = None, target: Target = ANY) -> None:
    """Say that a proposed join is wrong, so that it is not proposed again."""
    give(orders.RejectJoin(proposal), data, target)
    print(f"The join is rejected; {UNDO_HINT}")


def unjoin(route: str, other: str, /, *, data: Data | None = None, target: Target = ANY) -> None:
    """Remove every join between two routes. They still meet at a place that is named on both."""
    give(orders.RemoveJoin(route, other), data, target)
    print(f"{route!r} and {other!r} are no longer joined; {UNDO_HINT}")


def rejoin(route: str, other: str, /, *, data: Data | None = None, target: Target = ANY) -> None:
    """Let two routes be joined again, after `unjoin` or `reject`."""
    give(orders.AllowJoin(route, other), data, target)
    print(f"{route!r} and {other!r} may be joined again; {UNDO_HINT}")


def close(
    route: str,
    start: str,
    end: str,
    /,
    *,
    minutes: float | None = None,
    data: Data | None = None,
    target: Target = ANY,
) -> None:
    """Close a stretch of floor, on this route and on every other that shares it.

    Args:
        route: The route that `start` and `end` are on.
        start: A place on it, or metres along it.
        end: Likewise.
        minutes: Open it again once the robot has run for this long; by default, never.
    """
    give(orders.Close(route, start, end, minutes), data, target)
    print(
        f"The stretch is closed {'for good' if minutes is None else f'for {minutes:g} minutes'}; {UNDO_HINT}"
    )


def reopen(
    route: str | None = None,
    start: str | None = None,
    end: str | None = None,
    /,
    *,
    data: Data | None = None,
    target: Target = ANY,
) -> None:
    """Open what is closed, or was found shut: everywhere, on one route, or on one stretch of it.

    Args:
        start: A place on the route, or metres along it.
        end: Likewise.
    """
    give(orders.Reopen(route, start, end), data, target)
    print(f"It is open again; {UNDO_HINT}")


def walls(kind: Literal["square", "skewed"], /, *, data: Data | None = None, target: Target = ANY) -> None:
    """Say `skewed` if the picture has forced corridors to right angles that they do not have."""
    give(orders.AssumeWalls(kind == "square"), data, target)
    print(f"The map is drawn again with {kind} walls; {UNDO_HINT}")


def export(
    output: Path = Path("floor.yaml"),
    /,
    *,
    scene: Path | None = None,
    route: Annotated[str | None, Parameter(show_default=False)] = None,
    replace: Flag = False,
    data: Data | None = None,
    target: Target = ANY,
) -> None:
    """Write the floor as a ROS map_server pair, which `tolman sim` opens.

    Args:
        output: The YAML file. The image goes beside it, as a .png.
        scene: Also write a scene file (.toml) with the places and routes, to rehearse errands in.
        route: Write the part of the floor that this route is on; by default, the largest.
        replace: Write over files that exist.
    """
    check_free(output, scene, replace)
    written = write_map(floor_of(data, target), output, scene, route)
    print(f"Wrote {', '.join(map(str, written))}; `tolman sim {scene or output}` drives a robot there")


def floor_of(data: Path | None, target: Target, *, drawn: bool = True) -> Floor:
    """Once the map is up to date. Unless it is to be `drawn`, it may lack its pictures."""

    async def ask() -> Floor:
        async with connect(target.robot, target.broker) as robot:
            return await robot.mapped()

    if (folder := data_or_robot(data, target)) is None:
        return asyncio.run(ask())
    damaged: dict[str, JobError] = {}
    with reading(folder) as store:
        stored = stored_map(store, damaged)
    warn(map(str, damaged.values()))
    cognitive_map, clock = up_to_date(stored), stored.amendments.clock
    if not (stored.is_mapped or damaged):
        keep_layout(folder, cognitive_map.layout)
    return (
        floor_at_rest(cognitive_map, clock)
        if drawn
        else floor_view(cognitive_map, (), boot="", t=0.0, clock=clock)
    )


def _closures_in(floor: Floor) -> Iterator[str]:
    for each in floor.closures:
        left = (
            ""
            if each.ends_at is None
            else f", for up to {max((each.ends_at - floor.t) / 60, 1):.0f} more minutes"
        )
        yield f"{each.route!r} from {each.start:g} to {each.end:g} m {_CLOSED[each.kind]}{left}."
