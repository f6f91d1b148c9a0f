"""Measure term sheets and word forms on a finished run of one config and seed.

    python jobs/benchmarks/bench_glossaries.py sheet OUT en-de,en-es,en-fi,en-fr,en-pl
    python jobs/benchmarks/bench_glossaries.py forms OUT en-fi FREEDICT/en-fi.tsv
    python jobs/benchmarks/bench_glossaries.py text OUT 'en-*' --terms 5000
    python jobs/benchmarks/bench_glossaries.py found OUT en-de MEDICAL/gold/en-de.tsv.gz --terms 300

`sheet` times 10,000 terms: frequent words, and one in ten a phrase or a word that nobody knows.
`forms` scores the source's base forms against a dictionary of base forms that keeps its capitals.
`text` times a sheet with rivals and examples: the terms that are found, and then frequent words.
`found` says how many of the first terms that it finds are sources of the gold, and are phrases.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import simplemma
from bench_export import measure

import distbli
from distbli.formats.tables.dictionary_files import read_dictionary


def source_words(run: distbli.Run, pair: str) -> list[str]:
    words = run.pair(pair).dictionary(top_k=1)["source"].to_pylist()
    return [word for word in words if word.isalpha()]


def time_sheet(out: str, pairs: str, count: int) -> None:
    words, rng = source_words(distbli.open_run(out), pairs.split(",")[0]), random.Random(0)
    terms = [words[at % len(words)] for at in range(count)]
    for at in range(0, count, 10):
        terms[at] = rng.choice([" ", "-", "qx"]).join(rng.sample(words, 2))
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "terms.txt")).write_text("\n".join(terms), "utf-8")
        sheet = Path(scratch, "sheet.xlsx")
        measure(
            f"{count:,} terms to .xlsx", "translate", out, pairs, "--terms", file, "--to", sheet
        )


def time_text_sheet(out: str, pairs: str, count: int) -> None:
    run = distbli.open_run(out)
    first_pair = "{src}-{tgt}".format_map(run.results.to_pylist()[0])
    terms = {term.lower(): term for term in run.find_terms([pairs], count)}
    for word in source_words(run, first_pair):
        terms.setdefault(word.lower(), word)
    chosen = list(terms.values())[:count]
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "terms.txt")).write_text("\n".join(chosen), "utf-8")
        options = "--terms", file, "--to", Path(scratch, "sheet.xlsx")
        measure(f"{len(chosen):,} terms with examples", "translate", out, pairs, *options)


def score_found_terms(out: str, pair: str, file: str, count: int) -> None:
    src, tgt = pair.split("-")
    gold = {source for source, _ in read_dictionary(file, src, tgt, lowercase=True).pairs}
    terms = distbli.open_run(out).find_terms([pair], count)
    listed = sum(term.lower() in gold for term in terms) / len(terms)
    phrases = sum(" " in term for term in terms) / len(terms)
    print(f"of the first {len(terms):,} terms, {listed:.1%} are in the gold, {phrases:.1%} phrases")


def score_forms(out: str, pair: str, file: str) -> None:
    run, gold = distbli.open_run(out), defaultdict(set)
    src, tgt = pair.split("-")
    for source, target in read_dictionary(file, src, tgt, lowercase=False).pairs:
        gold[source.lower()].add(target)
    words = [word for word in source_words(run, pair) if word in gold]
    words = [word for word in words if simplemma.lemmatize(word, src).lower() == word]
    # As in a run's own P@1, a word is tested if one of its translations has a vector.
    known = set(run.pair(pair).vectors()[1].words)
    words = [word for word in words if any(one.lower() in known for one in gold[word])]
    for base_forms in (False, True):
        cells = run.term_sheet(words, [pair], base_forms=base_forms)[tgt].to_pylist()
        matches = [
            (cell, [one for one in gold[word] if one.lower() == (cell or "").lower()])
            for word, cell in zip(words, cells, strict=True)
        ]
        right = [(cell, own) for cell, own in matches if own]
        print(
            f"{pair}, base forms {base_forms}: P@1 {len(right) / len(words):.1%} of {len(words):,}"
        )
        # A word that the gold has only with a capital is a noun or a name.
        nouns = [cell for cell, own in right if all(one[0].isupper() for one in own)]
        if tgt == "de":
            capitals = sum(cell[0].isupper() for cell in nouns) / len(nouns)
            print(
                f"  {capitals:.1%} of the {len(nouns):,} right nouns and names have their capital"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sheet", "forms", "text", "found"])
    parser.add_argument("out")
    parser.add_argument("pairs")
    parser.add_argument("gold", nargs="?")
    parser.add_argument("--terms", type=int, default=10_000)
    args = parser.parse_args()
    if args.what == "sheet":
        time_sheet(args.out, args.pairs, args.terms)
    elif args.what == "text":
        time_text_sheet(args.out, args.pairs, args.terms)
    elif args.what == "found":
        score_found_terms(args.out, args.pairs, args.gold, args.terms)
    else:
        score_forms(args.out, args.pairs, args.gold)


if __name__ == "__main__":
    main()
