"""Precision and coverage of a run's lexicon against gold dictionaries, and how its ids last.

    python jobs/benchmarks/score_lexicon.py OUT GOLD [--open] [--added fi ...] [--config ID]

The stored table is read as its user would, with a least support. Two words of a concept translate
each other with the lower of their supports. A gold source word counts when the run has it and one
of its translations, or with `--open` when the run has the word itself.

- A look-up gives one answer: the best supported translation in any of the word's concepts. It is
  compared with the first translations of the direction's own dictionary, on as many of the surest.
- All pairs are all the translations in all the word's concepts, so that a concept cannot gain by
  holding more words. They are compared with as many of the dictionary's surest entries of any rank.

Figures are means over directions, apart for those into and from the language with the most gold.
"""

import argparse
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.pipeline.lexicon import concept_columns, sources_of_lexicon
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import (
    Row,
    open_folder,
    provenance_of,
    read_results,
    read_words,
    select_point,
)
from distbli.store.schemas import LEXICON_SCHEMA, Piece

SUPPORTS = np.arange(100) / 100
PRINTED = (0, 50, 60, 70, 80, 90, 95)  # places in SUPPORTS
COLUMNS = ("coverage", "mean support", "look-up", "dictionary", "all pairs", "dictionary")
Gold = dict[str, set[str]]


def answers(folder: RunFolder, row: Row, file: str, is_open: bool) -> Gold:
    def vocabulary(side: int) -> set[str]:
        lists = provenance_of(row).word_lists(side)
        return {word for listed in lists for word in read_words(folder, listed)}

    sources, targets, gold = vocabulary(0), vocabulary(1), defaultdict(set)
    for source, target in read_dictionary(file, row["src"], row["tgt"]).pairs:
        if source in sources and (is_open or target in targets):
            gold[source].add(target)
    return dict(gold)


def translations(lexicon: pa.Table, row: Row, gold: Gold) -> list[tuple[str, str, float]]:
    """Each gold word with each translation in its concepts, and their support; best first."""
    lexicon = lexicon.select(["concept", "language", "word", "support"])
    is_asked = (pc.field("language") == row["src"]) & pc.field("word").isin(list(gold))
    sources = lexicon.filter(is_asked)
    is_reached = (pc.field("language") == row["tgt"]) & pc.field("concept").isin(sources["concept"])
    targets, found = defaultdict(list), dict[tuple[str, str], float]()
    for target in lexicon.filter(is_reached).to_pylist():
        targets[target["concept"]].append(target)
    for source in sources.to_pylist():
        for target in targets[source["concept"]]:
            pair = source["word"], target["word"]
            found[pair] = max(found.get(pair, 0), min(source["support"], target["support"]))
    return sorted(((*pair, support) for pair, support in found.items()), key=lambda x: -x[2])


def direction_figures(folder: RunFolder, row: Row, lexicon: pa.Table, gold: Gold) -> np.ndarray:
    """The COLUMNS for each of the SUPPORTS."""
    pairs = translations(lexicon, row, gold)
    pair_support = np.array([support for _, _, support in pairs])
    pair_is_right = np.array([target in gold[source] for source, target, _ in pairs])
    best = np.sort(np.unique([source for source, _, _ in pairs], return_index=True)[1])

    columns = ["source", "target", "rank", "confidence"]
    entries = folder.read_parquet("dictionaries", Piece.of(row).file_name, columns=columns)
    entries = entries.filter(pc.field("source").isin(list(gold)))
    entries = entries.sort_by([("confidence", "descending")])
    listed = zip(entries["source"].to_pylist(), entries["target"].to_pylist(), strict=True)
    entry_is_right = np.array([target in gold[source] for source, target in listed])
    first_is_right = entry_is_right[entries["rank"].to_numpy() == 1]

    figures = np.full((len(SUPPORTS), len(COLUMNS)), np.nan)
    for at, least in enumerate(SUPPORTS):
        answered, claimed = best[pair_support[best] >= least], np.sum(pair_support >= least)
        figures[at, 0] = len(answered) / len(gold)
        if len(answered):
            figures[at, 1:] = (
                pair_support[answered].mean(),
                pair_is_right[answered].mean(),
                first_is_right[: len(answered)].mean(),
                pair_is_right[:claimed].mean(),
                entry_is_right[:claimed].mean(),
            )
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
    print("| directions | least support |", " | ".join(COLUMNS), "|\n|", *["--- |"] * 8)
    for group, directions in figures.items():
        means = 100 * np.ma.masked_invalid(directions).mean(axis=0).filled(np.nan)
        for at in PRINTED:
            cells = (f"{mean:.1f} |" for mean in means[at])
            print(f"| {len(directions)} {group} | {SUPPORTS[at]} |", *cells)
        coverage, _, look_up, dictionary, _, _ = means.T
        worst = np.nanargmax(dictionary - look_up)
        behind = f"{dictionary[worst] - look_up[worst]:.2f} behind, at {coverage[worst]:.1f}"
        print(f"| {len(directions)} {group} | any | a look-up is at most {behind} |")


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
    rows = sources_of_lexicon(point)
    lexicon = read_lexicon(folder, point[0]["config_id"], point[0]["seed"])
    concepts, words, cells = (
        len(lexicon.group_by(keys).aggregate([]))
        for keys in (["concept"], ["language", "word"], ["concept", "language"])
    )
    print(f"{concepts:,} concepts of {words:,} words, in {len(lexicon):,} rows")
    print(f"a concept has {cells / concepts:.1f} languages, with {len(lexicon) / cells:.2f} words")
    print_precision(folder, rows, lexicon, args.gold, args.open)
    if args.added:
        print_lasting(folder, rows, args.added)


if __name__ == "__main__":
    main()
