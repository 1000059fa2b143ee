import itertools
from random import Random

from tolman.firmware.attention import LONGEST_WAIT_MS, Attention

RING = [45.0 * k for k in range(8)]


def turns(bearings, turn_ms, velocities):
    attention = Attention([[k] for k in range(len(bearings))], bearings, turn_ms)
    return [attention.choose(*velocity) for velocity in velocities]


def test_at_rest_the_sonars_take_equal_turns_and_under_way_those_that_lead_take_more():
    assert turns(RING, 40, [(0, 0)] * 16) == [*range(8)] * 2
    for velocity, leading in [((300, 0), 0), ((0, 300), 2), ((-300, 0), 4)]:
        fired = turns(RING, 40, [velocity] * 240)
        assert fired.count(leading) > 1.6 * fired.count((leading + 4) % 8)


def test_no_sonar_waits_so_long_that_it_would_pass_for_failed():
    random = Random(0)
    for count in range(1, 13):
        bearings = [random.uniform(-180, 180) for _ in range(count)]
        speeds = [speed for _ in range(10) for speed in [(random.uniform(-3000, 3000), 0)] * 30]
        fired = turns(bearings, 75, speeds)
        for sonar in range(count):
            own = [-1, *(turn for turn, one in enumerate(fired) if one == sonar), len(fired)]
            assert max(b - a for a, b in itertools.pairwise(own)) <= max(LONGEST_WAIT_MS / 75, count)
