"""Carrying out orders to go somewhere: one journey at a time, in the order of an errand."""
