"""Precision and coverage of a run's lexicon against gold dictionaries, and how its ids last.

    python jobs/benchmarks/score_lexicon.py OUT GOLD [--open] [--added fi ...] [--config ID]

For each direction with a gold file, a gold source word counts when it and one of its translations
have vectors, or with `--open` when it has one itself. It is covered when its concept has a word of
the target language, and right when that word is a gold translation. Figures are means over
directions, apart for those into and from the language that has the most gold.

For comparison: the precision of the direction's own dictionary on as many words, the most confident
ones; and the same with each target kept for its surest source only, as a lexicon must.
"""

import argparse
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.pipeline.lexicon import concept_columns
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, provenance_of, read_results, select_point
from distbli.store.schemas import LEXICON_SCHEMA, Piece

SUPPORTS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)


def answers(folder: RunFolder, row: Row, file: str, is_open: bool) -> dict[str, set[str]]:
    sources, targets = (
        set(folder.read_record("vectors", key, dict)["words"]) for key in provenance_of(row).vectors
    )
    gold = defaultdict(set)
    for source, target in read_dictionary(file, row["src"], row["tgt"]).pairs:
        if source in sources and (is_open or target in targets):
            gold[source].add(target)
    return dict(gold)


def direction_figures(folder: RunFolder, row: Row, lexicon: pa.Table, gold: dict) -> list[tuple]:
    """For each least support: coverage, mean support, and the three precisions."""

    def entries(language: str, key: str, value: str) -> dict:
        own = lexicon.filter(pc.field("language") == language).select([key, value, "support"])
        keys, *values = own.to_pydict().values()
        return dict(zip(keys, zip(*values, strict=True), strict=True))

    concepts, words = entries(row["src"], "word", "concept"), entries(row["tgt"], "concept", "word")
    covered = [
        (min(support, words[concept][1]), words[concept][0] in gold[word])
        for word, (concept, support) in concepts.items()
        if word in gold and concept in words
    ]
    direct = folder.read_piece("dictionaries", Piece.of(row)).filter(pc.field("rank") == 1)
    direct = direct.sort_by([("confidence", "descending")]).select(["source", "target"])
    ranked, surest = list(zip(*direct.to_pydict().values(), strict=True)), dict[str, str]()
    for source, target in ranked:
        surest.setdefault(target, source)
    own = [target in gold[source] for source, target in ranked if source in gold]
    single = [target in gold[source] for target, source in surest.items() if source in gold]
    figures = []
    for least in SUPPORTS:
        kept = [entry for entry in covered if entry[0] >= least]
        means: list = [np.nan] * 4
        if kept:
            means = [
                *np.mean(kept, axis=0),
                np.mean(own[: len(kept)]),
                np.mean(single[: len(kept)]),
            ]
        figures.append((len(kept) / len(gold), *means))
    return figures


def print_precision(
    folder: RunFolder, rows: list[Row], lexicon: pa.Table, gold_folder: str, is_open: bool
) -> None:
    by_direction = {(row["src"], row["tgt"]): row for row in rows}
    files = find_dictionaries(gold_folder, by_direction, "gold")
    hub = Counter(name for direction in files for name in direction).most_common(1)[0][0]
    figures = defaultdict(list)
    for (src, tgt), file in files.items():
        if gold := answers(folder, row := by_direction[src, tgt], file, is_open):
            group = f"into {hub}" if tgt == hub else f"from {hub}" if src == hub else "other"
            figures[group].append(direction_figures(folder, row, lexicon, gold))
    print("| directions | least support | coverage | mean support | precision", end=" ")
    print("| dictionary | one to one |", "\n|", *["--- |"] * 7)
    for group, own in figures.items():
        for least, means in zip(SUPPORTS, np.nanmean(own, axis=0), strict=True):
            print(f"| {len(own)} {group} | {least} |", *(f"{100 * mean:.1f} |" for mean in means))


def kept_ids(before: pa.Table, after: pa.Table) -> float:
    """The share of the ids that still name a concept with more than half of their words."""
    both = before.join(after, ["concept", "language", "word"], join_type="left semi")
    ids, sizes = np.unique(before["concept"].to_numpy(), return_counts=True)
    shared = np.bincount(np.searchsorted(ids, both["concept"].to_numpy()), minlength=len(ids))
    return float(np.mean(2 * shared > sizes))


def print_lasting(folder: RunFolder, rows: list[Row], added: list[str]) -> None:
    def built(some: list[Row], earlier: pa.Table) -> pa.Table:
        return pa.table(concept_columns(folder, some, earlier))

    nothing = LEXICON_SCHEMA.empty_table()
    fresh = built(rows, nothing)
    print("| added | ids kept in the same folder | in a new folder |\n| --- | --- | --- |")
    for name in added:
        before = built([row for row in rows if name not in (row["src"], row["tgt"])], nothing)
        shares = kept_ids(before, built(rows, before)), kept_ids(before, fresh)
        print(f"| {name} |", *(f"{100 * share:.1f} |" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out")
    parser.add_argument("gold")
    parser.add_argument("--open", action="store_true")
    parser.add_argument("--added", nargs="+", help="build it without each of these, and then with")
    parser.add_argument("--config")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    folder = open_folder(args.out)
    point = select_point(read_results(folder), args.config, args.seed)
    rows = [row for row in point if row["status"] == "aligned"]
    lexicon = read_lexicon(folder, point[0]["config_id"], point[0]["seed"])
    sizes = np.unique(lexicon["concept"].to_numpy(), return_counts=True)[1]
    print(f"{len(sizes):,} concepts of {len(lexicon):,} words")
    print("concepts by number of languages:", *np.bincount(sizes)[2:], "(from 2)")
    print_precision(folder, rows, lexicon, args.gold, args.open)
    if args.added:
        print_lasting(folder, rows, args.added)


if __name__ == "__main__":
    main()
