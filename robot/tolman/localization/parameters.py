"""The tuned numbers of the localizer. docs/how-it-works.md gives the origin of the main ones."""

from msgspec import Struct

from tolman.fixed_point import degrees, fraction, metres, nats
from tolman.perception.predictor import PREDICTOR, PredictorParameters

WHOLE = 1 << 64  # a weight of one


def weight(probability: float) -> int:
    return round(probability * WHOLE)


class MotionNoise(Struct, frozen=True):
    """Standard deviations after one metre, or one radian."""

    along: int  # of position along the motion
    aside: int  # and across it
    veer: int  # of heading, by distance, in radians times ONE
    turn: int  # of heading, by turn
    gain_drift: int  # of the speed and turn gains
    gain_spread: int  # when nothing is known
    mismatch: int = fraction(0.07)  # radians a metre, from wheels of unequal size
    skids: int = fraction(0.02)  # a metre, in the lesson or now
    skid_distance: int = metres(0.1)  # the spread of a skid
    skid_angle: int = degrees(20)  # and of its turn


class BeamModel(Struct, frozen=True):
    independent_echoes: int = fraction(5)  # in a whole ring of fresh ones
    # How often something nearer hides the taught surface, and how often something farther is heard instead.
    rates: tuple[int, int] = fraction(0.3), fraction(0.15)
    adaptation: int = fraction(0.02)  # of those rates, for each fresh echo
    # Of a table's cell that was heard, that lies between taught bearings, and that lies at an edge.
    trust: tuple[int, ...] = (fraction(0.85), fraction(0.75), fraction(0.7))
    dropouts: tuple[float, ...] = (0.1, 0.2, 0.15)  # chance of no echo, for the same three kinds
    jolt_echoes: int = 8  # in a whole ring, as evidence of a kidnap
    best_odds: int = fraction(30)  # of one echo


class Parameters(Struct, frozen=True):
    with_encoders: MotionNoise = MotionNoise(*map(fraction, (0.04, 0.025, 0.035, 0.06, 0.006, 0.1)))
    from_commands: MotionNoise = MotionNoise(*map(fraction, (0.065, 0.04, 0.07, 0.12, 0.012, 0.14)))
    predictor: PredictorParameters = PREDICTOR
    beam: BeamModel = BeamModel()

    kidnap: int = weight(5e-4)  # for each scan
    kidnap_in_a_crowd: int = weight(1e-5)  # where people change many echoes at once
    divergence: int = weight(1e-4)  # a metre: a cloud loses the true pose
    wrong_hint: int = weight(0.015)  # probability
    shut_way: int = fraction(0.1)  # odds of that on taught floor, against any other
    false_cliff: int = fraction(0.01)  # likewise
    moved_while_off: int = weight(0.1)  # probability, after a restart or a gap in the readings
    luck: int = nats(0.1)  # an echo: how much worse the generic model is than the floor's own

    birth: int = fraction(0.15)  # the most of "elsewhere" that one guess takes
    birth_echoes: int = 6  # that a panorama counts as
    relapse: int = fraction(0.02)  # of "elsewhere", for each scan: it begins to sound like the best place
    copy_per_change: int = nats(0.3)  # against a copy, for each change that was foretold
    copy_per_metre: int = nats(1.2)  # the most of that which a metre of new floor pays out
    copy_per_marker: int = nats(4)  # for each colour of marker that was foretold
    # Shares of echoes that a table explains, over which belief in the changes that it foretold grows.
    good_fit: tuple[int, int] = fraction(0.57), fraction(0.72)
    off_the_tables: int = fraction(0.5)  # of a rival's weight, for each scan: it becomes a copy
    coast: int = nats(2)  # against a copy, for each metre that its original is off the tables

    slip: int = weight(0.006)  # odds that a misfit comes of one
    slip_reach: int = metres(0.3)  # over which those fall to 1/e, as they do over a skid's angle
    astray: int = weight(1e-4)  # odds that it comes of being on other floor
    slip_echoes: int = 3  # that a panorama counts as, for a slip
    wide: int = metres(0.4)  # a cloud this wide may have no particle at the true pose
    missed: int = weight(0.6)  # odds of that
    vague: int = metres(3)  # a cloud this wide is anywhere

    hypotheses: int = 12  # at most
    particles: int = 384  # in the cloud of a likely hypothesis
    few_particles: int = 48  # in that of an unlikely one


PARAMETERS = Parameters()
