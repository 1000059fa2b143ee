"""Villacorta-Atienza and Makarov's experiments on the associative memory, with Tolman's beside it."""
