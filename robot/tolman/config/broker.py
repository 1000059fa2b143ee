"""Where the robot finds its host."""

from tolman.config.table import Table


class Broker(Table, frozen=True):
    """No secret belongs here: `robot.toml` is shared, and goes into every recording."""

    url: str = "mqtt://127.0.0.1:1883"
    pairing: str | None = None  # a file from `tolman pair`, which says where to go and stands in for `url`
