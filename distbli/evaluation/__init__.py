"""Scores of dictionaries against gold: arrays in, typed results out."""
