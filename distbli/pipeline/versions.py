"""The version of each step. Raise one with any change that alters what the step gives.

Stored work of that step is then done again, and so is whatever rests on it. Earlier steps stay.
"""

from distbli.store.records import fingerprint, summarised

VERSIONS = {
    "load": 1,
    "start": 1,
    "map": 2,
    "verdict": 2,
    "encode": 1,
    "candidates": 3,
    "rank": 3,
    "score": 1,
    "lexicon": 2,
}
ALIGNING = ("load", "start", "map")
RANKING = ("encode", "candidates", "rank")
# A version that is only quicker than these earlier ones leaves their results as they are.
_STILL_SERVING = {("map", 2): (1,)}
# Format 1 began with unit keys that named a Python module. They still find that work.
_FIRST_MODULES = {
    "chance_level": "distbli.align.signal",
    "spectral_seeds": "distbli.align.spectral",
    "finish": "distbli.align.finish",
    "paired_lsa": "distbli.text.paired",
    "shared_alignment": "distbli.text.dictionary",
}


def plug_in_key(digest: str) -> str:
    """What stands for a method's plug-ins in keys. Stored results hold it, so the 3 stays."""
    return fingerprint(3, digest)


def unit_keys(step: str, name: str, plug_ins: str, arguments: tuple[object, ...]) -> list[str]:
    """The key of a step's unit `name` with these arguments, and then any that it once had."""
    serving, given = _serving(step), summarised(arguments)
    keys = [fingerprint(step, version, name, plug_ins, given) for version in serving]
    if 1 in serving:
        module = _FIRST_MODULES.get(name, "distbli.align.starts")
        keys.append(fingerprint(plug_ins, module, name, given))
    return keys


def is_current(versions: dict[str, int], *steps: str) -> bool:
    """Whether a result that records these `versions` was made by today's `steps`."""
    return all(versions.get(step, 1) in _serving(step) for step in steps)


def _serving(step: str) -> tuple[int, ...]:
    return VERSIONS[step], *_STILL_SERVING.get((step, VERSIONS[step]), ())
