"""Scenes of moving discs, and a referee that judges an `Anticipator` in them."""
