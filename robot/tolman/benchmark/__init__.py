"""Fixed work for `tolman bench`, which needs no simulator and no hardware."""
