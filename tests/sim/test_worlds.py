import math
from itertools import groupby
from random import Random

import numpy as np
import pytest

from tolman_sim import Box, Simulation, World
from tolman_sim.rigs import RIGS
from tolman_sim.teachers import ClumsyTeacher, Teacher
from tolman_sim.walkers import Follower
from tolman_sim.world import outline
from tolman_sim.worlds.floor_plan import FloorPlan
from tolman_sim.worlds.furnishing import OPEN_ROOM, add_stairs, gap_to, move_furniture
from tolman_sim.worlds.mazes import maze
from tolman_sim.worlds.people import people_along
from tolman_sim.worlds.rooms import room


def least_clearance(course):
    return min(course.world.clearance(x, y) for x, y in course.line.points)


@pytest.mark.parametrize("junctions", range(3, 9))
def test_a_maze_route_passes_so_many_junctions(junctions):
    course = maze(Random(junctions), junctions, legs=3)
    assert least_clearance(course) == pytest.approx(0.6)

    def ways_out(x, y):
        return sum(
            course.world.in_sight((x, y), (x + dx, y + dy))
            for dx, dy in ((0.7, 0), (-0.7, 0), (0, 0.7), (0, -0.7))
        )

    stretches = groupby(ways_out(x, y) > 2 for x, y in course.line.points)
    assert sum(branching and len(list(points)) > 6 for branching, points in stretches) == junctions


@pytest.mark.parametrize("seed", range(6))
def test_a_room_has_a_clear_route_with_stairs_beside_it(seed):
    random = Random(seed)
    course = add_stairs(room(random, doorway=seed % 2), random)
    assert course.line.length >= 12
    assert least_clearance(course) > 0.29
    assert [gap_to(course.line, well) >= 0.7 for well in course.world.stairs] == [True]


def test_a_fifth_of_the_furniture_moves_sometimes_onto_the_line_which_stays_open():
    gaps = []
    for seed in range(25):
        course = room(Random(seed))
        world, line = move_furniture(course, Random(seed)), course.line
        moved = set(world.furniture) - set(course.world.furniture)
        assert len(moved) == 3
        assert FloorPlan(world, OPEN_ROOM).way(line.at(0), line.at(line.length), line, 0.5)
        gaps += [gap_to(line, piece) for piece in moved]
    assert min(gaps) < 0.15


def test_a_plan_needs_room_and_keeps_off_stairs():
    def way_through(gap, stairs=()):
        walls = [*outline([(0, -2), (6, -2), (6, 2), (0, 2)]), (3, -2, 3, -gap / 2), (3, gap / 2, 3, 2)]
        return FloorPlan(World(walls, stairs=stairs)).way((1, 1), (5, 1))

    assert way_through(0.8).distance_to(3, 0) < 0.08
    assert way_through(0.5) is None
    assert way_through(0.8, [Box(3, 0, 0.5, 0.5)]) is None


def test_half_of_the_people_give_way_and_all_keep_walking():
    course = room(Random(1))
    simulation = Simulation(course.world)
    people = [simulation.add_mover(each) for each in people_along(course, Random(1), 4, clear_of=(1, 1))]
    assert sum(person.gives_way for person in people) == 2
    speeds = []
    for _ in range(600):
        simulation.advance(0.1)
        speeds.append([math.hypot(person.vx, person.vy) / person.speed for person in people])
        assert all(course.world.clearance(person.x, person.y) >= person.radius for person in people)
    assert np.mean(speeds, axis=0).min() > 0.85


@pytest.mark.parametrize("rig", RIGS)
def test_both_teachers_get_there_untouched_and_the_clumsy_one_is_clumsy(rig):
    course = room(Random(3), [30], doorway=True)

    def commands(make_teacher):
        body = Simulation(course.world).add_robot(RIGS[rig].robot, course.line.pose_at(0), RIGS[rig].hardware)
        follower, teacher, sent = body.simulation.add_mover(Follower(body)), make_teacher(body), []
        while not teacher.done:
            sent.append(teacher.drive())
            body.command(sent[-1])
            body.simulation.advance(0.1)
        assert math.dist(body.pose[:2], course.line.at(course.line.length)) < 0.1
        assert math.dist(body.pose[:2], (follower.x, follower.y)) == pytest.approx(1, abs=0.1)
        assert not body.contacts
        return sent

    tidy = commands(lambda body: Teacher(body, course.line))
    clumsy = commands(lambda body: ClumsyTeacher(body, course.line, Random(0)))
    assert len(clumsy) > 1.5 * len(tidy)
    assert min(twist.vx for twist in clumsy) < 0 <= min(twist.vx for twist in tidy)
