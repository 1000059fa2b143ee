"""Worlds to drive in: generated, or loaded from maps."""
