"""A camera above the floor: pictures in, and for each marked robot what moves round it out."""
