"""Alignment of two vector tables: arrays in, typed results out."""
