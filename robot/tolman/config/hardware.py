"""The optional tables of `robot.toml` that describe the parts."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta

from tolman.config.table import Table

PICO_PINS = (*range(23), 26, 27, 28)
ANALOGUE_PINS = (26, 27, 28)
MAX_EDGE_RATE = 4000  # a second, of each encoder; at three times this their interrupts take all of an RP2040
DEAD_MAN = 0.25  # seconds

BaseKind = Literal["pioneer", "create2", "ros2"]
_BASE_KINDS = get_args(BaseKind)
Metres = Annotated[float, Meta(gt=0, le=2)]
Volts = Annotated[float, Meta(gt=0, le=100)]


class Pins(Table, frozen=True):
    """The Pico's GPIO numbers. A part that is left out is not fitted."""

    trigger: tuple[int, ...]  # for each sonar, in the order of `bearings_deg`; sonars may share one
    echo: tuple[int, ...]
    left_motor: tuple[int, int]  # the input that drives it forward, then backward
    right_motor: tuple[int, int]
    encoders: tuple[int, int] | None = None  # one channel of the left, then of the right
    sonar_power: int | None = None
    bumper: int | None = None
    cliff: int | None = None
    stop_switch: int | None = None
    battery: int | None = None
    charger: int | None = None

    def __post_init__(self) -> None:
        users: dict[int, str] = {}
        for key in self.__struct_fields__:
            value = getattr(self, key)
            pins = [] if value is None else [value] if isinstance(value, int) else value
            for pin in set(pins) if key == "trigger" else pins:
                if pin not in PICO_PINS:
                    raise ValueError(f"`{key}` names pin {pin}, but a Pico has GP0 to GP22 and GP26 to GP28")
                if pin in users:
                    raise ValueError(f"pin {pin} is used by `{users[pin]}` and again by `{key}`")
                users[pin] = key
        if self.battery is not None and self.battery not in ANALOGUE_PINS:
            raise ValueError("`battery` must be an analogue pin: 26, 27 or 28")
        if len({pin % 16 for pin in self.left_motor + self.right_motor}) < 4:
            raise ValueError("two motor pins are 16 apart, and such pins share one PWM channel")


class Board(Table, frozen=True):
    port: str | None = None  # a device or tcp://host:port; the one Pico on USB if absent
    driver: str = "serial"  # or a ready-made base, or a class of the user's own, as "module:Class"
    pins: Pins | None = None
    dead_man: Annotated[float, Meta(ge=0, le=3)] | None = None  # s that the wheels run on with no command
    options: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)

    def __hash__(self) -> int:
        return hash((self.port, self.driver, self.pins))

    @property
    def run_on(self) -> float:
        """The seconds that the guard allows for the wheels to run on, should the runtime die."""
        if self.dead_man is None:
            return DEAD_MAN if self.driver in _BASE_KINDS else 0.0
        return self.dead_man


class Wheels(Table, frozen=True):
    track: Metres | None = None  # between the wheels; the body's width if absent
    top_speed: Annotated[float, Meta(ge=0.05, le=10)] = 0.6  # at full power; calibration corrects it
    edges_per_metre: Annotated[float, Meta(ge=20, le=20_000)] | None = None  # rising and falling, one channel

    def track_on(self, radius: float) -> float:
        return self.track or 2 * radius


class Colour(Table, frozen=True):
    """A marker. Its distance is judged from its size."""

    label: Annotated[str, Meta(min_length=1, max_length=40)]
    width: Metres
    height: Metres | None = None  # with this, a marker that is partly hidden is still placed well
    signature: Annotated[int, Meta(ge=1, le=7)] | None = None  # Pixy2
    hue_deg: Annotated[float, Meta(ge=0, le=360)] | None = None  # Pi camera: red 0, green 120, blue 240
    min_saturation: Annotated[float, Meta(ge=0.1, le=1)] = 0.45


class Camera(Table, frozen=True):
    driver: str = "pixy2"  # or "pi", or a class of the user's own, as "module:Class"
    port: str | None = None  # the Pixy2's; without it there is no Pixy2
    baud: Annotated[int, Meta(ge=1200, le=2_000_000)] = 115200
    fov_deg: Annotated[float, Meta(gt=0, le=360)] = 60.0
    ahead: Annotated[float, Meta(ge=-1, le=1)] = 0.0  # from the robot's centre to the lens
    movers: tuple[str, ...] = ()  # labels known to be worn by things that move
    colours: Annotated[tuple[Colour, ...], Meta(max_length=32)] = ()

    def __post_init__(self) -> None:
        for key in ("label", "signature"):
            values = [getattr(colour, key) for colour in self.colours if getattr(colour, key) is not None]
            if len(set(values)) < len(values):
                raise ValueError(f"two colours have the same `{key}`")


class Battery(Table, frozen=True):
    """Thresholds in volts."""

    warn: Volts
    low: Volts  # refuses errands and goes home
    empty: Volts  # stops, and a deployed robot shuts down
    divider: Annotated[float, Meta(ge=1, le=100)] = (
        4.3  # battery volts for each volt at the pin: 33k over 10k
    )
    full: Volts | None = None  # straight off the charger
    shutdown_after: Annotated[float, Meta(ge=1, le=86_400)] = 30.0  # seconds of being empty

    def __post_init__(self) -> None:
        if not (self.full or self.warn) >= self.warn >= self.low >= self.empty:
            raise ValueError("the thresholds must fall in the order `full`, `warn`, `low`, `empty`")

    def could_read(self, volts: float) -> bool:
        """Whether this battery can be at that voltage while it runs a robot.

        Cells collapse, or their protection cuts them off, a fifth below `empty`. Lithium, nickel and lead
        cells are all full by 1.4 times it. The converter and the divider are good to 3%.
        """
        return 0.8 * self.empty <= volts <= 1.03 * (self.full or max(1.4 * self.empty, self.warn))
