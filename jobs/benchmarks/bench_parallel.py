"""method=parallel and method=lsa beside the word aligner eflomal, each on one core. Linux only.

distbli's time is that of the whole command: Ray's start, tokenising, and the dictionary. The peer
gets tokenised lines and its default settings, and only its aligning is timed. Its translation of a
word is the frequent word that both its directions link to it most often.
"""

import argparse
import shlex
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from measure import Usage, measure

from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.text.text_files import find_languages, list_documents, read_documents
from distbli.text.corpus import paired_lines
from distbli.text.text_settings import PairedLsaSettings, TokenSettings
from distbli.text.tokens import encode_corpus


def on_one_core(command: list[str], log: Path) -> Usage:
    with log.open("w") as output:
        usage = measure(command, 1, output)
    if usage.status:
        sys.exit(f"{command[0]} failed; see {log}")
    return usage


def run_method(method: str, pair: str, text: str, gold: str, out: Path) -> str:
    settings = f"method={method}", f"pairs=[{pair}]", f"data.text={text}", f"data.gold={gold}"
    command = [sys.executable, "-m", "distbli", "run", *settings, "ray.num_cpus=1", f"out={out}"]
    usage = on_one_core(command, out.with_suffix(".log"))
    (row,) = pq.read_table(out / "results").to_pylist()
    tested = [one for one in pq.read_table(out / "predictions").to_pylist() if one["tested"]]
    confidence, rank = (np.array([one[key] for one in tested]) for key in ("confidence", "rank"))
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - (rank == 1))
    return (
        f"P@1 {100 * row['p_at_1']:.1f} of {len(tested)} words; {usage}; {row['status']}, signal "
        f"{row['signal']:.2f}; mean confidence {100 * confidence.mean():.1f}, calibration error "
        f"{100 * np.abs(gaps).sum() / len(tested):.1f}"
    )


def write_tokens(text: str, pair: str, out: Path) -> list[set[str]]:
    """Write each language's tokenised lines to OUT/<lang>, and return its frequent words."""
    found, frequent = find_languages(text), []
    corpora = [
        encode_corpus(name, read_documents(list_documents(found[name])), TokenSettings())
        for name in pair.split("-")
    ]
    for corpus, lines in zip(corpora, paired_lines(*corpora), strict=True):
        tokens, offsets = np.array(corpus.words, object)[corpus.ids], corpus.line_offsets
        written = (" ".join(tokens[offsets[at] : offsets[at + 1]]) + "\n" for at in lines)
        (out / corpus.language).write_text("".join(written), "utf-8")
        frequent.append(set(corpus.words[: corpus.count_frequent(PairedLsaSettings().min_count)]))
    return frequent


def count_links(files: list[Path]) -> dict[str, Counter]:
    """From the two texts and the two directions' links. Those of one direction only break ties."""
    counts: dict[str, Counter] = defaultdict(Counter)
    for lines in zip(*(file.read_text("utf-8").split("\n") for file in files), strict=True):
        source, target, forward, back = map(str.split, lines)
        agreed = set(forward) & set(back)
        for link in forward + back:
            i, j = map(int, link.split("-"))
            counts[source[i]][target[j]] += 1000 if link in agreed else 1
    return counts


def run_peer(peer: str, pair: str, text: str, gold: str, out: Path) -> str:
    out.mkdir()
    sources, targets = write_tokens(text, pair, out)
    src, tgt = pair.split("-")
    files = [out / name for name in (src, tgt, "forward", "back")]
    options = [f"-{flag}{file}" for flag, file in zip("stfr", files, strict=True)]
    usage = on_one_core([*shlex.split(peer), *options], out.with_suffix(".log"))
    counts, answers = count_links(files), defaultdict(set)
    (file,) = find_dictionaries(gold, [(src, tgt)], "gold").values()
    for word, translation in read_dictionary(file, src, tgt).pairs:
        if word in sources and translation in targets:
            answers[word].add(translation)
    right = [
        next((one for one, _ in counts[word].most_common() if one in targets), None) in listed
        for word, listed in answers.items()
    ]
    return f"P@1 {100 * np.mean(right):.1f} of {len(right)} words; {usage}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument(
        "--corpus", nargs=3, action="append", required=True, metavar=("PAIR", "TEXT", "GOLD")
    )
    parser.add_argument("--peer", help="the command eflomal-align; without it the peer is left out")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists, and a resumed run's time would say nothing")
    args.out.mkdir(parents=True)
    for name in ["eflomal"] * bool(args.peer) + ["lsa", "parallel"]:
        for number, (pair, text, gold) in enumerate(args.corpus):
            run, what = (run_peer, args.peer) if name == "eflomal" else (run_method, name)
            found = run(what, pair, text, gold, args.out / f"{number}-{pair}-{name}")
            print(f"== {pair} {name}: {found}", flush=True)


if __name__ == "__main__":
    main()
