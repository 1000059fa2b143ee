"""The robot's devices: the sonar and motor board, and the cameras."""

from tolman.drivers.devices import as_measured, open_devices

__all__ = ["as_measured", "open_devices"]
