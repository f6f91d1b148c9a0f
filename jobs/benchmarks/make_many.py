"""Write many small languages, with gold for every direction, from a few real ones.

    python jobs/benchmarks/make_many.py VECTORS GOLD OUT [--languages 100] [--words 1000]

Each is a real table's most frequent words, turned by a rotation of its own and with a little noise,
so no two share any work. GOLD is MUSE's folder. Its `X-en` files, joined through English, give each
direction its gold. MUSE's own test files have about 2,000 pairs.
"""

import argparse
from collections import defaultdict
from itertools import cycle, islice, permutations
from pathlib import Path

import numpy as np

from distbli import read_vectors
from distbli.core.arrays import unit
from distbli.formats.tables.writers import write_vectors

_NOISE = 0.15  # of a vector's length


def english_of(gold: Path, name: str) -> dict[str, list[str]]:
    """A language's words by their English translations."""
    words = defaultdict(list)
    file = gold / f"{'de' if name == 'en' else name}-en.0-5000.txt"
    for word, english in map(str.split, file.read_text("utf-8").splitlines()):
        words[english].append(english if name == "en" else word)
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("vectors", "gold", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--like", nargs="+", default=["ca", "es", "fr", "it", "pt"])
    parser.add_argument("--languages", type=int, default=100)
    parser.add_argument("--words", type=int, default=1000)
    parser.add_argument("--dimensions", type=int, default=50)
    parser.add_argument("--gold-pairs", type=int, default=2000)
    args = parser.parse_args()
    for folder in ("vectors", "gold"):
        (args.out / folder).mkdir(parents=True, exist_ok=True)
    models = islice(cycle(args.like), args.languages)
    real_of = {f"{real}_{at}": real for at, real in enumerate(models)}
    rng = np.random.default_rng(0)
    for real in args.like:
        table = read_vectors(args.vectors / f"{real}.vec", max_words=args.words)
        vectors = unit(table.vectors)
        vectors = unit(
            vectors @ np.linalg.svd(vectors, full_matrices=False).Vh[: args.dimensions].T
        )
        for name in (name for name in real_of if real_of[name] == real):
            noise = rng.standard_normal(vectors.shape) * _NOISE / args.dimensions**0.5
            rotation = np.linalg.qr(rng.standard_normal((args.dimensions, args.dimensions))).Q
            turned = (vectors + noise) @ rotation
            write_vectors(args.out / "vectors" / f"{name}.vec", table.words, turned)
    words = {real: english_of(args.gold, real) for real in args.like}
    for src, tgt in permutations(real_of, 2):
        source, target = words[real_of[src]], words[real_of[tgt]]
        lines = (f"{a}\t{b}\n" for key in source for a in source[key] for b in target.get(key, ()))
        text = "".join(islice(dict.fromkeys(lines), args.gold_pairs))
        (args.out / "gold" / f"{src}-{tgt}.tsv").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
