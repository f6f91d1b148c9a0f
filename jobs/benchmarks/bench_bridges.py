"""Pairs of two small languages: composed through English, and from their own text.

    bench_bridges.py DATA OUT LANG LANG ...

DATA has text/, with the same lines in every language, and gold/ from English. Two terms are a gold
pair if the test halves list both for one English term. Prints P@1 as `score_terms.py` counts it.
"""

import csv
import gzip
import sys
from collections import defaultdict
from itertools import combinations, permutations
from pathlib import Path
from statistics import mean

from score_terms import Gold, figures, key

import distbli


def joined_gold(folder: Path, src: str, tgt: str) -> Gold:
    """Each term of `src` with the translations of the English terms that it translates."""
    sources, targets = (_test_half(folder / f"en-{name}.tsv.gz") for name in (src, tgt))
    gold: Gold = defaultdict(set)
    for english in sources.keys() & targets.keys():
        for term in sources[english]:
            gold[term, "phrase" if " " in term else "word"] |= set(map(key, targets[english]))
    return dict(sorted(gold.items()))


def _test_half(path: Path) -> dict[str, list[str]]:
    terms = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["half"] == "test":
                terms[row["source"]].append(row["target"])
    return terms


def scored(run: distbli.Run, pair: str, gold: Gold) -> dict[str, float]:
    """The figures of one direction, and its mean confidence."""
    first = run.pair(pair).translate([term for term, _ in gold], top_k=1)
    answers = {found.source: (found.target, found.confidence) for found in first}
    confidence = sum(confidence for _, confidence in answers.values()) / len(gold)
    return figures(gold, answers) | {"confidence": 100 * confidence}


def main(data: Path, out: Path, languages: list[str]) -> None:
    settings = f"data.text={data / 'text'}", "method=parallel", "dictionary.max_words=0"
    legs = [f"en-{name}" for name in languages]
    pairs = list(map("-".join, combinations(languages, 2)))
    runs = {
        "through English": distbli.run(*settings, pairs=legs, out=out / "legs"),
        "own text": distbli.run(*settings, pairs=pairs, out=out / "own"),
    }
    for label, run in runs.items():
        table = {
            f"{src}-{tgt}": scored(run, f"{src}-{tgt}", joined_gold(data / "gold", src, tgt))
            for src, tgt in permutations(languages, 2)
        }
        names = dict.fromkeys(name for row in table.values() for name in row)
        means = {name: mean(row[name] for row in table.values() if name in row) for name in names}
        for pair, row in (table | {"mean": means}).items():
            print(f"{label:16} {pair:8}", *(f"{name} {value:5.1f} " for name, value in row.items()))


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
