"""The steps of a run and their order: load, start, map, candidates, rank, score, lexicon."""
