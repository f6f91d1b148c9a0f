"""Time and score the text commands on the folder that prepare_hansard.py wrote. Linux only.

embed      train both languages' vectors
align      method=unsupervised and method=auto on those vectors
shuffled   method=lsa and method=parallel, with the French lines shuffled
scaling    the same two on every tenth document
documents  the paper's analysis of the first 30 pairs, and its report

All are scored on words that no ranker was fitted on. bench_parallel.py runs the whole text.
"""

import argparse
import random
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
from measure import measure

STAGES = ("embed", "align", "shuffled", "scaling", "documents")


def timed(label: str, *arguments: str) -> None:
    usage = measure([sys.executable, "-m", "distbli", *arguments])
    if usage.status:
        sys.exit(f"{label} failed")
    print(f"== {label}: {usage}", flush=True)


def run(label: str, out: Path, *settings: str) -> None:
    timed(label, "run", "pairs=[fr-en]", f"out={out}", *settings)
    (row,) = pq.read_table(out / "results").to_pylist()
    print(
        f"== {label}: {row['status']}, signal {row['signal']:.3f}, P@1 {100 * row['p_at_1']:.1f} "
        f"of {row['n_test']} words, vocabularies {row['n_src_words']} and {row['n_tgt_words']}"
    )


def write_shuffled(text: Path, out: Path) -> None:
    """Every French document keeps its number of lines, drawn from the whole corpus."""
    shutil.copytree(text / "en", out / "en")
    documents = {path.name: path.read_bytes().splitlines() for path in sorted(text.glob("fr/*"))}
    lines = [line for document in documents.values() for line in document]
    random.Random(0).shuffle(lines)
    (out / "fr").mkdir()
    for name, document in documents.items():
        (out / "fr" / name).write_bytes(b"".join(lines.pop() + b"\n" for _ in document))


def write_tenth(text: Path, out: Path) -> None:
    for language in ("en", "fr"):
        (out / language).mkdir(parents=True)
        for path in sorted(text.glob(f"{language}/*"))[::10]:
            shutil.copy(path, out / language)
    sizes = [sum(path.stat().st_size for path in folder.glob("*/*")) for folder in (out, text)]
    print(f"== a tenth: {sizes[0] / 1e6:.1f} MB of {sizes[1] / 1e6:.1f} MB")


def run_stage(stage: str, data: Path, out: Path) -> None:
    text, gold = data / "hansard", f"data.gold={data / 'hansard-gold'}"
    if stage == "embed":
        timed("embed", "embed", f"data.text={text}", f"out={out}")
    elif stage == "align":
        inputs = f"data.vectors={out.parent / 'embed'}", gold
        for method in ("unsupervised", "auto"):
            run(method, out / method, f"method={method}", *inputs)
    elif stage == "documents":
        settings = ("pairs=[fr-en]", "data.max_documents=30", "queries=[aboriginals,autochtones]")
        timed("documents", "lsa", f"data.text={text}", f"out={out}", *settings)
        timed("report", "report", str(out))
    else:
        (write_shuffled if stage == "shuffled" else write_tenth)(text, out / "text")
        for method in ("lsa", "parallel"):
            inputs = f"data.text={out / 'text'}", gold
            run(f"{stage}, {method}", out / method, f"method={method}", *inputs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the out of prepare_hansard.py")
    parser.add_argument("out", type=Path, help="gets one new folder for each stage")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    args = parser.parse_args()
    if taken := [stage for stage in args.stages if (args.out / stage).exists()]:
        parser.error(f"{args.out / taken[0]} exists, and a resumed run's time would say nothing")
    for stage in args.stages:
        run_stage(stage, args.data, args.out / stage)


if __name__ == "__main__":
    main()
