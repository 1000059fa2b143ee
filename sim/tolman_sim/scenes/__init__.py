"""Scenes that people describe in a file, and the `tolman sim` command that runs them."""
