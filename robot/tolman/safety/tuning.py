"""The governor's tuned numbers."""

import math

from msgspec import Struct


class GovernorTuning(Struct, frozen=True):
    # The rule that a run is judged by, and the worst robot and walker that it allows for.
    harmless: float = 0.05  # m/s; closing this slowly hurts nobody
    swerving: float = 2.0  # m/s² with which a walker may make for the robot
    overspeed: float = 1.25  # wheels without encoders may run this much faster than they are told

    # Chosen by hand, for what the sonars cannot vouch for.
    creep: float = 0.08  # m/s, under an override or off a closed switch
    half_blind: float = 0.12  # m/s
    standstill: float = 0.01  # m/s; an allowance smaller than this is a stop
    narrowest_band: float = 0.2  # m from the line that steering needs, even where no detour is allowed

    # Chosen by hand in simulated crowds, trading contacts against time.
    careful: float = 0.1  # m/s; the mere chance that somebody is hidden slows it no further
    wary_turn: float = 0.4  # rad/s; a quicker turn would sweep a stranger in among the walls' echoes
    leading_side: float = math.radians(80)  # from its course; farther round, it hardly closes on anybody
    behind: float = math.radians(120)  # likewise
    steps_out_at: float = 0.53  # m from the rim, where one heedless person passes a minute
    steps_out_spread: float = 0.17  # m nearer, at which e times fewer come out of hiding
    negligible: float = 0.01  # heedless people a minute
    follows_within: float = 0.55  # m from the rim
    jostles_within: float = 0.08  # m from the rim
    follows_after: float = 1.0  # s


TUNING = GovernorTuning()
