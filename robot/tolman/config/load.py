"""Reads `robot.toml`."""

from pathlib import Path

import msgspec

from tolman.config.robot import Robot
from tolman.errors import InputError


def load_robot(path: str | Path) -> Robot:
    try:
        return msgspec.toml.decode(Path(path).read_text(encoding="utf-8-sig"), type=Robot)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path}: {error}") from None
