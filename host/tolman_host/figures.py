from pathlib import Path

from matplotlib.figure import Figure

from tolman.errors import InputError


def save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}") from None
