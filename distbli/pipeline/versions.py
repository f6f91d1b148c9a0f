"""The version of each step. Raise one with any change that alters what the step gives.

Stored work of that step is then done again, and so is whatever rests on it. Earlier steps stay.
"""

VERSIONS = {"load": 1, "start": 1, "map": 1, "candidates": 1, "rank": 1, "score": 1, "lexicon": 1}
