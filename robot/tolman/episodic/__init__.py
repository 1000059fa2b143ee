"""Episodic memory: what was taught, and where in it the robot is now."""
