"""What `tolman flash` puts on the board: the files, and the settings that it takes from `robot.toml`."""

from binascii import crc32

FOLDER = "firmware"
SETTINGS_FILE = "settings.json"
SOURCES = (
    "__init__.py",
    "attention.py",
    "board.py",
    "clock.py",
    "commands.py",
    "frames.py",
    "settings.py",
    "sonars.py",
    "wheels.py",
)
RELAY_SOURCES = (
    "__init__.py",
    "clock.py",
    "commands.py",
    "frames.py",
    "relay.py",
    "relay_board.py",
    "settings.py",
)


class Settings:
    """Pins are GPIO numbers, None for a part that is not fitted. Pairs are left, then right."""

    def __init__(
        self,
        *,
        triggers: list[int],  # for each sonar
        echoes: list[int],
        bearings_deg: list[float],
        groups: list[list[int]],  # the sonars that fire together
        sonar_power: int | None,
        motors: list[list[int]],  # forward pin, backward pin
        encoders: list[int] | None,
        switches: list[int | None],  # bumper, cliff, stop: the order of their bits in STATUS
        charger: int | None,
        battery: int | None,
        battery_full_scale_mv: int,
        top_speed_mm: int,
        track_mm: int,
        count_um: int,  # wheel travel for each encoder edge
    ) -> None:
        self.triggers = triggers
        self.echoes = echoes
        self.bearings_deg = bearings_deg
        self.groups = groups
        self.sonar_power = sonar_power
        self.motors = motors
        self.encoders = encoders
        self.switches = switches
        self.charger = charger
        self.battery = battery
        self.battery_full_scale_mv = battery_full_scale_mv
        self.top_speed_mm = top_speed_mm
        self.track_mm = track_mm
        self.count_um = count_um


def stored(sources: "tuple[str, ...]") -> list[bytes]:
    """On the board: the contents of these files, and then of the settings file."""
    contents = []
    for name in sources + (SETTINGS_FILE,):  # noqa: RUF005 (MicroPython cannot unpack into a tuple)
        with open(FOLDER + "/" + name, "rb") as file:
            contents.append(file.read())
    return contents


def fingerprint(contents: list[bytes]) -> int:
    """Of the sources in their order, then the settings file. Never 0, which means another firmware."""
    crc = 0
    for content in contents:
        crc = crc32(content, crc)
    return crc or 1
