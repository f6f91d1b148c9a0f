"""Fit the weights that weigh a text, a weak map and a word's kin together.

It reads the pairs of weak_pairs.py, and reports on each by weights that left its language out.
`make ranker-weak` calls this.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from examples import Examples, read_gold, some_of
from fit_mixed import examples, term_examples
from measures import calibration_error, first_translations
from recipes import fit_set
from text_examples import inverted
from weak_pairs import CIPHERED

from distbli.pipeline.sources import read_translator
from distbli.rank import weights
from distbli.rank.weights import Weights
from distbli.store.results import open_folder, read_results

_ABOUT = {
    "version": 1,
    "fitted_on": "half of the terms of GATITOS in seven languages of OLDI Seed, and the training "
    "words of MUSE's dictionaries (Conneau et al. 2018) from French, on the Canadian Hansard",
    "licence": "CC BY-NC 4.0",
}
_FOLDS = 4
_MOST_WORDS, _MOST_WORDS_BACK = 4000, 800


def both_ways(folder: Path) -> Iterator[list[Examples]]:
    """The examples of one language's pair: into English, and from it."""
    run = open_folder(folder / "run")
    (row,) = read_results(run)
    forth, listed = read_translator(run, row), read_gold(folder / "gold.tsv", row["src"], "en")
    gold = {word: sorted(own) for word, own in listed.items()}
    for way, own, most in (
        (forth, gold, _MOST_WORDS),
        (forth.reversed(), inverted(gold), _MOST_WORDS_BACK),
    ):
        assert way.seeds and way.has_weak_map
        words = some_of(own.keys() - way.seeds.translations.keys(), most, salt="")
        asked = {word: own[word] for word in words}
        if (
            row["src"] == CIPHERED
        ):  # whose gold lists all translations, but of one side's words only
            yield list(examples(way, asked, is_complete=way is forth))
        else:
            yield list(term_examples(way, asked))


def report(name: str, blocks: list[Examples], fitted: Weights) -> None:
    """Print how many first translations are right, and how well their confidence holds."""
    firsts = [first_translations(block, [fitted]) for block in blocks]
    right = np.concatenate([first.right for first in firsts])
    confidence = np.concatenate([first.confidence for first in firsts])
    print(
        f"{name}: {right.sum():,} of {len(right):,} answers are right ({100 * right.mean():.1f}), "
        f"mean confidence {100 * confidence.mean():.1f}, "
        f"calibration error {100 * calibration_error(confidence, right):.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="the out of weak_pairs.py")
    folders = sorted(parser.parse_args().pairs.iterdir())
    by_language = {folder.name: list(both_ways(folder)) for folder in folders}

    def fit(without: list[str]) -> dict[str, Any]:
        ways = (way for name in by_language if name not in without for way in by_language[name])
        return {"about": _ABOUT} | fit_set("weak", [one for way in ways for one in way], base=[])

    for fold in range(_FOLDS):
        fitted = Weights.of(fit(without=(left_out := list(by_language)[fold::_FOLDS])))
        for name in left_out:
            for pair, blocks in zip((f"{name}-en", f"en-{name}"), by_language[name], strict=True):
                report(pair, blocks, fitted)
    text = json.dumps(fit(without=[]), separators=(",", ":"))
    Path(weights.__file__).with_name("weak.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
