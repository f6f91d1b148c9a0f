"""The kinds of evidence that a pair may have. Each is a `rank.candidates.Source`."""
