"""Stand-ins for the robot's two boards, so that the unchanged runtime can drive a simulated body."""

from tolman_sim.twins.serving import Twins, serve_twins

__all__ = ["Twins", "serve_twins"]
