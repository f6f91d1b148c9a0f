"""Raw and parallel text."""
