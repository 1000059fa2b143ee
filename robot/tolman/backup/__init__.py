"""One archive of all that a robot has learned, and putting it back."""
