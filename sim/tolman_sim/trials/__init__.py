"""Teach a `Pilot`, send it somewhere, and judge it by what really happened."""
