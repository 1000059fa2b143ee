"""The Pythons of Raspberry Pi OS, set up under build/ by `python -m bench.platforms`."""
