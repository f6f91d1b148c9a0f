"""Fit the network of a word's `support`, and write it to distbli/lexicon/support.json.

    python jobs/tools/ranker/fit_support.py GOLD OUT [OUT ...]

GOLD should be open: it lists words whether or not their translation has a vector. An example is a
word of the gold and the first word of the other language in one of its concepts. They are taken to
translate each other with the lowest support of the two and of the gold word's own first word.
Each run counts whole, as the star around the language that has the most gold, as that star's way
in alone, and as the star's single pairs. For its directions without gold, their own dictionaries'
confidence stands in. Otherwise `support` would serve the star's language alone.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fitting import fit_network
from scipy.special import expit, logsumexp, softmax

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.lexicon.concepts import find_concepts
from distbli.lexicon.support import evidence, first_words
from distbli.pipeline.lexicon import read_graph, sources_of_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, read_results, select_point
from distbli.store.schemas import Piece

WEIGHTS = Path(__file__).resolve().parents[3] / "distbli/lexicon/support.json"
SHARPNESS = 10  # of the soft minimum
OF_WHOLE, OF_PART = 250_000, 50_000  # examples that are drawn
HIDDEN, EPOCHS = [24], 4
Answers = dict[WordPair, float]  # the chance that each is right


class Examples(NamedTuple):
    names: list[str]
    table: np.ndarray  # (examples, their three words, columns)
    is_right: np.ndarray  # or the chance of that


def examples(folder: RunFolder, rows: list[Row], gold: dict[Direction, Answers]) -> Examples:
    graph = read_graph(folder, rows)
    members = find_concepts(graph.links, graph.words.language, graph.compared)
    columns = evidence(members, graph.words, graph.compared)
    own_first = first_words(members, graph.words)
    text, concept = graph.text.take(members.word).to_pylist(), members.concept.tolist()
    language = np.array(graph.names)[graph.words.language[members.word]]
    found, is_right = [], []
    for src, tgt in sorted({(row["src"], row["tgt"]) for row in rows} & gold.keys()):
        right = gold[src, tgt]
        asked = {source for source, _ in right}
        firsts = {concept[at]: at for at in np.flatnonzero((language == tgt) & members.is_first)}
        for at in np.flatnonzero(language == src):
            if text[at] in asked and (first := firsts.get(concept[at])) is not None:
                found.append((at, own_first[at], first))
                is_right.append(right.get((text[at], text[first]), 0.0))
    table = np.column_stack(list(columns.values()))
    return Examples(list(columns), table[np.array(found)], np.array(is_right))


def own_answers(folder: RunFolder, row: Row) -> Answers:
    entries = folder.read_piece("dictionaries", Piece.of(row), ["source", "target", "confidence"])
    pairs = zip(entries["source"].to_pylist(), entries["target"].to_pylist(), strict=True)
    return dict(zip(pairs, entries["confidence"].to_pylist(), strict=True))


def joined(sets: list[Examples]) -> Examples:
    tables, is_right = [found.table for found in sets], [found.is_right for found in sets]
    return Examples(sets[0].names, np.concatenate(tables), np.concatenate(is_right))


def drawn(found: Examples, count: int) -> Examples:
    rows = np.random.default_rng(0).integers(len(found.is_right), size=count)
    return Examples(found.names, found.table[rows], found.is_right[rows])


def shapes(out: str, gold_folder: str) -> Iterator[Examples]:
    folder = open_folder(out)
    rows = sources_of_lexicon(select_point(read_results(folder)))
    files = find_dictionaries(gold_folder, [(row["src"], row["tgt"]) for row in rows], "gold")
    gold = {
        (s, t): dict.fromkeys(read_dictionary(file, s, t).pairs, 1.0)
        for (s, t), file in files.items()
    }
    hub = Counter(name for direction in gold for name in direction).most_common(1)[0][0]
    star = [row for row in rows if hub in (row["src"], row["tgt"])]
    way_in = [row for row in rows if hub == row["tgt"]]
    pairs = [[row for row in star if of["src"] in (row["src"], row["tgt"])] for of in way_in]
    yield drawn(examples(folder, rows, gold), OF_WHOLE)
    if len(star) < len(rows):
        yield drawn(examples(folder, star, gold), OF_PART)
    if lacking := [row for row in rows if (row["src"], row["tgt"]) not in gold]:
        own = {(row["src"], row["tgt"]): own_answers(folder, row) for row in lacking}
        yield drawn(examples(folder, rows, own), OF_WHOLE)
    yield drawn(examples(folder, way_in, gold), OF_PART)
    yield drawn(joined([examples(folder, pair, gold) for pair in pairs]), OF_PART)


def gradient(odds: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """That of the log loss of a soft minimum of each example's log odds."""
    lowest = -logsumexp(-SHARPNESS * odds, axis=1) / SHARPNESS
    return (expit(lowest) - is_right)[:, None] * softmax(-SHARPNESS * odds, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("out", nargs="+")
    args = parser.parse_args()
    names, table, is_right = joined([found for out in args.out for found in shapes(out, args.gold)])
    network = fit_network(names, table, gradient, [is_right], HIDDEN, EPOCHS)
    WEIGHTS.write_text(json.dumps(network) + "\n")


if __name__ == "__main__":
    main()
