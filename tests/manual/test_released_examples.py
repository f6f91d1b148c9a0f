"""The commands and Python examples of the released manual, run as its reader would run them.

Each page's examples run in their order, in one folder. Its placeholders, such as DIR and GOLD, are
folders of that name there.
"""

import re
import shlex
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import distbli

PAGES = dict(
    re.findall(
        r"^## (\S+)\n(.*?)(?=^## |\Z)",
        Path(__file__).with_name("released_examples.txt").read_text(),
        re.M | re.S,
    )
)
# Those that need what a test does not have. Their settings must still be understood.
NOT_RUN = {
    "ray.address=auto": "a cluster",
    "s3://": "an object store",
    "LaBSE": "a large model; test_released_folder.py has a small one",
    "en_core_web_lg": "a spaCy model",
    "nltk_data": "wordnets",
    "experiment=aldarmaki": "minutes",
}
SKIPPED = ("pip install", "distbli download", "distbli translate OUT en-de")
# For each command: what makes it quick, and changes nothing else that the example shows.
QUICK = {
    "embed": ["embed.epochs=1", "embed.max_ngram=0", "threads=1"],
    "run": ["data.max_words=2000", "method.anneal.words=300", "method.anneal.restarts=1"],
}


@pytest.fixture
def follow(inputs, tmp_path, monkeypatch, without_ray, ray_starts, capsys):
    """follow(page): runs its examples, and gives all that they printed."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "reader"))
    monkeypatch.syspath_prepend(Path.cwd())

    def command(line):
        words = shlex.split(line.removeprefix("PYTHONPATH=. "))
        if "--glossary" in words and (".tbx" in line or "solr" in words):
            words.append("--unreviewed")  # the changelog's step, as nobody reviews this sheet
        if words[0] == "printf":
            Path(words[-1]).write_text("\n".join(words[2:-2]))
        elif any(need in line for need in NOT_RUN):
            print(
                without_ray(
                    *(word for word in words[1:] if word != "--dry-run"), "--show-config"
                ).stdout
            )
        elif not line.startswith(SKIPPED):
            print(without_ray(*words[1:], *QUICK.get(words[1], [])).stdout)

    def follow_page(page):
        names = {"distbli": distbli}
        for kind, text in re.findall(r"```(\w+)\n(.*?)```", PAGES[page], re.S):
            if kind == "sh":
                for line in text.replace("\\\n", "").splitlines():
                    command(line)
            elif kind == "yaml":
                Path("mine.yaml" if "mine.yaml" in text else "paper.yaml").write_text(text)
            elif "def same_prefix" in text:
                Path("mine.py").write_text(text)
            else:
                # The changelog's step, as a concept may have several words of one language.
                best = 'sure.drop_duplicates(["config_id", "seed", "concept", "language"])'
                exec(text.replace("sure.pivot", f"{best}.pivot"), names)
        return capsys.readouterr().out

    return follow_page


def test_every_page_is_followed():
    assert {f"test_{Path(page).stem.lower()}" for page in PAGES} <= globals().keys()


def test_readme(follow, without_ray):
    without_ray("run", "data.vectors=DIR", "pairs=[en-fr]", "out=OUT")  # as the cluster would
    assert "maison house" in follow("README.md")
    assert "house,maison" in Path("dictionaries.csv").read_text()
    assert Path("SWEEP/report/index.html").exists() and Path("terms.tbx").exists()


def test_api(follow):
    printed = follow("docs/api.md")
    assert "maison 1 house" in printed and "True mulher" in printed
    assert "maison,house" in Path("fr-en.csv").read_text()


def test_export(follow):
    assert "house" in follow("docs/export.md")
    assert "maison house\n" in Path("seeds/fr-en.txt").read_text()
    assert Path("aligned/fr-en/fr.vec").exists() and Path("space/es.vec").exists()


def test_report(follow):
    assert "| auto" in follow("docs/report.md")
    assert len(pq.read_table("sources.parquet")) == 2


def test_tables(follow):
    assert "aligned" in follow("docs/tables.md")


def test_glossaries(follow):
    follow("docs/glossaries.md")
    assert "prix" in Path("sheet.csv").read_text()
    assert all(Path(name).exists() for name in ("terms.tbx", "dictionaries.xlsx", "lexicon.tbx"))


def test_methods(follow):
    follow("docs/methods.md")
    assert distbli.open_run("OUT").results["start"].to_pylist() == ["seeds"]


def test_paper(follow, without_ray):
    without_ray("run", "data.vectors=DIR", "pairs=[fr-en]", "method.name=CONFIG", "out=OUT")
    follow("docs/paper.md")
    assert any("chine" in page.read_text() for page in Path("OUT/report").glob("*diagnos*"))


def test_sweeps(follow, without_ray):
    follow("docs/sweeps.md")
    assert "mine params.lam=0.1" in Path("mine.tex").read_text()
    Path("base.yaml").write_text("data: {max_words: 2000}")
    assert "24 directions" in without_ray("run", "experiment=paper.yaml", "--dry-run").stdout


def test_text(follow):
    follow("docs/text.md")
    assert (
        distbli.open_run("runs/parallel").pair("fr-en").translate("autochtones")[0].target
        == "aboriginals"
    )
    assert distbli.open_run("runs/seeded").results["start"].to_pylist() == ["seeds"]


def test_inputs(follow):
    assert "seeds: nltk_data" in follow("docs/inputs.md")


def test_ranking(follow):
    assert "encoder: sentence-transformers/LaBSE" in follow("docs/ranking.md")


def test_clusters(follow):
    assert "s3://bucket/run" in follow("docs/clusters.md")
