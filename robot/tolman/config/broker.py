"""Where the robot finds its host."""

from tolman.config.table import Table


class Broker(Table, frozen=True):
    url: str = "mqtt://127.0.0.1:1883"
