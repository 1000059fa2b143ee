"""Each module has a `main()` that `make bench` runs."""
