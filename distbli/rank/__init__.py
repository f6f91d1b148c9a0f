"""Candidates and evidence in, order and confidence out."""
