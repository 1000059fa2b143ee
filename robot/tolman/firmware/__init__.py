"""MicroPython for the sonar and motor board. `frames`, `commands` and `settings` also run under CPython."""
