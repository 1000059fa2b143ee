"""Installs, upgrades and rolls back a robot over ssh. `target/` is the part that runs on the robot."""
