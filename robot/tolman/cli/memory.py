"""Commands for what the robot has learned about dodging."""

import msgspec

from tolman import orders
from tolman.anticipation.memory import Memory
from tolman.cli.options import Data, Flag
from tolman.store.database import Store, existing
from tolman.store.edits import edit


def show(*, data: Data, json: Flag = False) -> None:
    """Say how much the associative memory holds. A running robot stores it every 30 s.

    Args:
        json: Print a JSON object.
    """
    with Store(existing(data)) as store:
        stored = store.memory()
    memory = Memory.starter() if stored is None else stored
    if json:
        facts = {"situations": len(memory), "capacity": memory.capacity, "stored": stored is not None}
        print(msgspec.json.encode(facts).decode())
    else:
        origin = "the starter memory" if stored is None else "the robot's own memory"
        print(f"{len(memory)} situations of at most {memory.capacity}, in {origin}")


def reset(*, data: Data, empty: Flag = False) -> None:
    """Forget the dodges learned from the host. Routes are not touched.

    Args:
        empty: Start from nothing, rather than from the starter memory.
    """
    edit(existing(data), orders.Forget(starter=not empty))
    print("The memory is empty" if empty else "The memory is back to the starter")
