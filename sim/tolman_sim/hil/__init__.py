"""Hardware-in-the-loop: the unchanged firmware under real MicroPython, its pins wired to a simulated body."""

from tolman_sim.hil.pico import Pico

__all__ = ["Pico"]
