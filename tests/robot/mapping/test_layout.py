"""The mapping algorithms, open loop."""

import io
import math
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from tests.support.floor import RIG
from tests.support.ring_floor import RING, joined_map, referee, taught
from tolman import Pilot, codec
from tolman.fixed_point import METRE, RADIAN, Spot, degrees
from tolman.geometry import Pose
from tolman.link.floor_view import png_of
from tolman.mapping import growing, pose_graph
from tolman.mapping.amendments import Amendments
from tolman.mapping.layout import Proposal
from tolman.mapping.mapper import Source, mapped
from tolman.mapping.picture import FREE, pictures
from tolman.mapping.sections import Sections
from tolman.mapping.submaps import Match
from tolman.mapping.work import finished
from tolman.perception.range_codes import NO_ECHO, UNKNOWN
from tolman.plane import from_rows
from tolman_sim import World
from tolman_sim.paths import Line
from tolman_sim.rigs import RIGS
from tolman_sim.trials.lesson import teach_course
from tolman_sim.trials.map_referee import MapReferee
from tolman_sim.world import outline
from tolman_sim.worlds.course import Course


def mapped_pilot(routes, rig=RIG):
    pilot = Pilot(rig.robot, routes)
    pilot.finish_mapping()
    return pilot


def bent(route, gain, veer):
    """As a robot with those errors would have reckoned it."""
    headings = route.poses[:, 2] / RADIAN
    bends = (gain - 1) * headings + veer * route.along / METRE
    points = np.append(0, np.cumsum(np.diff(from_rows(route.poses)) * np.exp(1j * bends[1:])))
    poses = np.column_stack([points.real, points.imag, (headings + bends) * RADIAN])
    return replace(route, poses=poses.round().astype(np.int32))


@pytest.mark.parametrize(("gain", "veer"), [(1.12, 0.0), (1.0, -0.04), (0.9, -0.02)])
def test_a_lesson_is_straightened_from_its_own_echoes(gain, veer):
    route = bent(taught().routes[1], gain, veer)
    true = referee().truth[route.id]

    def spread(headings):
        return np.unwrap(true[:, 2] - headings).std()

    section = finished(Sections([route], (), right_angles=True).smooth(0))
    assert spread(section.headings) < 0.06 < 0.1 < spread(route.poses[:, 2] / RADIAN)


def test_shared_floor_is_joined_from_a_name_and_never_by_looks_alone():
    cognitive_map = mapped_pilot([replace(route, joins=()) for route in taught().routes]).map
    assert cognitive_map.connections("north") == "'north' joins 'south'"
    assert cognitive_map.connections("errand") == "'errand' connects to nothing"
    assert referee().planned(cognitive_map, "desk", "shelf") < 4.5  # the names alone lead round the block
    assert all(map(referee().is_right, referee().joins(cognitive_map)))
    assert referee().is_right(cognitive_map.proposals[0].link)


def test_two_lessons_that_meet_in_a_bare_corridor_do_not_slide_together():
    corridor = World(walls=[(-20, y, 20, y) for y in (-0.7, 0.7)])
    lesson = teach_course(Course(corridor, (Line([(-3, 0), (0, 0)]), Line([(0, 0), (3, 0)]))), RIG, Random(0))
    sections = Sections(lesson.routes, (), right_angles=True)
    guess = Match(sections.firsts[1] - 1, sections.firsts[1], 0j, 0.0)
    match = finished(growing.Grower(sections, Amendments()).matched(guess, 0.6, 0.1))
    along, across, _ = np.linalg.norm(match.whitening, axis=0)
    assert abs(match.shift) < 0.15 and along < 1 < 5 < across
    judge = MapReferee(lesson.routes, lesson.poses)
    assert max(judge.error(link)[0] for link in judge.joins(mapped_pilot(lesson.routes).map)) < 0.2


def test_a_confirmed_proposal_joins_all_the_floor_that_is_shared_and_the_picture_is_true():
    assert joined_map().joined_to("errand") == ["south", "north"] and not joined_map().proposals
    assert all(map(referee().is_right, referee().joins(joined_map())))
    assert referee().frame_errors(joined_map()).max() < 0.5
    walls = referee().wall_errors(joined_map(), RING)
    assert len(walls) > 500 and np.median(walls) < 0.2


def test_a_proposal_and_the_same_one_turned_half_round_have_different_ids():
    link = joined_map().amendments.confirmed[0]
    turned = replace(link, step=link.step.then(Pose(heading=math.pi)))
    assert Proposal(link, 1, Pose()).id != Proposal(turned, 1, Pose()).id


def test_a_rejected_proposal_is_not_made_again():
    pilot = mapped_pilot(taught().routes)
    pilot.reject_join(pilot.map.proposals[0].id.upper())
    pilot.finish_mapping()
    assert not any(referee().is_right(each.link) for each in pilot.map.proposals)
    with pytest.raises(ValueError, match="there is no proposal 'zzzz'"):
        pilot.confirm_join("zzzz")


def test_going_on_from_earlier_steps_gives_what_starting_afresh_does():
    routes = taught().routes
    finished(mapped(Source.of(routes[:2], Amendments()), steps := []))
    source = joined_map().source
    assert codec.pack(finished(mapped(source, steps))) == codec.pack(finished(mapped(source, [])))


def test_a_floor_too_large_for_one_window_or_a_dense_solver_comes_out_alike(monkeypatch):
    monkeypatch.setattr(growing, "_WINDOW", 12)
    monkeypatch.setattr(pose_graph, "_MOST_DENSE", 0)
    monkeypatch.setattr("tolman.mapping.straightening.SECTION_EVENTS", 50)
    cognitive_map = joined_map().with_layout(finished(mapped(joined_map().source, [])))
    assert {each.part for each in cognitive_map.layout.placings.values()} == {0}
    assert referee().frame_errors(cognitive_map).max() < 0.7
    assert all(map(referee().is_right, referee().joins(cognitive_map)))


def test_a_stored_name_on_the_wrong_spot_is_set_aside_and_never_a_shortcut():
    south, north, _ = taught().routes
    wrong = replace(north, marks=(*north.marks, (north.event_at(7.0), "desk")))  # 4 m short of the desk
    pilot = mapped_pilot([south, wrong])
    assert pilot.map.network.places["desk"] == [0]
    assert "'desk' on route 'north' is 4 m from 'desk' on route 'south'" in pilot.status.warnings[0]


def test_names_that_contradict_in_look_alike_rooms_join_nothing_until_a_person_says_which_is_right():
    south = taught().routes[0]
    twice = {part: np.concatenate([getattr(south, part)] * 2) for part in ("courses", "views", "signatures")}
    twice["poses"] = np.vstack([south.poses, south.poses + south.poses[-1] * np.int32([1, 1, 0])])
    twice["along"] = np.append(south.along, south.along + south.along[-1])
    both = replace(
        south, **twice, name="both", id="both", marks=((0, "desk"), (2 * south.event_count - 1, "lab"))
    )
    pilot = mapped_pilot([both, south])
    assert pilot.map.connections("south") == "'south' connects to nothing"
    assert len(pilot.warnings) == 2 and all("cannot all be right" in each for each in pilot.warnings)
    first = next(each for each in pilot.map.proposals if each.link.other_event < south.event_count)
    pilot.confirm_join(first.id)
    pilot.finish_mapping()
    [warning] = pilot.warnings
    assert pilot.map.joined_to("south") == ["both"] and warning.startswith(
        "'lab' on route 'south' is 8 m from"
    )


def test_a_wrong_angle_at_a_name_is_dropped_even_where_nothing_ties_the_routes(monkeypatch):
    monkeypatch.setattr("tolman.mapping.linking.AGREES", 2)
    south, north, _ = taught().routes
    right = next(join for join in north.joins if join.event == 0)
    wrong = right._replace(spot=right.spot.then(Spot(heading=degrees(130))))
    for join, refuted in (right, ()), (wrong, (wrong,)):
        placings = mapped_pilot([south, replace(north, joins=(join,))]).map.layout.placings
        assert placings[north.id].part != placings[south.id].part
        assert placings[north.id].refuted == refuted


@pytest.mark.parametrize(("sigma", "held"), [(0.1, True), (1.0, False)])
def test_a_weak_match_is_held_only_where_the_graph_expected_it(monkeypatch, sigma, held):
    def weak(self, guess, radius, swing):
        yield
        return guess._replace(fit=0.36)

    sections = Sections(taught().routes[:2], (), right_angles=True)
    grower, lab = growing.Grower(sections, Amendments()), sections.firsts[1]
    seed = Match(lab - 1, lab, 0j, math.pi / 2, 10 * np.eye(3))
    monkeypatch.setattr(growing.Grower, "matched", weak)
    monkeypatch.setattr(pose_graph.PoseGraph, "sigmas", lambda _, a, b: np.full((2, len(a)), sigma))
    growth = finished(grower.tried_with(seed, 1)).growth
    assert len(growth.tried) > 1 and (len(growth.held) > 1) == held


def test_a_false_join_in_a_stored_route_is_dropped():
    south, north, _ = taught().routes
    false = north.joins[0]._replace(event=north.event_at(5.0))
    cognitive_map = mapped_pilot([south, replace(north, joins=(*north.joins, false))]).map
    assert false in cognitive_map.layout.placings[north.id].refuted
    assert all(map(referee().is_right, referee().joins(cognitive_map)))


def test_the_graph_refuses_a_name_that_dead_reckoning_could_not():
    pilot = Pilot(RIG.robot, taught().routes, amendments=joined_map().amendments, layout=joined_map().layout)
    with pytest.raises(ValueError, match="already the name of another spot"):
        pilot.rename_place("bin", "shelf")


@pytest.mark.parametrize("code", [NO_ECHO, UNKNOWN, 0])
@pytest.mark.parametrize("events", [1, 2, 12, 40])
def test_short_routes_and_those_that_heard_nothing_are_mapped(events, code):
    def cut(route):
        parts = {part: getattr(route, part)[:events] for part in ("poses", "courses", "along", "signatures")}
        views = np.full_like(route.views[:events], code)
        return replace(route, **parts, views=views, marks=((0, "desk"),), joins=(), landmarks=())

    pilot = mapped_pilot(map(cut, taught().routes))
    assert all(math.isfinite(x + y) for line in pilot.floor().lines for _, x, y in line.points)
    assert len(pilot.floor().lines) == 3


def test_a_door_is_drawn_wide_enough_to_rehearse_in():
    rooms = World(walls=[*outline([(-1, -2), (5, -2), (5, 2), (-1, 2)]), (2, -2, 2, -0.5), (2, 0.5, 2, 2)])
    [route] = teach_course(Course(rooms, (Line([(0, 0), (4, 0)]),)), RIGS["cheap"], Random(0)).routes
    layout = mapped_pilot([route], RIGS["cheap"]).map.layout
    [(origin, cell, shades)] = finished(pictures({route.id: route}, layout))
    row, column = np.nonzero(shades != FREE)
    solid = complex(*origin) + cell * (column + 0.5 + 1j * (row + 0.5))
    assert 0.35 < np.abs(solid[:, None] - from_rows(layout.placings[route.id].poses)).min() < 0.6


def test_the_picture_is_a_png():
    shades = np.random.default_rng(0).integers(0, 256, (7, 13), np.uint8)
    assert (np.asarray(Image.open(io.BytesIO(png_of(shades)))) == shades).all()
