"""Nearest neighbours between two tables of vectors. `neighbours.nearest` is the way in."""
