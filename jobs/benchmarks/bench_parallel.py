"""method=parallel beside the word aligner eflomal, each on one core. Linux only.

distbli's time is that of the whole command, from reading the text to the written dictionaries.
eflomal gets the same tokens, and only its aligning is timed.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import eflomal_peer
import numpy as np
import score_terms
from measure import Usage, measure
from score_terms import Answers, key

import distbli
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.text.text_files import find_languages, list_documents, read_documents
from distbli.text.text_settings import TokenSettings
from distbli.text.tokens import encode_corpus

_FREQUENT = 5  # occurrences of a tested word, and of one of its translations
_SHARED_WORDS = 2000  # the most frequent ones, which all copies of a multiplied text have


def run_parallel(pairs: str, text: Path, out: Path) -> Usage:
    settings = "method=parallel", f"pairs=[{pairs}]", f"data.text={text}", "ray.num_cpus=1"
    with out.with_suffix(".log").open("w") as log:
        usage = measure([sys.executable, "-m", "distbli", "run", *settings, f"out={out}"], 1, log)
    if usage.status:
        sys.exit(f"distbli failed; see {log.name}")
    return usage


def translate(out: Path, pair: str, terms: Iterable[str]) -> Answers:
    found = distbli.open_run(out).pair(pair).translate(sorted(terms), 1)
    return {entry.source: (entry.target, entry.confidence) for entry in found}


def show(label: str, rows: list[dict[str, float]], cost: object = "") -> None:
    """Print the means of some languages' figures."""
    names = dict.fromkeys(name for row in rows for name in row)
    means = (f"{name} {mean(row[name] for row in rows if name in row):5.1f} " for name in names)
    print(f"{label:28}", *means, cost, flush=True)


def bench_terms(folder: Path, out: Path, peer: str | None, kept: Path) -> None:
    """English into every language of a folder with text/ and gold/, scored by score_terms.py."""
    usage = run_parallel("en-*", folder / "text", out)
    ours, theirs, seconds = [], [], 0.0
    for file in sorted((folder / "gold").glob("en-*.tsv.gz")):
        pair, gold = file.name.removesuffix(".tsv.gz"), score_terms.read_gold(file)
        terms = {term for term, _ in gold}
        ours.append(score_terms.figures(gold, translate(out, pair, terms)))
        show(f"{folder.name} {pair} distbli", ours[-1:])
        if peer:
            links = kept / f"{folder.name}-{pair}"
            seconds += eflomal_peer.align(peer, folder / "text", pair, links)
            theirs.append(score_terms.figures(gold, eflomal_peer.translate(links, terms)))
            show(f"{folder.name} {pair} eflomal", theirs[-1:])
    show(f"== {folder.name} distbli", ours, usage)
    if peer:
        show(f"== {folder.name} eflomal", theirs, f"{seconds:.0f} CPU s")


def word_counts(text: Path, language: str) -> dict[str, int]:
    documents = read_documents(list_documents(find_languages(str(text))[language]))
    corpus = encode_corpus(language, documents, TokenSettings())
    return dict(zip(corpus.words, corpus.counts.tolist(), strict=True))


def word_figures(answers: Answers, gold: dict[str, set[str]]) -> dict[str, float]:
    """P@1, the mean confidence, and the mean gap between the two over ten bins of confidence."""
    given = [answers.get(word, ("", 0.0)) for word in gold]
    confidence = np.array([sure for _, sure in given])
    right = [
        key(answer) in listed for (answer, _), listed in zip(given, gold.values(), strict=True)
    ]
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
    return {
        "P@1": 100 * np.mean(right),
        "confidence": 100 * confidence.mean(),
        "calibration error": 100 * np.abs(gaps).sum() / len(gold),
    }


def word_golds(pair: str, text: Path, folder: Path) -> dict[str, dict[str, set[str]]]:
    """Three ever wider choices of a dictionary's words, each with the keys of its translations."""
    src, tgt = pair.split("-")
    sources, targets = word_counts(text, src), word_counts(text, tgt)
    (file,) = find_dictionaries(str(folder), [(src, tgt)], "gold").values()
    listed: dict[str, set[str]] = defaultdict(set)
    translatable = set()
    for word, translation in read_dictionary(file, src, tgt).pairs:
        if min(sources.get(word, 0), targets.get(translation, 0)) >= _FREQUENT:
            translatable.add(word)
        if word in sources:
            listed[word].add(key(translation))
    return {
        "both frequent": {word: listed[word] for word in sorted(translatable)},
        "frequent": {word: keys for word, keys in listed.items() if sources[word] >= _FREQUENT},
        "all": listed,
    }


def bench_words(pair: str, text: Path, folder: Path, out: Path) -> None:
    """A pair against a dictionary of words, whether or not the text has their translations."""
    usage, golds = run_parallel(pair, text, out), word_golds(pair, text, folder)
    answers = translate(out, pair, golds["all"])
    for name, gold in sorted(golds.items()):
        show(f"== {pair} {name}, {len(gold)}", [word_figures(answers, gold)], usage)


def multiply(text: Path, pair: str, times: int, out: Path) -> None:
    """Write copies of a text. Each has rare words of its own, and repeats no other's line."""
    for language in pair.split("-"):
        shared = set(list(word_counts(text, language))[:_SHARED_WORDS])
        (out / language).mkdir(parents=True)
        for name, lines in read_documents(list_documents(find_languages(str(text))[language])):
            split = [line.split() for line in lines]
            for copy in range(times):
                mark = chr(ord("a") + copy)
                with (out / language / f"{mark}-{name}.txt").open("w", encoding="utf-8") as file:
                    for words in split:
                        marked = [
                            w + mark if w.isalpha() and w.lower() not in shared else w
                            for w in words
                        ]
                        print(*marked, copy if words else "", file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--terms", type=Path, nargs="*", default=[], help="with text/ and gold/")
    parser.add_argument(
        "--words", nargs=3, action="append", default=[], metavar=("PAIR", "TEXT", "GOLD")
    )
    parser.add_argument("--tenfold", nargs=2, metavar=("PAIR", "TEXT"), help="time ten copies")
    parser.add_argument("--peer", help="the command eflomal-align; without it the peer is left out")
    parser.add_argument(
        "--peer-links", type=Path, help="keeps the peer's links and times for reuse"
    )
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists, and a resumed run's time would say nothing")
    args.out.mkdir(parents=True)
    for folder in args.terms:
        bench_terms(folder, args.out / folder.name, args.peer, args.peer_links or args.out / "peer")
    for pair, text, gold in args.words:
        bench_words(pair, Path(text), Path(gold), args.out / pair)
    if args.tenfold:
        pair, text = args.tenfold
        multiply(Path(text), pair, 10, copies := args.out / "tenfold-text")
        print(f"== {pair} ten times:", run_parallel(pair, copies, args.out / "tenfold"))


if __name__ == "__main__":
    main()
