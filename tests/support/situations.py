"""Moving scenes for the tests of the planners and of the Anticipator."""

from hypothesis import strategies

from tolman import Mover, Situation

ROBOT, TARGET = Mover(0, 0, radius=0.2), Mover(4, 0, radius=0.2)
CROSSER = Mover(2, 2, vy=-1, radius=0.3)


def situation(movers=(), walls=(), *, t=0.0, robot=ROBOT, speed=1.0, target=TARGET):
    return Situation(t, robot, speed, target, movers, walls)


def between(low, high):
    return strategies.floats(low, high, allow_subnormal=False, width=32)


any_movers = strategies.lists(
    strategies.builds(
        Mover,
        x=between(1, 5),
        y=between(-3, 3),
        vx=between(-1.5, 1.5),
        vy=between(-1.5, 1.5),
        radius=between(0.125, 0.5),
        ax=strategies.sampled_from([0.0, 0.2]),
    ),
    max_size=5,
)
any_walls = strategies.lists(
    strategies.tuples(between(0.5, 3.5), between(-2, 2), between(0.5, 3.5), between(-2, 2)), max_size=3
)
