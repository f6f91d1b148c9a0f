"""The ranker's weights: one JSON file for each kind of evidence that a method has at hand.

They are the same for every language. `make ranker` fits them.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from distbli.rank.network import Network
from distbli.rank.retrieval import Retrieval

LARGE_WORDS = 25_000  # on both sides. The other sets were fitted on tables of up to 20,000.


@dataclass(frozen=True)
class Weights:
    """One set. Without an `order`, the candidates keep that of the retrieval."""

    order: Network | None
    confidence: Network
    about: dict[str, Any]  # its name, version, and the data that it was fitted on, with the licence

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Weights":
        """A set from the JSON of its file."""
        order = Network.of(stored["order"]) if "order" in stored else None
        return cls(order, Network.of(stored["confidence"]), stored["about"])


@cache
def load(name: str) -> Weights:
    """The set of this name. Its `about` gains a fingerprint of the file."""
    text = files(__name__).joinpath(f"{name}.json").read_text("utf-8")
    weights = Weights.of(json.loads(text))
    weights.about["fingerprint"] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return weights


def names(settings: Retrieval, words: int = 0) -> list[str]:
    """The sets that rank in a shared space whose smaller table has this many `words`.

    Each builds on the one before it.
    """
    if settings.space != "mapped":
        return ["lsa"]
    if settings.encoder:
        return ["spelling", "encoder"]
    if not settings.spelling:
        return ["geometry"]
    return ["spelling", "large"] if words >= LARGE_WORDS else ["spelling"]


def described(settings: Retrieval, reads_both: bool = False) -> dict[str, dict[str, Any]]:
    """The `about` of every set that a method may use, by name. It may read text and vectors."""
    used = ["text"] if settings.space == "links" else names(settings, LARGE_WORDS)
    if reads_both or (settings.encoder and settings.space == "links"):
        used += ["text", "mixed", "weak"]
    if settings.encoder:
        used.append("encoder_alone")
    return {name: load(name).about for name in used}


def caveat(name: str, model: str) -> str | None:
    """A warning, unless the confidence of the set `name` is known to hold with this encoder."""
    known = load(name).about["holds_with"]
    if model.rpartition("/")[2].lower() in (path.rpartition("/")[2].lower() for path in known):
        return None
    words = "phrases and words without a vector" if name == "encoder_alone" else "the dictionary"
    return (
        f"the confidence of {words} is known to hold with {' and '.join(known)}; with {model} it "
        "puts entries in order, but may be too high or too low"
    )
