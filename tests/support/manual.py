"""The manual's pages, and the examples in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def page(name):
    return (DOCS / name).read_text()


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def commands(block):
    """The arguments of each line that runs `tolman`."""
    return [shlex.split(line, comments=True)[1:] for line in block.splitlines() if line.startswith("tolman ")]
