"""How to get there now, among things that move. Points on the floor are complex numbers, x + iy."""
