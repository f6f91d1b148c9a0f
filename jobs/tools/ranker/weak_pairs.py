"""Make and run pairs of English and a language that has little text, few seeds and poor vectors.

Each gets a folder in OUT, with its `mixed` run in run/ and words to fit on in gold.tsv. Those are
not among its seeds, and come from the `fit` part of its gold. `make ranker-weak` calls this.
"""

import argparse
from pathlib import Path
from string import ascii_letters
from typing import NamedTuple

from examples import read_gold, some_of
from text_examples import Gold, inverted, read_half, read_side

import distbli

_SEEDED_SHARE, _MOST_SEEDS = 0.25, 600
# French in other letters stands for a language whose spelling gives nothing away.
CIPHERED, _CIPHER = "qaa", "utsrozxwyvqpnmalkjhgidcbef"


class Weak(NamedTuple):
    """What there is of a language."""

    language: str
    alone: list[str]  # the lines that its vectors are trained on
    min_count: int  # of a word that gets a vector
    lines: list[str]
    english: list[str]  # the translations of `lines`
    gold: Gold  # into English


def of_small(folder: Path, language: str) -> Weak:
    """A language of OLDI Seed, with the translations of a third of its lines."""
    lines, english = (read_side(folder / "text", name) for name in (language, "en"))
    gold = inverted(read_half(folder / "gold" / f"en-{language}.tsv.gz", "fit"))
    return Weak(language, lines, 3, lines[::3], english[::3], gold)


def of_hansard(folder: Path) -> Weak:
    """Ciphered French: a quarter of the debates alone, and some lines of others with English."""
    cipher = str.maketrans(ascii_letters, _CIPHER + _CIPHER.upper())
    alone = [line.translate(cipher) for line in read_side(folder / "hansard", "fr", every=4)]
    french, english = (read_side(folder / "hansard", name, 4, 2)[::20] for name in ("fr", "en"))
    listed = read_gold(folder / "hansard-fit" / "fr-en.txt", "fr", "en")
    gold = {word.translate(cipher): sorted(own) for word, own in listed.items() if word not in own}
    return Weak(CIPHERED, alone, 5, [line.translate(cipher) for line in french], english, gold)


def run(weak: Weak, english_vectors: Path, out: Path) -> None:
    """Write the language's files, train its vectors, and run it into English."""
    name = weak.language
    seeded = some_of(weak.gold, min(int(_SEEDED_SHARE * len(weak.gold)), _MOST_SEEDS), salt=name)
    files = {
        f"alone/{name}.txt": weak.alone,
        f"text/{name}.txt": weak.lines,
        "text/en.txt": weak.english,
        f"seeds/{name}-en.tsv": _rows(weak.gold, seeded),
        "gold.tsv": _rows(weak.gold, sorted(weak.gold.keys() - seeded)),
    }
    for file, lines in files.items():
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        (out / file).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    training = f"embed.min_count={weak.min_count}", "embed.epochs=10", "ray.num_cpus=1"
    vectors = distbli.embed(out / "alone", out / "vectors", *training)
    distbli.run(
        f"data.text={out / 'text'}",
        f"data.seeds={out / 'seeds'}",
        "method.start=[seeds]",  # the others take long, and fail
        "dictionary.max_words=0",
        "ray.num_cpus=1",
        vectors={**vectors, "en": english_vectors},
        pairs=[f"{name}-en"],
        out=out / "run",
    )


def _rows(gold: Gold, words: list[str]) -> list[str]:
    return [f"{word}\t{translation}" for word in words for translation in gold[word]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english_vectors", type=Path)
    parser.add_argument("hansard", type=Path, help="the out of prepare_hansard.py")
    parser.add_argument("small", type=Path, help="with text/ and gold/")
    parser.add_argument("out", type=Path)
    parser.add_argument("languages", nargs="+", help="of SMALL")
    args = parser.parse_args()
    for weak in [of_hansard(args.hansard), *(of_small(args.small, one) for one in args.languages)]:
        run(weak, args.english_vectors, args.out / weak.language)


if __name__ == "__main__":
    main()
