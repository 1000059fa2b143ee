"""How `tolman run` behaves."""

from typing import Annotated

from msgspec import Meta

from tolman.config.table import Table


class RuntimeSettings(Table, frozen=True):
    rate: Annotated[float, Meta(ge=10, le=100)] = 10.0  # ticks a second
    link_timeout: Annotated[float, Meta(ge=1, le=86_400)] = 60.0  # then an endless patrol pauses
    recordings_mb: Annotated[float, Meta(ge=1, le=100_000)] = 500.0
