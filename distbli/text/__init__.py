"""Tokens, trained vectors and latent semantic analysis: arrays in, typed results out."""
