"""The job of docs/terms.md on the bundled sample, and further rounds in its sheet."""

import csv
import io
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import openpyxl
import pytest

import distbli
from distbli.pipeline.run_config import SAMPLE

PAGE = (Path(__file__).parents[2] / "docs" / "terms.md").read_text("utf-8")
MARKED = re.compile(r".*\[\[(.+)\]\].* → .*\[\[(.+)\]\].*")
LANGUAGES = ("fr", "sw", "zh")


def read_sheet(file):
    names, *rows = openpyxl.load_workbook(file).active.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def words(term):
    return re.findall(r"\w+", term.lower())


def by_term(file):
    return {row["en"]: row for row in read_sheet(file)}


def edit_sheet(file, changes):
    book = openpyxl.load_workbook(file)
    names, terms = ([cell.value for cell in book.active[part]] for part in (1, "A"))
    for (term, name), value in changes.items():
        book.active.cell(terms.index(term) + 1, names.index(name) + 1).value = value
    book.save(file)


@pytest.fixture(scope="module")
def job(without_ray, tmp_path_factory):
    """Every command of the page, with a review after the first block."""
    folder, done = tmp_path_factory.mktemp("terms"), []

    def follow(block):
        for line in block.splitlines():
            command, *arguments = shlex.split(line.replace("=distbli/sample", f"={SAMPLE}"))[1:]
            quick = ["dictionary.max_words=10"] if command == "run" else []
            done.append(without_ray(command, *arguments, *quick, check=command != "check"))

    first, *others = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
    with chdir(folder):
        follow(first)
        shutil.copy("sheet.xlsx", "new.xlsx")
        review = {
            ("chest pain", "fr"): "douleur thoracique",
            ("chest pain", "fr_status"): "approved",
            ("chest pain", "fr_rejected"): "mal à la poitrine",
            ("vaccine", "sw_status"): "approved",
            ("vaccine", "zh_status"): "approved",
            ("fever", "fr_example"): "ask the client",
            ("fever", "sw_variants"): None,
        }
        edit_sheet("sheet.xlsx", review)
        for block in others:
            follow(block)
    return SimpleNamespace(folder=folder, out=folder / "runs/memory", done=done)


def test_the_sheet_has_terms_and_no_other_words(job):
    terms = [row["en"] for row in read_sheet(job.folder / "new.xlsx")]
    assert len(set(terms)) == len(terms) == 300
    assert {"COVID-19", "coronavirus", "pandemic", "hand washing"} <= set(terms[:40])
    assert {"chest pain", "acute respiratory distress syndrome", "shortness of breath"} <= {*terms}
    edges = {word for term in terms for word in (term.split()[0], term.split()[-1])}
    assert edges.isdisjoint(["the", "of", "and", "with", "is", "have", "which", "between"])
    assert {*terms}.isdisjoint(["COVID", "distress syndrome", "respiratory distress syndrome"])
    # The plural of a hyphenated name may be cut into other tokens than its singular.
    unhyphenated = {term for term in terms if "-" not in term}
    assert [term for term in unhyphenated if {term + "s", term + "es"} & unhyphenated] == []


def test_cells_have_counts_examples_and_rivals(job):
    rows = by_term(job.folder / "new.xlsx")
    assert rows["chest pain"]["count"] == 30
    variants = rows["chest pain"]["fr_variants"]
    assert re.match(r"douleur dans la poitrine \(\d+\); douleur thoracique \(\d+\)", variants)
    assert re.match(r"wagonjwa \(\d+\)", rows["patients"]["sw_variants"])
    for language in LANGUAGES:
        found = [(row, MARKED.fullmatch(row[f"{language}_example"] or "")) for row in rows.values()]
        found = [(row, marked) for row, marked in found if marked]
        assert len(found) > 280
        assert all(words(marked[1]) == words(row["en"]) for row, marked in found)
        assert sum(marked[2].lower() == row[language].lower() for row, marked in found) > 270


def test_only_the_decisions_are_in_view_with_three_languages(job):
    sheet = openpyxl.load_workbook(job.folder / "new.xlsx").active
    hidden = [look for look in sheet.column_dimensions.values() if look.hidden]
    columns = {column for look in hidden for column in range(look.min, look.max + 1)}
    shown = [cell.value for cell in sheet[1] if cell.column not in columns]
    parts = ("", "_confidence", "_status")
    assert shown == ["en", "count", *(name + part for name in LANGUAGES for part in parts)]
    assert sum(look.outlineLevel for look in hidden) == 5 * len(LANGUAGES)


def test_only_what_was_approved_is_delivered_with_its_context(job):
    groups = list(ElementTree.parse(job.folder / "terms.tbx").iter("tig"))
    contexts = {tig.findtext("term"): tig.findtext("descrip[@type='context']") for tig in groups}
    assert contexts.pop("mal à la poitrine") is None
    assert contexts.keys() == {"vaccine", "chanjo", "疫苗", "chest pain", "douleur thoracique"}
    assert all(term in text.lower() and len(text) > len(term) for term, text in contexts.items())


def test_the_check_lists_the_segments_to_correct(job):
    assert job.done[3].returncode == 1
    rows = [row for row in read_sheet(job.folder / "problems.xlsx") if row["pair"] == "en-fr"]
    rejected = [row for row in rows if row["problem"] == "uses a rejected term"]
    assert [row["found"] for row in rejected] == ["mal à la poitrine"] * 3
    assert "[[chest pain]]" in rejected[0]["segment"]
    assert sum("dans la poitrine" in row["translation"] for row in rows) >= 15
    assert not any(re.search("douleurs? thoracique", row["translation"]) for row in rows)


def test_a_new_round_adds_terms_and_keeps_the_review(job):
    before, after = (by_term(job.folder / name) for name in ("new.xlsx", "sheet.xlsx"))
    assert list(after)[:300] == list(before) and len(after) == 400
    assert list(after["fever"]) == list(before["fever"])  # no column is added
    assert MARKED.fullmatch(after["chest pain"]["fr_example"])[2] == "douleur thoracique"
    assert after["fever"] == before["fever"] | {"fr_example": "ask the client"}
    assert all(row["count"] and row["fr_origin"] for row in list(after.values())[300:])
    untouched = before.keys() - {"chest pain", "vaccine", "fever"}
    assert [term for term in untouched if after[term] != before[term]] == []


def test_translate_shows_examples_on_request(job):
    rows = list(csv.DictReader(io.StringIO(job.done[-1].stdout), delimiter="\t"))
    examples = {row["target"]: row["example"] for row in rows}
    assert MARKED.fullmatch(examples["douleur thoracique"])[2] == "douleur thoracique"


def test_the_python_example(job, capsys):
    with chdir(job.folder):
        exec(re.findall(r"```python\n(.*?)```", PAGE, re.S)[0], names := {"distbli": distbli})
    assert re.search("chest pain.* douleur thoracique$", capsys.readouterr().out)
    assert set(names["problems"]["term"].to_pylist()) == {"chest pain"}


def test_evidence_is_no_review_but_a_note_in_its_place_is(job, tmp_path):
    run, file = distbli.open_run(job.out), tmp_path / "sheet.csv"
    run.export_term_sheet(file, ["fever", "soap"], ["en-fr"])
    run.export_term_sheet(file, ["cough"], ["en-fr"])  # nothing is lost, so it may be replaced
    with pytest.raises(distbli.DistbliError, match="no translation is left"):
        run.export_term_sheet(tmp_path / "terms.tbx", file, ["en-fr"], glossary=file)
    file.write_text(re.sub(r"toux \(\d+\)", "ask Ana", file.read_text("utf-8")), "utf-8")
    with pytest.raises(distbli.DistbliError, match="holds the note"):
        run.export_term_sheet(file, ["fever"], ["en-fr"])
    renewed = run.term_sheet(file, ["en-fr", "en-sw"], glossary=file).to_pylist()[0]
    assert renewed["fr_variants"].startswith("ask Ana") and "count in text" not in renewed


def test_the_users_own_counts_and_examples_stay(job, tmp_path):
    run, file = distbli.open_run(job.out), tmp_path / "sheet.csv"
    (tmp_path / "terms.csv").write_text(
        "en,count,fr_example\nfever,9000,une forte fièvre\n", "utf-8"
    )
    run.export_term_sheet(file, tmp_path / "terms.csv", ["en-fr"])
    run.export_term_sheet(file, ["soap"], ["en-fr", "en-sw"], glossary=file)
    fever, soap = csv.DictReader(io.StringIO(file.read_text("utf-8-sig")))
    assert (fever["count"], fever["count in text"]) == ("'9000", "50")
    assert fever["fr_example"] == "une forte fièvre" and "[[homa]]" in fever["sw_example"].lower()
    assert (soap["count"], soap["count in text"]) == ("", "58")


def test_terms_of_a_language_without_a_frequency_list(job):
    terms = distbli.open_run(job.out).find_terms(["sw-en"], 100)
    assert {"virusi", "chanjo", "dalili"} <= set(terms)
    edges = {word for term in terms for word in (term.split()[0], term.split()[-1])}
    assert edges.isdisjoint(["ya", "wa", "na", "kwa", "katika", "za", "ni"])


def test_a_run_from_vectors_has_no_terms(sample_run, without_ray):
    for command, *more in (["terms"], ["translate", "maison", "--examples"]):
        done = without_ray(command, sample_run, "fr-en", *more, "--config=auto", check=False)
        assert done.returncode == 2 and "data.text" in done.stderr
