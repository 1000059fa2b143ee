"""Planners that compact a moving scene into one static map, the CIR, and find a timed path."""
