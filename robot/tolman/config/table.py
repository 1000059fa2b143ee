from msgspec import Struct


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `robot.toml`. A misspelt key is an error, never a silent default."""
