"""Word vectors and frequency lists, in the formats that they are published in."""
