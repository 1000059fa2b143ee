"""The other ends of the fleet benchmark, each run as a process of its own."""
