"""Trials of teaching and repeating. `python -m bench.routes` runs any of them, to study its failures."""
