from tolman import load_robot
from tolman.config.broker import Broker
from tolman_sim import IDEAL, Simulation
from tolman_sim.demo import scene
from tolman_sim.teachers import Teacher


def test_every_crosser_hits_a_robot_that_keeps_to_the_route(tmp_path):
    simulation = Simulation(scene.ROOM)
    body = simulation.add_robot(load_robot(scene.write_robot_file(tmp_path, Broker())), scene.START, IDEAL)
    scene.set_crossers(body)
    teacher = Teacher(body, scene.LINE)
    while not teacher.done:
        body.command(teacher.drive())
        simulation.advance(0.05)
    spots = {round(contact.x) for contact in body.contacts if contact.what == "mover"}
    assert len(spots) == len(scene.CROSSINGS)
