"""The version of each step. Raise one with any change that alters what the step gives.

Stored work of that step is then done again, and so is whatever rests on it. Earlier steps stay.
"""

from distbli.store.records import fingerprint

VERSIONS = {
    "load": 1,
    "link": 1,
    "start": 1,
    "map": 3,
    "verdict": 4,
    "encode": 1,
    "candidates": 4,
    "rank": 6,
    "score": 1,
    "lexicon": 4,
    "embed": 1,  # of `distbli embed`: tokenising and training
    "documents": 1,  # of `distbli lsa`: tokenising and the analysis
}
ALIGNING = ("load", "link", "start", "map", "verdict")
RANKING = ("encode", "candidates", "rank")


def unit_key(step: str, name: str, *inputs: object) -> str:
    """The key under which a unit of work is stored: a hash of all that its result rests on.

    That is its step with today's version, the name of its function, and its inputs.
    """
    return fingerprint(step, VERSIONS[step], name, inputs)


def is_current(versions: dict[str, int], *steps: str) -> bool:
    """Whether a result that records these `versions` was made by today's `steps`."""
    return all(versions.get(step) == VERSIONS[step] for step in steps)
