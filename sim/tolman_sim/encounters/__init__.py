"""Trials of the whole `Pilot` among things that move."""
