"""From a box of parts to a moving robot: `tolman init`, `flash`, `doctor` and `calibrate`."""
