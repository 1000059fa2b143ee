"""The runs behind every published figure: `make prove` for success rates, `make bench` for speed."""
