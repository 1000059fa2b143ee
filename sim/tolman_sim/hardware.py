"""How a simulated robot's parts fall short. The robot's own code is told none of this."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

Share = Annotated[float, Meta(ge=0, le=1)]
Seconds = Annotated[float, Meta(ge=0, le=5)]
Metres = Annotated[float, Meta(ge=0, le=1000)]
Gain = Annotated[float, Meta(ge=0.1, le=10)]


class Hardware(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are flawless parts. Noise is a standard deviation, as a share of the true value."""

    range_noise: Share = 0.0
    dropouts: Share = 0.0  # pings that bring no echo
    max_incidence_deg: Annotated[float, Meta(ge=0, le=90)] = 90.0  # a wall met more aslant is missed
    corner_range: Metres = 0.0  # within it, an edge or a corner echoes from any direction
    second_bounces: bool = False  # sound that glances off a wall may come back by way of a second one
    floor_echoes: Share = 0.0  # pings that the floor answers, unless something is nearer
    floor_range: Metres = 1.0  # where the cone meets the floor
    crosstalk: Share = 0.0  # pings ended early by the echo of a neighbour on the ring
    foreign_pings: Share = 0.0  # pings ended early by another robot that is inside the cone
    sweep: Seconds = 0.0  # to fire the whole ring in turn; 0 fires it all at each reading
    attentive: bool = False  # those that face the travel get more of the turns, by the firmware's rule
    optical_noise: Share = 0.0  # m, of a lidar or a time-of-flight sensor; the figures above are for sonars
    optical_dropouts: Share = 0.0

    motor_noise: Share = 0.0
    slip: Share = 0.0  # noise in the travel that each wheel loses to the floor, unseen by encoders
    dead_band: Annotated[float, Meta(ge=0, le=3)] = 0.0  # m/s; the body's `min_speed` holds too
    delay: Seconds = 0.0
    imbalance: Annotated[float, Meta(ge=-1, le=1)] = 0.0  # how much faster the right motor is than the left
    wheel_mismatch: Annotated[float, Meta(ge=-0.5, le=0.5)] = 0.0  # how much larger the right wheel is
    skid: Annotated[float, Meta(ge=-5, le=5)] = 0.0  # m that the right wheel spins once; negative, the left
    skid_after: Metres = 0.0  # that the wheel has turned by then
    veer: Share = 0.0  # rad/m, a standard deviation; drawn for each drive
    speed_gain: Gain = 1.0
    turn_gain: Gain = 1.0
    gain_spread: Share = 0.0  # each gain is drawn for each drive; two draws differ by up to this
    encoders: bool = False
    gyro: bool = False  # of use only with encoders
    gyro_noise: Share = 0.0  # rad/s
    gyro_bias: Annotated[float, Meta(ge=-1, le=1)] = 0.0  # rad/s
    bumper: bool = False
    cliff_sensor: bool = False

    camera_range: Annotated[float, Meta(ge=0, le=50)] = 5.0  # 0 for a robot with no camera
    blob_noise: Share = 0.0  # of the distance
    bearing_noise: Share = 0.0  # rad
    missed_blobs: Share = 0.0
    false_blobs: Share = 0.0  # frames that hold one
    split_blobs: Share = 0.0
    clipped_blobs: bool = False  # a blob cut by the frame's edge looks narrower, and so farther


IDEAL = Hardware()

# Endo and Arkin keep 95% of their noise within 10%. The gains and veer are ours: no two drives are alike.
PAPER = Hardware(
    range_noise=0.05, motor_noise=0.05, veer=0.02, gain_spread=0.1, blob_noise=0.05, bearing_noise=0.01
)

# Smooth walls, which mirror sound. Diffraction at an edge is weak, so it does not carry to the full range.
SPECULAR = replace(PAPER, dropouts=0.05, max_incidence_deg=27.0, corner_range=3.0, second_bounces=True)

# HC-SR04s, two geared motors with no encoders, and a Pixy2.
CHEAP = Hardware(
    range_noise=0.05,
    dropouts=0.05,
    max_incidence_deg=45.0,
    crosstalk=0.01,
    foreign_pings=0.1,
    sweep=1 / 3,
    attentive=True,
    motor_noise=0.05,
    slip=0.03,
    dead_band=0.06,
    delay=0.1,
    imbalance=0.01,
    veer=0.02,
    gain_spread=0.25,
    camera_range=4.0,
    blob_noise=0.08,
    bearing_noise=0.01,
    missed_blobs=0.05,
    false_blobs=0.005,
    split_blobs=0.02,
    clipped_blobs=True,
)

# A factory-made base: encoders, and wheels held to their speeds by its own controller.
_SERVO = Hardware(
    motor_noise=0.02, slip=0.01, delay=0.1, wheel_mismatch=0.005, encoders=True, bumper=True, camera_range=0.0
)

# Two arrays of eight Polaroid sonars, each disc firing for 40 ms in turn.
PIONEER = replace(
    _SERVO,
    range_noise=0.01,
    dropouts=0.02,
    max_incidence_deg=45.0,
    corner_range=3.0,
    crosstalk=0.01,
    sweep=0.32,
)
CREATE2 = replace(_SERVO, slip=0.02, cliff_sensor=True, optical_noise=0.01, optical_dropouts=0.005)
TURTLEBOT = replace(
    _SERVO,
    bumper=False,
    optical_noise=0.015,
    optical_dropouts=0.005,
    gyro=True,
    gyro_noise=0.003,
    gyro_bias=0.002,
)
