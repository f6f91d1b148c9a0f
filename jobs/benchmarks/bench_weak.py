"""One `mixed` run of a language that has little of everything: text, vectors and seeds.

    python jobs/benchmarks/bench_weak.py OROMO ENGLISH.vec OUT [OVERRIDE ...]

OROMO holds text/, seeds/, vectors/om.vec.gz and gold/om-en.tsv. The run never sees the gold, and
every gold word counts, also one that neither the text nor the vectors hold.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import distbli
from distbli.formats.tables.dictionary_files import read_dictionary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("oromo", "english", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    run = distbli.run(
        "method=mixed",
        f"data.text={args.oromo / 'text'}",
        f"data.seeds={args.oromo / 'seeds'}",
        *args.overrides,
        vectors={"om": args.oromo / "vectors" / "om.vec.gz", "en": args.english},
        pairs=["om-en"],
        out=args.out,
    )
    gold = defaultdict(set)
    for word, translation in read_dictionary(args.oromo / "gold" / "om-en.tsv", "om", "en").pairs:
        gold[word].add(translation)
    firsts = run.pair("om-en").translate(list(gold), top_k=1)
    firsts.sort(key=lambda entry: -entry.confidence)
    right = np.array([entry.target.lower() in gold[entry.source.lower()] for entry in firsts])
    confidence = np.array([entry.confidence for entry in firsts])
    tenth = len(gold) // 10
    print(f"{len(firsts):,} of {len(gold):,} gold words are answered, and {right.sum():,} rightly")
    print(f"right of all: {right.sum() / len(gold):.1%}")
    print(f"right of the answered: {right.mean():.1%}, at a confidence of {confidence.mean():.1%}")
    print(f"right of the surest {tenth}: {right[:tenth].mean():.1%}", end="")
    print(f", at a confidence of {confidence[:tenth].mean():.1%}")


if __name__ == "__main__":
    main()
