"""Endo and Arkin's experiment, with their method as they print it."""
