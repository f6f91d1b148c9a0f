"""Fit the weights of a word's `support`, and print them for distbli/lexicon/support.py.

    python jobs/tools/fit_support.py GOLD OUT [OUT ...]

GOLD should be open: it lists words whether or not their translation has a vector. An example is a
word of the gold and the first word of the other language in one of its concepts, which are taken
to translate each other with the lower of their supports. Each run counts whole, as the star around
the language that has the most gold, and as that star's way in alone.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from distbli.core.directions import Direction
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.lexicon.concepts import find_concepts
from distbli.lexicon.support import WEIGHTS, evidence
from distbli.pipeline.lexicon import read_graph, sources_of_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, read_results, select_point

SHARPNESS = 10  # of the soft minimum


class Examples(NamedTuple):
    source: np.ndarray  # a row of evidence for each
    target: np.ndarray
    is_right: np.ndarray


def examples(folder: RunFolder, rows: list[Row], gold: dict[Direction, set]) -> Examples:
    graph = read_graph(folder, rows)
    members = find_concepts(graph.links, graph.words.language, graph.compared)
    columns = evidence(members, graph.words)
    table = np.column_stack([columns[name] for name in WEIGHTS])
    text, concept = graph.text.take(members.word).to_pylist(), members.concept.tolist()
    language = np.array(graph.names)[graph.words.language[members.word]]
    found = []
    for src, tgt in sorted({(row["src"], row["tgt"]) for row in rows} & gold.keys()):
        right = gold[src, tgt]
        asked = {source for source, _ in right}
        firsts = {concept[at]: at for at in np.flatnonzero((language == tgt) & members.is_first)}
        for at in np.flatnonzero(language == src):
            if text[at] in asked and (first := firsts.get(concept[at])) is not None:
                found.append((at, first, (text[at], text[first]) in right))
    sources, targets, is_right = np.array(found).T
    return Examples(table[sources], table[targets], is_right)


def shapes(out: str, gold_folder: str) -> Iterator[Examples]:
    folder = open_folder(out)
    rows = sources_of_lexicon(select_point(read_results(folder)))
    files = find_dictionaries(gold_folder, [(row["src"], row["tgt"]) for row in rows], "gold")
    gold = {(s, t): set(read_dictionary(file, s, t).pairs) for (s, t), file in files.items()}
    hub = Counter(name for direction in gold for name in direction).most_common(1)[0][0]
    star = [row for row in rows if hub in (row["src"], row["tgt"])]
    if len(star) < len(rows):
        yield examples(folder, rows, gold)
    yield examples(folder, star, gold)
    yield examples(folder, [row for row in rows if hub == row["tgt"]], gold)


def fit(sets: list[Examples]) -> np.ndarray:
    """The weights of the least log loss, to which each set adds as much."""
    source, target, is_right = map(np.concatenate, zip(*sets, strict=True))
    sizes = np.array([len(found.is_right) for found in sets])
    share = np.repeat(1 / sizes / len(sets), sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        a, b = source @ weights, target @ weights
        odds = -np.logaddexp(-SHARPNESS * a, -SHARPNESS * b) / SHARPNESS
        error, is_lower = share * (expit(odds) - is_right), expit(SHARPNESS * (b - a))
        slope = (error * is_lower) @ source + (error * (1 - is_lower)) @ target
        return share @ (np.logaddexp(0, odds) - is_right * odds), slope

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B").x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("out", nargs="+")
    args = parser.parse_args()
    weights = fit([found for out in args.out for found in shapes(out, args.gold)])
    print(dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
