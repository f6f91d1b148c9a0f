"""Fit the weights that weigh a text's candidates together with those of vectors.

Each --run is a `mixed` run from English and its folder of terms. The fit sees the `fit` halves of
the terms, and MUSE's `fit` words that are rare in the text. The report is on the `test` halves,
by the shipped weights and by ones that left the run out. `make ranker-mixed` calls this.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from examples import Examples, read_gold
from recipes import fit_set
from score_terms import key
from text_examples import Gold, inverted, read_half

from distbli.core.words import normalise_word
from distbli.pipeline.sources import read_translator
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.ranker import rank
from distbli.rank.translator import Translator
from distbli.rank.weights import Weights
from distbli.store.results import open_folder, read_results

_ABOUT = {
    "version": 2,
    "fitted_on": "half of the terms of TICO-19's termbase in Chinese, French and Spanish and of "
    "the WMT23 terminology task in German, and the training words of MUSE's dictionaries "
    "(Conneau et al. 2018) that are rare in their texts",
    "licence": "CC BY-NC 4.0",
}
# A general dictionary does not know a text's own senses, so it only labels words this rare there.
_RARE = 2
_GIVEN_AWAY = 4  # occurrences
_LEAST_REPEATS, _FEW_TERMS = 2, 300  # terms are fewer than MUSE's words, and matter more
_MISLABELLED = "zh"  # MUSE has it in traditional characters


def translators(run: Path) -> Iterator[tuple[str, Translator]]:
    """Each target language of a run from English, with its translator."""
    folder = open_folder(run)
    for row in read_results(folder):
        yield row["tgt"], read_translator(folder, row)


def labelled(translator: Translator, gold: Gold) -> Iterator[tuple[Candidates, np.ndarray]]:
    """The candidates of the gold's terms, in blocks, and which of them it lists."""
    listed = {normalise_word(term): set(map(key, targets)) for term, targets in gold.items()}
    for block in translator.mixed(list(listed)):
        rows = zip(block.terms, block.targets, strict=True)
        right = [[key(target) in listed[term] for target in targets] for term, targets in rows]
        yield block, np.array(right) & block.rivals


def examples(translator: Translator, gold: Gold, is_complete: bool = True) -> Iterator[Examples]:
    """What the fit takes of the gold's terms. See `Examples` for `is_complete`."""
    for block, right in labelled(translator, gold):
        none = np.zeros(right.shape, bool)
        yield Examples(
            block.terms,
            dict(block.evidence),
            block.rivals,
            right,
            copies=none,
            loans=none,
            is_complete=is_complete,
        )


def term_examples(translator: Translator, terms: Gold) -> Iterator[Examples]:
    """The same of a termbase, which lists only terms whose translation stands beside them.

    For a rare term that gives the answer away, so those serve for the order alone.
    """
    assert translator.text
    counts = translator.text.bitext.candidates(list(terms)).counts
    is_fair = dict(zip(terms, counts > _GIVEN_AWAY, strict=True))
    for fair in (True, False):
        yield from examples(translator, {t: terms[t] for t in terms if is_fair[t] == fair}, fair)


def rare_words(translator: Translator, muse: Path, src: str, tgt: str) -> Gold:
    """The words of a MUSE file that occur in the text, but seldom."""
    assert translator.text
    text, gold = translator.text.bitext.source, read_gold(muse / f"{src}-{tgt}.tsv.gz", src, tgt)
    held = (word for word in gold if word in text.rows)
    return {word: sorted(gold[word]) for word in held if text.counts[text.rows[word]] <= _RARE}


def report(name: str, translator: Translator, gold: Gold, sets: dict[str, Weights]) -> None:
    """Print how often the first choice is right: the text's, the vectors', and that of both."""
    hits: dict[str, list[bool]] = defaultdict(list)
    for block, right in labelled(translator, gold):
        for source in ("text", "vectors"):
            first = np.arange(len(right)), block.evidence[f"{source}_chance"].argmax(axis=1)
            hits[source] += (right & block.evidence[f"{source}_lists"])[first].tolist()
        for label, fitted in sets.items():
            best = rank(replace(block, weights=[fitted]), 1).targets
            hits[label] += (right & (block.targets == best)).any(axis=1).tolist()
    shares = ", ".join(f"{label} {100 * np.mean(marks):.1f}" for label, marks in hits.items())
    print(f"{name} ({len(hits['text']):,}): {shares}")


def fitted_examples(run: Path, golds: Path, muse: Path) -> list[Examples]:
    """All that the fit takes of one run, in both directions."""
    found: list[Examples] = []
    for language, forth in translators(run):
        terms, back = read_half(golds / f"en-{language}.tsv.gz", "fit"), forth.reversed()
        repeats = max(_LEAST_REPEATS, _FEW_TERMS // len(terms))
        found += repeats * [*term_examples(forth, terms), *term_examples(back, inverted(terms))]
        found += examples(back, rare_words(back, muse, language, "en"))
        if language != _MISLABELLED:
            found += examples(forth, rare_words(forth, muse, "en", language))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("muse_open", type=Path)
    parser.add_argument("--run", nargs=2, type=Path, action="append", metavar=("OUT", "GOLD"))
    args = parser.parse_args()
    by_run = {run: fitted_examples(run, golds, args.muse_open / "fit") for run, golds in args.run}

    def fit(without: Path | None) -> dict[str, Any]:
        seen = [block for run in by_run if run != without for block in by_run[run]]
        return {"about": _ABOUT} | fit_set("mixed", seen, base=[])

    stored = fit(without=None)
    for run, golds in args.run:
        sets = {"shipped": Weights.of(stored), "left out": Weights.of(fit(without=run))}
        for language, forth in translators(run):
            terms = read_half(golds / f"en-{language}.tsv.gz", "test")
            rare = rare_words(forth, args.muse_open / "test", "en", language)
            report(f"en-{language} terms", forth, terms, sets)
            report(f"en-{language} rare words", forth, rare, sets)
    text = json.dumps(stored, separators=(",", ":"))
    Path(weights.__file__).with_name("mixed.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
