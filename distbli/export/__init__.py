"""A run's results as files for other tools, and the check before any file is replaced."""
