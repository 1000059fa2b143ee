"""Each module lists its `ROWS` for `make prove`."""
