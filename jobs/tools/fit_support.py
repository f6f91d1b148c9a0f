"""Fit the weights of a word's `support`, and print them for distbli/lexicon/support.py.

    python jobs/tools/fit_support.py GOLD OUT [OUT ...]

GOLD should be open: it lists words whether or not their translation has a vector. Each run counts
whole, as the star around the language that has the most gold, and as that star's way in alone. Two
words of a concept are taken to translate each other with the lower of their supports.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.lexicon.concepts import find_concepts
from distbli.lexicon.support import evidence
from distbli.pipeline.lexicon import read_graph
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, read_results, select_point

SHARPNESS = 10  # of the soft minimum
Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # two words' evidence, and whether right


def examples(folder: RunFolder, rows: list[Row], gold: dict) -> tuple[list[str], Examples]:
    names, text, words, links, compared = read_graph(folder, rows)
    concept = find_concepts(links, words.language, compared)
    columns = evidence(links, concept, words, compared)
    table, text, found = np.column_stack(list(columns.values())), text.to_pylist(), []
    for src, tgt in {(row["src"], row["tgt"]) for row in rows} & gold.keys():
        right, asked = gold[src, tgt], {source for source, _ in gold[src, tgt]}
        sources, targets = (np.flatnonzero(words.language == names.index(n)) for n in (src, tgt))
        places = dict(zip(concept[targets].tolist(), targets.tolist(), strict=True))
        for at in sources.tolist():
            if text[at] in asked and (other := places.get(concept[at])) is not None:
                found.append((at, other, (text[at], text[other]) in right))
    first, second, is_right = np.transpose(found)
    return list(columns), (table[first], table[second], is_right)


def shapes(out: str, gold_folder: str) -> Iterator[tuple[list[str], Examples]]:
    folder = open_folder(out)
    rows = [row for row in select_point(read_results(folder)) if row["status"] == "aligned"]
    files = find_dictionaries(gold_folder, [(row["src"], row["tgt"]) for row in rows], "gold")
    gold = {one: set(read_dictionary(file, *one).pairs) for one, file in files.items()}
    hub = Counter(name for one in gold for name in one).most_common(1)[0][0]
    yield examples(folder, rows, gold)
    yield examples(folder, [row for row in rows if hub in (row["src"], row["tgt"])], gold)
    yield examples(folder, [row for row in rows if hub == row["tgt"]], gold)


def fit(sets: list[Examples]) -> np.ndarray:
    first, second, is_right = map(np.concatenate, zip(*sets, strict=True))
    share = np.concatenate([np.full(len(one[2]), 1 / len(one[2]) / len(sets)) for one in sets])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        a, b = first @ weights, second @ weights
        odds = -np.logaddexp(-SHARPNESS * a, -SHARPNESS * b) / SHARPNESS
        error, is_lower = share * (expit(odds) - is_right), expit(SHARPNESS * (b - a))
        slope = (error * is_lower) @ first + (error * (1 - is_lower)) @ second
        return share @ (np.logaddexp(0, odds) - is_right * odds), slope

    return minimize(loss, np.zeros(first.shape[1]), jac=True, method="L-BFGS-B").x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("out", nargs="+")
    args = parser.parse_args()
    names, sets = zip(*(one for out in args.out for one in shapes(out, args.gold)), strict=True)
    print({name: round(float(w), 2) for name, w in zip(names[0], fit(list(sets)), strict=True)})


if __name__ == "__main__":
    main()
