"""The installer, which runs on the robot as root. It comes first, so it needs no other library."""
