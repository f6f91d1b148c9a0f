"""Every command that the manual shows, run in a fresh process in the order of its page."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook

from distbli.pipeline.run_config import SAMPLE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A command that holds one of these is not run, for this reason.
NOT_RUN = {
    "make ": "it sets up an environment, or is a benchmark on data that is not in the repository",
    "python jobs/": "it is a benchmark on data that is not in the repository",
    "pip install": ".ci/run installs the package and its extras",
    "distbli download": "it needs the internet; test_formats_downloads.py has a server of its own",
    "s3://": "it needs an object store; test_s3.py starts one",
    "en_core_web_lg": "it needs a spaCy model of 400 MB; test_formats_vectors.py makes a small one",
    "nltk_data": "it needs NLTK's wordnets; test_formats_wordnets.py makes small ones",
    "DATA/": "it needs the paper's vectors, which may not be redistributed",
    "VECTORS": "it needs the benchmark's vectors",
}
# These run with something smaller in the place of what the manual names.
SMALLER = {
    "sentence-transformers/LaBSE": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 'pairs=[en-de]'"
    ),
    "ray.address=auto": "",  # test_cluster.py has the cluster
    "aldarmaki_starts,aldarmaki_seeds": (
        "aldarmaki_starts method.greedy.init=spectral method.greedy.words=300 "
        "'method.greedy.k=[10]' method.greedy.restarts=1"
    ),
}
QUICK = {
    "embed": ["embed.epochs=1", "embed.max_ngram=0", "ray.num_cpus=1"],
    "lsa": ["ray.num_cpus=1"],
    "run": [
        *("data.max_words=1500", "method.anneal.words=300", "method.anneal.restarts=1"),
        "ray.num_cpus=1",
    ],
}
TEXT_LINES = 800
OUTPUT_OPTIONS = ("--to", "-o", "--output")


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [line for line in lines if line and not any(mark in line for mark in NOT_RUN)]


@pytest.fixture(scope="module")
def reader_files(inputs, tmp_path_factory):
    folder = shutil.copytree(inputs, tmp_path_factory.mktemp("manual") / "reader")
    shutil.copy(SAMPLE / "vectors/es.parquet", folder / "DIR/de.parquet")
    shutil.copy(SAMPLE / "gold/fr-en.tsv.gz", folder / "DIR")
    shutil.copy(SAMPLE / "gold/es-en.tsv.gz", folder / "DIR/de-en.tsv.gz")
    shutil.copytree(SAMPLE / "gold", folder / "SEEDS")
    texts = {f"distbli/sample/text/{name}.txt": name for name in ("en", "fr", "sw", "zh")}
    for file, name in (texts | {"TEXT/en.txt": "en", "TEXT/om.txt": "sw"}).items():
        lines = gzip.decompress((SAMPLE / f"text/{name}.txt.gz").read_bytes()).split(b"\n")
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(b"\n".join(lines[:TEXT_LINES]))
    sweeps = (ROOT / "docs/sweeps.md").read_text("utf-8")
    for language, file in (("python", "mine.py"), ("yaml", "mine.yaml")):
        blocks = re.findall(f"```{language}\n(.*?)```", sweeps, re.S)
        (folder / file).write_text(next(block for block in blocks if "same_prefix" in block))
    return folder


def review(sheet):
    """What the manual asks of its reader between two commands: approve the first row."""
    book = load_workbook(sheet)
    for title, cell in zip(book.active[1], book.active[2], strict=True):
        if title.value.endswith("_status"):
            cell.value = "approved"
    book.save(sheet)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_the_commands_of_a_page_succeed(page, reader_files, distbli, tmp_path):
    if page.stem == "ranking" and find_spec("sentence_transformers") is None:
        pytest.skip("the extra [encoder] is not installed")
    folder = shutil.copytree(reader_files, tmp_path / "reader")
    # The folder has a `distbli/` of its own, which must not be taken for the package.
    search_path = os.pathsep.join([str(ROOT), "."])
    environment = os.environ | {"PYTHONPATH": search_path, "PYTHONSAFEPATH": "1"}
    for line in commands(page):
        for named, smaller in SMALLER.items():
            line = line.replace(named, smaller)
        if "--config CONFIG" in line:
            row = pq.read_table(folder / "OUT/results").to_pylist()[0]
            line = line.replace("CONFIG", f"{row['config_id']} --seed {row['seed']}")
        program, *words = shlex.split(line.removeprefix("PYTHONPATH=. "), comments=True)
        if program != "distbli":
            subprocess.run(line, shell=True, check=True, cwd=folder)
            continue
        if "--glossary" in words and (folder / "sheet.xlsx").exists():
            review(folder / "sheet.xlsx")
        done = distbli(*words, *QUICK.get(words[0], []), cwd=folder, env=environment, check=False)
        status = 1 if words[0] == "check" else 0  # the memory has lines that miss the glossary
        assert done.returncode == status, f"{line}\n{done.stderr}"
        written = [words[at + 1] for at, word in enumerate(words) if word in OUTPUT_OPTIONS]
        assert all((folder / name).exists() for name in written), line
        assert written or done.stdout or done.stderr, line
