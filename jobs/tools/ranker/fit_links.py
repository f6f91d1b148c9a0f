"""Fit the weights of method=parallel on the folder that benchmarks/prepare_hansard.py wrote.

Only its hansard-fit is fitted on, and its hansard-gold is measured on. Users' texts have all sizes
and faults, so the fit sees the debates whole, in parts, and spoilt. `make ranker-links` calls this.
"""

import argparse
import json
import pickle
import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from examples import Examples, Gold, examine, letterless_gold, read_gold, some_of
from measures import calibration_error, first_translations
from recipes import columns_of, fit_set

from distbli.align.finish import shared_alignment
from distbli.config.compose import compose_sweep
from distbli.core.language import Language
from distbli.formats.text.text_files import list_documents, read_lines
from distbli.pipeline.run_config import Config
from distbli.rank import weights
from distbli.rank.retrieval import Retrieval
from distbli.rank.space import Space
from distbli.text.parallel import linked_space
from distbli.text.tokens import encode_corpus

_ABOUT = {
    "version": 1,
    "fitted_on": "MUSE's dictionaries (Conneau et al. 2018) between French and English: their "
    "training words only, on the Canadian Hansard",
    "licence": "CC BY-NC 4.0",
}
_LANGUAGES = ("fr", "en")
_FIT_WORDS, _RULE_WORDS = 2500, 20


class Cut(NamedTuple):
    """A parallel text made of the debates."""

    every: int  # takes one document in so many,
    first: int = 0  # from this one on
    joined: int = 1  # lines that become one
    shuffled: float = 0  # the share of lines that get a wrong partner
    min_count: int = 5
    dimensions: int | None = None


_CUTS = [
    *(Cut(1), Cut(5, 1), Cut(15, 2), Cut(15, 7, dimensions=800), Cut(40, 3), Cut(40, 24)),
    *(Cut(100, 4), Cut(100, 55, dimensions=100), Cut(210, 9), Cut(210, 120), Cut(414, 33)),
    *(Cut(30, 5, joined=4), Cut(30, 18, shuffled=0.4), Cut(60, 8, min_count=2)),
]


def _lines(text: Path, cut: Cut) -> list[list[str]]:
    sides = [list_documents(str(text / name))[cut.first :: cut.every] for name in _LANGUAGES]
    pairs = [
        pair
        for partners in zip(*sides, strict=True)
        for pair in zip(*(read_lines(one.location) for one in partners), strict=False)
    ]
    lines = [
        [" ".join(side[at : at + cut.joined]) for at in range(0, len(side), cut.joined)]
        for side in zip(*pairs, strict=True)
    ]
    wrong = random.Random(0).sample(range(len(lines[0])), int(cut.shuffled * len(lines[0])))
    for at, line in zip(sorted(wrong), [lines[0][at] for at in wrong], strict=True):
        lines[0][at] = line
    return lines


def _space(text: Path, cut: Cut, cache: Path) -> Space:
    method = compose_sweep(Config, ["method=parallel"])[0].method
    if not (file := cache / f"links {cut}").exists():
        source, target = (
            encode_corpus(name, [("text", lines)], method.tokens)
            for name, lines in zip(_LANGUAGES, _lines(text, cut), strict=True)
        )
        dimensions = cut.dimensions or method.lsa.dimensions
        lsa = replace(method.lsa, min_count=cut.min_count, dimensions=dimensions)
        file.write_bytes(pickle.dumps(linked_space(source, target, lsa, 0, None, method.links)))
    found = pickle.loads(file.read_bytes())
    a, b = (Language.of(side.words, side.vectors) for side in (found.source, found.target))
    return Space.of(a, b, shared_alignment(a, b, found.signal, found.links), method.part(Retrieval))


def _examples(space: Space, gold: Gold, most: int | None = None) -> Examples:
    rows = space.source.language.rows
    words = some_of(filter(rows.__contains__, gold), most, str(len(rows)))
    return examine(space, space.known([rows[word] for word in words]), gold, columns_of("links"))


def _without_doubtful_copies(space: Space, gold: Gold) -> Gold:
    """The open files drop a copy wherever anything else is listed, so it may well be right."""
    assert space.alignment.links
    best = space.alignment.links.best(space.top(None).rows, 1)[:, 0]
    linked = zip(space.source.words, best, strict=True)
    copied = {word for word, row in linked if row >= 0 and space.target.words[row] == word}
    return {word: own for word, own in gold.items() if word not in copied or word in own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the out of prepare_hansard.py")
    parser.add_argument("cache", type=Path, help="keeps the aligned texts, as pickles")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    fitted, tested = [], []
    for cut in _CUTS:
        both = _space(args.data / "hansard", cut, args.cache)
        for space, (a, b) in ((both, _LANGUAGES), (both.reversed(), _LANGUAGES[::-1])):
            fit, test = (
                read_gold(args.data / part / f"{a}-{b}.txt", a, b)
                for part in ("hansard-fit", "hansard-gold")
            )
            fitted.append(_examples(space, _without_doubtful_copies(space, fit), _FIT_WORDS))
            fitted.append(_examples(space, letterless_gold(space.source.words), _RULE_WORDS))
            tested.append((cut, f"{a}-{b}", _examples(space, test)))
    text = json.dumps({"about": _ABOUT} | fit_set("links", fitted, []), separators=(",", ":"))
    Path(weights.__file__).with_name("links.json").write_text(f"{text}\n", "utf-8")

    print("Held-out words, whether or not the text has their translation:")
    for cut, pair, examples in tested:
        confidence, right, *_ = first_translations(examples, [weights.load("links")])
        print(
            f"{pair} {tuple(cut)!s:32}{len(right):5} words, right {100 * np.mean(right):.1f}, "
            f"confidence {100 * np.mean(confidence):.1f}, "
            f"calibration error {100 * calibration_error(confidence, right):.1f}"
        )


if __name__ == "__main__":
    main()
