"""Fit the weights that weigh a text's candidates together with those of vectors.

FITTED and TESTED are `mixed` runs from English, each followed by its folder of terms. The fit sees
the `fit` halves of the first run's terms, and MUSE's `fit` words that are rare in its text. The
report is on the other run, whose languages the fit has not seen. `make ranker-mixed` calls this.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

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
from distbli.store.results import open_folder, read_results

_ABOUT = {
    "version": 1,
    "fitted_on": "half of the terms of TICO-19's termbase in Chinese, French and Spanish, and the "
    "training words of MUSE's dictionaries (Conneau et al. 2018) that are rare in its text",
    "licence": "CC BY-NC 4.0",
}
# A general dictionary does not know a text's own senses, so it only labels words this rare there.
_RARE = 3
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


def examples(translator: Translator, gold: Gold) -> Iterator[Examples]:
    """What the fit takes of the gold's terms."""
    for block, right in labelled(translator, gold):
        none = np.zeros(right.shape, bool)
        yield Examples(
            block.terms,
            dict(block.evidence),
            block.rivals,
            right,
            copies=none,
            loans=none,
            is_complete=True,
        )


def rare_words(translator: Translator, muse: Path, src: str, tgt: str) -> Gold:
    """The words of a MUSE file that occur in the text, but seldom."""
    assert translator.text
    text, gold = translator.text.bitext.source, read_gold(muse / f"{src}-{tgt}.tsv.gz", src, tgt)
    held = (word for word in gold if word in text.rows)
    return {word: sorted(gold[word]) for word in held if text.counts[text.rows[word]] <= _RARE}


def report(name: str, translator: Translator, gold: Gold, fitted: weights.Weights) -> None:
    """Print how often the first choice is right: the text's, the vectors', and that of both."""
    marks: dict[str, list[bool]] = {"text": [], "vectors": [], "mixed": []}
    confidence: list[float] = []
    for block, right in labelled(translator, gold):
        rows, both = np.arange(len(right)), rank(replace(block, weights=[fitted]), 1)
        for source in ("text", "vectors"):
            first = block.evidence[f"{source}_behind"].argmax(axis=1)
            marks[source] += (right & block.evidence[f"{source}_lists"])[rows, first].tolist()
        marks["mixed"] += (right & (block.targets == both.targets)).any(axis=1).tolist()
        confidence += both.confidence[:, 0].tolist()
    shares = ", ".join(f"{source} {100 * np.mean(hits):.1f}" for source, hits in marks.items())
    print(f"{name}, {len(confidence):,}: {shares}; mean confidence {100 * np.mean(confidence):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("fitted", "fitted_terms", "tested", "tested_terms", "muse_open"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    seen: list[Examples] = []
    for language, forth in translators(args.fitted):
        terms, back = (
            read_half(args.fitted_terms / f"en-{language}.tsv.gz", "fit"),
            forth.reversed(),
        )
        seen += [*examples(forth, terms), *examples(back, inverted(terms))]
        if language != _MISLABELLED:
            seen += examples(forth, rare_words(forth, args.muse_open / "fit", "en", language))
        seen += examples(back, rare_words(back, args.muse_open / "fit", language, "en"))
    stored = {"about": _ABOUT} | fit_set("mixed", seen, base=[])
    fitted = weights.Weights.of(stored)
    for language, forth in translators(args.tested):
        terms = read_half(args.tested_terms / f"en-{language}.tsv.gz", "test")
        report(f"en-{language} terms", forth, terms, fitted)
        rare = rare_words(forth, args.muse_open / "test", "en", language)
        report(f"en-{language} rare words", forth, rare, fitted)
    text = json.dumps(stored, separators=(",", ":"))
    Path(weights.__file__).with_name("mixed.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
