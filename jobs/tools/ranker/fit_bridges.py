"""Fit the weights for candidates that are composed through third languages.

Each run holds all pairs among English and a few other languages. A direction to or from English is
composed through one, two or three of the others, so that a real gold can label it. The fit sees
the `fit` part of each gold, and nothing of the language TESTED, on which it reports.
`make ranker-bridges` calls this.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from examples import Examples, read_gold, some_of
from measures import calibration_error
from recipes import fit_set
from score_terms import key
from text_examples import Gold, inverted, read_half

from distbli.core.words import normalise_word
from distbli.pipeline.sources import read_leg
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.ranker import rank
from distbli.rank.sources.bridges import BridgeSource, Leg
from distbli.store.results import open_folder, read_results

_ABOUT = {
    "version": 1,
    "fitted_on": "the training words of MUSE's dictionaries (Conneau et al. 2018) between English "
    "and French, German and Spanish, half of the terms of TICO-19's termbase in French, Spanish "
    "and Swahili, and half of those of GATITOS in Crimean Tatar and Guarani",
    "licence": "CC BY-NC 4.0",
}
_ENGLISH = "en"
_WORDS = 1500  # of one gold, for each choice of bridges


@cache
def leg(run: Path, src: str, tgt: str) -> Leg:
    """A direction of a run, which may have been run the other way."""
    rows = {(row["src"], row["tgt"]): row for row in read_results(open_folder(run))}
    return read_leg(open_folder(run), rows.get((src, tgt)) or rows[tgt, src], src)


def other_languages(run: Path) -> list[str]:
    """A run's languages besides English."""
    rows = read_results(open_folder(run))
    return sorted({row[side] for row in rows for side in ("src", "tgt")} - {_ENGLISH})


def sources(
    runs: tuple[Path, Path], src: str, tgt: str, languages: list[str]
) -> Iterator[BridgeSource]:
    """A direction through each choice of the other `languages`, with a leg from each run."""
    others = [name for name in languages if name not in (src, tgt)]
    for count in range(1, len(others) + 1):
        for chosen in combinations(others, count):
            yield BridgeSource(
                {name: (leg(runs[0], src, name), leg(runs[1], name, tgt)) for name in chosen}
            )


def labelled(source: BridgeSource, gold: Gold) -> Iterator[tuple[Candidates, np.ndarray]]:
    """The candidates of some of the gold's terms, in blocks, and which of them it lists."""
    listed = {normalise_word(term): set(map(key, targets)) for term, targets in gold.items()}
    terms = some_of(filter(source.spelling_of, listed), _WORDS, salt="".join(source.legs))
    for block in source.candidates(terms, 1):
        rows = zip(block.terms, block.targets, strict=True)
        right = [[key(target) in listed[term] for target in targets] for term, targets in rows]
        yield block, np.array(right) & block.rivals


def examples(choices: Iterator[BridgeSource], gold: Gold) -> Iterator[Examples]:
    """What the fit takes of the gold's terms."""
    for source in choices:
        for block, right in labelled(source, gold):
            none = np.zeros(right.shape, bool)
            columns = dict(block.evidence)
            yield Examples(block.terms, columns, block.rivals, right, none, none, is_complete=True)


def words(muse: Path, src: str, tgt: str) -> Gold:
    """One file of a folder of MUSE's dictionaries."""
    gold = read_gold(muse / f"{src}-{tgt}.tsv.gz", src, tgt)
    return {word: sorted(translations) for word, translations in gold.items()}


def fitted_examples(args: argparse.Namespace) -> Iterator[Examples]:
    """Legs of vectors, legs of text, and one of each."""
    vectors, muse = args.vectors, args.muse_open / "fit"
    mapped = [name for name in other_languages(vectors) if name != args.tested]
    for name in mapped:
        for src, tgt in ((name, _ENGLISH), (_ENGLISH, name)):
            yield from examples(
                sources((vectors, vectors), src, tgt, mapped), words(muse, src, tgt)
            )
    for text, folder in args.text:
        linked = other_languages(text)
        for name in linked:
            terms = read_half(folder / f"{_ENGLISH}-{name}.tsv.gz", "fit")
            yield from examples(sources((text, text), _ENGLISH, name, linked), terms)
            yield from examples(sources((text, text), name, _ENGLISH, linked), inverted(terms))
            if name in mapped:
                both = [other for other in linked if other in mapped]
                yield from examples(sources((text, vectors), _ENGLISH, name, both), terms)


def report(name: str, source: BridgeSource, gold: Gold, fitted: weights.Weights) -> None:
    """Print how often the first choice is right, by the legs' confidences alone and as ranked."""
    ((block, right),) = labelled(source, gold)
    best = rank(replace(block, weights=[fitted]), 1)
    is_right, confidence = (right & (block.targets == best.targets)).any(1), best.confidence[:, 0]
    print(
        f"{name} via {'+'.join(source.legs)}: summed {100 * right[:, 0].mean():.1f}, "
        f"ranked {100 * is_right.mean():.1f}, mean confidence {100 * confidence.mean():.1f}, "
        f"calibration error {100 * calibration_error(confidence, is_right):.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="a run on vectors")
    parser.add_argument("muse_open", type=Path)
    parser.add_argument("tested", help="one of that run's languages")
    parser.add_argument(
        "--text", type=Path, nargs=2, action="append", required=True, metavar=("RUN", "GOLD")
    )
    args = parser.parse_args()
    stored = {"about": _ABOUT} | fit_set("bridges", list(fitted_examples(args)), base=[])
    text = json.dumps(stored, separators=(",", ":"))
    Path(weights.__file__).with_name("bridges.json").write_text(f"{text}\n", "utf-8")
    runs, languages = (args.vectors, args.vectors), other_languages(args.vectors)
    for src, tgt in ((args.tested, _ENGLISH), (_ENGLISH, args.tested)):
        gold = words(args.muse_open / "test", src, tgt)
        for source in sources(runs, src, tgt, languages):
            report(f"{src}-{tgt}", source, gold, weights.Weights.of(stored))


if __name__ == "__main__":
    main()
