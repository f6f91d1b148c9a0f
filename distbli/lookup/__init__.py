"""A run's answer for a term: its written dictionary, or else its sources."""
