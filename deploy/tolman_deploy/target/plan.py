"""What the laptop asks for. Each release keeps its plan, so later installers must read these fields."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tolman.errors import JobError

FORMAT = 1


@dataclass(frozen=True)
class Plan:
    robot: str
    version: str
    fingerprint: str  # of all that goes into the release
    system_modules: dict[str, str]  # what the release imports from the system, and the apt package of each
    uart: bool  # a Pixy2 is wired to the Pi's own serial pins
    format: int = FORMAT

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def read(cls, path: Path) -> "Plan":
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise JobError("a newer Tolman deployed this robot; upgrade the one on this computer")
        return cls(**fields)
