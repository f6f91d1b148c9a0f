"""Precision and coverage of a run's lexicon against gold dictionaries.

    python jobs/benchmarks/score_lexicon.py OUT GOLD [--config ID] [--seed N]

For each direction with a gold file, a gold source word counts when it and one of its translations
have vectors. It is covered when its concept has a word of the target language, and right when that
word is a gold translation. Figures are means over directions. For comparison, the last column is
the precision of the direction's own dictionary on as many words, the most confident ones.
"""

import argparse
from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from distbli.formats.dictionary_files import find_dictionaries, read_dictionary
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, provenance_of, read_results, select_point
from distbli.store.schemas import Piece

SUPPORTS = (0.0, 0.5, 0.7, 0.8, 0.9)


def answers(folder: RunFolder, row: Row, file: str) -> dict[str, set[str]]:
    sources, targets = (
        set(folder.read_record("vectors", key, dict)["words"]) for key in provenance_of(row).vectors
    )
    gold = defaultdict(set)
    for source, target in read_dictionary(file, row["src"], row["tgt"]).pairs:
        if source in sources and target in targets:
            gold[source].add(target)
    return dict(gold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out")
    parser.add_argument("gold")
    parser.add_argument("--config")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    folder = open_folder(args.out)
    point = select_point(read_results(folder), args.config, args.seed)
    rows = {(row["src"], row["tgt"]): row for row in point if row["status"] != "error"}
    lexicon = read_lexicon(folder, point[0]["config_id"], point[0]["seed"])

    def entries(language: str, key: str, value: str) -> dict:
        own = lexicon.filter(pc.field("language") == language).to_pydict()
        return dict(zip(own[key], zip(own[value], own["support"], strict=True), strict=True))

    figures = defaultdict(list)
    files = find_dictionaries(args.gold, rows, "gold")
    for (src, tgt), file in files.items():
        if not (gold := answers(folder, rows[src, tgt], file)):
            continue
        concepts, words = entries(src, "word", "concept"), entries(tgt, "concept", "word")
        covered = [
            (min(support, words[concept][1]), words[concept][0] in gold[word])
            for word, (concept, support) in concepts.items()
            if word in gold and concept in words
        ]
        direct = folder.read_piece("dictionaries", Piece.of(rows[src, tgt]))
        direct = direct.filter((pc.field("rank") == 1) & pc.field("source").isin(list(gold)))
        ranked = direct.sort_by([("confidence", "descending")]).to_pylist()
        for least in SUPPORTS:
            right = [is_right for support, is_right in covered if support >= least]
            own = [entry["target"] in gold[entry["source"]] for entry in ranked[: len(right)]]
            precisions = (np.mean(right), np.mean(own)) if right else (np.nan, np.nan)
            figures[least].append((len(right) / len(gold), *precisions))

    sizes = np.bincount(lexicon["concept"].to_numpy())
    print(f"{len(sizes):,} concepts of {len(lexicon):,} words; gold for {len(files)} directions")
    print("concepts by number of languages:", *np.bincount(sizes)[2:], "(from 2)")
    print("| least support | coverage | precision | dictionary at that coverage |")
    print("| --- | --- | --- | --- |")
    for least, values in figures.items():
        print(f"| {least} |", *(f"{100 * mean:.1f} |" for mean in np.nanmean(values, axis=0)))


if __name__ == "__main__":
    main()
