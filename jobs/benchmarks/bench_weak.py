"""One `mixed` run of a language that has little of everything: text, vectors and seeds.

    python jobs/benchmarks/bench_weak.py OROMO BENCH OUT [OVERRIDE ...]

OROMO holds text/, seeds/, vectors/om.vec.gz and gold/, and BENCH holds en.vec and fr.vec. The run
never sees the gold, and every gold word counts, also one that neither text nor vectors hold.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import distbli
from distbli.formats.tables.dictionary_files import read_dictionary

TARGETS = "en", "fr"


def score(run: distbli.Run, oromo: Path, language: str) -> None:
    gold = defaultdict(set)
    file = oromo / "gold" / f"om-{language}.tsv"
    for word, translation in read_dictionary(file, "om", language).pairs:
        gold[word].add(translation)
    firsts = run.pair(f"om-{language}").translate(list(gold), top_k=1)
    firsts.sort(key=lambda entry: -entry.confidence)
    right = np.array([entry.target.lower() in gold[entry.source.lower()] for entry in firsts])
    confidence = np.array([entry.confidence for entry in firsts])
    tenth = len(gold) // 10
    print(f"om-{language}")
    print(f"{len(firsts):,} of {len(gold):,} gold words are answered, and {right.sum():,} rightly")
    print(f"right of all: {right.sum() / len(gold):.1%}")
    print(f"right of the answered: {right.mean():.1%}, at a confidence of {confidence.mean():.1%}")
    print(f"right of the surest {tenth}: {right[:tenth].mean():.1%}", end="")
    print(f", at a confidence of {confidence[:tenth].mean():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("oromo", "bench", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    vectors = {language: args.bench / f"{language}.vec" for language in TARGETS}
    run = distbli.run(
        "method=mixed",
        f"data.text={args.oromo / 'text'}",
        f"data.seeds={args.oromo / 'seeds'}",
        *args.overrides,
        vectors={"om": args.oromo / "vectors" / "om.vec.gz", **vectors},
        pairs=[f"om-{language}" for language in TARGETS],
        out=args.out,
    )
    for language in TARGETS:
        score(run, args.oromo, language)


if __name__ == "__main__":
    main()
