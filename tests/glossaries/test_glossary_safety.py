"""Nothing that people made is lost, and nothing passes as approved that they did not approve."""

import csv
import io
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
import xlsxwriter
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from openpyxl.worksheet.table import Table

import distbli
from distbli.formats.tables.writers import write_vectors
from distbli.glossary import terms as term_module

AGAIN = "translate 'en-*' price --glossary sheet.xlsx --to sheet.xlsx"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t"))


def delivered(file):
    """Each term of a TBX, with its status and notes."""
    groups = ElementTree.parse(file).iter("tig")
    return {group[0].text: [child.text for child in group[1:]] for group in groups}


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.fixture
def sheet(shop):
    """A sheet of en-fr and en-es that nobody has touched."""
    shop("translate en-fr,en-es price order store customer --to sheet.xlsx")


@pytest.fixture(scope="module")
def small_run(without_ray, narrow_sample, tmp_path_factory):
    """A folder with vectors/, gold/ and a run on them that was resumed without its gold."""
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("en", "fr"):
        write_vectors(folder / "vectors" / f"{name}.vec", *narrow_sample(name, 1000))
    (folder / "gold").mkdir()
    (folder / "gold/fr-en.txt").write_text("maison house\neau water\n")
    run = "run", f"data.vectors={folder / 'vectors'}", "pairs=[fr-en]", f"out={folder / 'out'}"
    without_ray(*run, f"data.gold={folder / 'gold'}")
    without_ray(*run)
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "export out vectors --shared --to vectors",
        "export out --format muse --to gold",
        "export out --to gold/fr-en.txt",
        "export out --to link.txt",
        "translate out fr-en eau --format tsv --to vectors/en.vec",
    ],
)
def test_a_runs_inputs_are_not_replaced(without_ray, small_run, monkeypatch, line):
    monkeypatch.chdir(small_run)
    if not Path("link.txt").exists():
        Path("link.txt").symlink_to("gold/fr-en.txt")
    before = contents()
    done = without_ray(*line.split(), check=False)
    assert done.returncode == 2 and "is an input of the run" in done.stderr
    assert contents() == before


def test_python_has_the_same_check(small_run):
    run, gold = distbli.open_run(small_run / "out"), small_run / "gold/fr-en.txt"
    with pytest.raises(distbli.DistbliError, match="is an input of the run"):
        run.export_dictionaries(gold)
    assert run.export_dictionaries(gold, max_words=5, force=True) == {str(gold): 5}


def colour_a_cell():
    book = openpyxl.load_workbook("sheet.xlsx")
    book.active["B2"].fill = PatternFill("solid", fgColor="FF00FF00")
    book.save("sheet.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sheet.xlsx", colour_a_cell),
        ("g.csv", "en,fr,fr_status\nprice,prix,approved\n"),
        ("g.csv", "English;French\nprice;prix\n"),
        ("g.csv", "de,sv,sv_status\nPreis,pris,rejected\n"),
        ("g.csv", "en,fr,fr_status,fr_suggested\nprice,tarif,,prix\n"),
        ("g.csv", "en,fr,fr_status,fr_suggested,why\nprice,prix,,prix,ask Legal\n"),
        ("g.tsv", "src\ttgt\tsource\ttarget\trank\tconfidence\tok?\nen\tfr\ta\tb\t1\t0.5\tno\n"),
        ("g.tbx", '<martif type="TBX"><text><body/></text></martif>'),
    ],
)
def test_a_review_is_replaced_only_by_force(shop, sheet, name, content):
    content() if callable(content) else Path(name).write_text(content)
    before, export = contents(), f"export --pairs en-fr --max-words 50 --to {name}"
    for line in (export, f"export lexicon --to {name}", f"translate en-fr price --to {name}"):
        done = shop(line, check=False)
        assert done.returncode == 2 and "--force replaces it" in done.stderr
    assert contents() == before
    shop(f"{export} --force")
    assert contents() != before


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.tsv", "a.jsonl", "a.tbx"])
def test_any_export_replaces_any_other_that_nobody_touched(shop, name):
    export, sheet = "export --pairs en-fr --max-words 50", "translate 'en-*' price Zalando"
    for line in (export, export, sheet, sheet, "export lexicon --min-support 0.99", export):
        shop(f"{line} --to {name}")


def test_an_export_longer_than_any_glossary_is_replaced_too(shop, monkeypatch):
    monkeypatch.setattr("distbli.formats.limits.MAX_LIST_ROWS", 100)
    for _ in range(2):
        assert "500 rows" in shop("export --pairs en-fr --max-words 50 --to a.csv").stderr


def test_a_plain_glossary_becomes_a_sheet_only_by_force(shop):
    Path("g.csv").write_text("en,fr\norder,commande\n")
    line = "translate en-fr order price --glossary g.csv --to g.csv"
    assert shop(line, check=False).returncode == 2
    shop(f"{line} --force")
    rows = rows_of(shop("translate en-fr order price --glossary g.csv --to -").stdout)
    assert [(row["fr"], row["fr_status"]) for row in rows] == [
        ("commande", "approved"),
        ("prix", ""),
    ]


def test_a_change_of_capitals_is_an_edit_too(shop, sheet, excel):
    excel.edit("sheet.xlsx", {("price", "fr"): "Prix"})
    (row,) = rows_of(shop("translate en-fr price --glossary sheet.xlsx --to -").stdout)
    assert (row["fr"], row["fr_origin"], row["fr_status"]) == ("Prix", "edited", "")


@pytest.mark.parametrize("line", [AGAIN, f"{AGAIN} --force", "translate en-fr order -o sheet.xlsx"])
def test_an_approval_that_is_saved_while_the_command_runs_stays(
    shop, sheet, excel, monkeypatch, line
):
    translate = term_module._translate

    def save_meanwhile(*arguments):
        excel.edit("sheet.xlsx", {("price", "fr_status"): "approved"})
        return translate(*arguments)

    monkeypatch.setattr(term_module, "_translate", save_meanwhile)
    assert shop(line, check=False).returncode == 2
    assert excel.read("sheet.xlsx")[0]["fr_status"] == "approved"


def test_a_round_keeps_a_formulas_result_a_shape_and_other_worksheets(shop, excel):
    with xlsxwriter.Workbook("sheet.xlsx") as book:
        terms = book.add_worksheet("Terms")
        terms.write_row(0, 0, ["en", "fr", "fr_status"])
        terms.write_row(1, 0, ["price", None, "approved"])
        terms.write_formula("B2", "=Prices!A1", None, "tarif")
        terms.insert_textbox("H2", "Ask Legal")
        book.add_worksheet("Prices").write("A1", "tarif")
    with zipfile.ZipFile("sheet.xlsx") as old:
        before = {name: old.read(name) for name in old.namelist()}
    shop(AGAIN)
    with zipfile.ZipFile("sheet.xlsx") as new:
        changed = {name for name in before if new.read(name) != before[name]}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"}
    (row,) = excel.read("sheet.xlsx")
    assert (row["fr"], row["fr_status"], row["es"]) == ("tarif", "approved", "precio")
    assert openpyxl.load_workbook("sheet.xlsx").active["B2"].value == "=Prices!A1"


@pytest.mark.parametrize("as_table", [False, True])
def test_a_filter_grows_with_the_sheet_so_that_sorting_tears_no_row(shop, sheet, as_table):
    if as_table:
        book = openpyxl.load_workbook("sheet.xlsx")
        book.active.add_table(Table(displayName="Terms", ref=book.active.auto_filter.ref))
        book.active.auto_filter.ref = None
        book.save("sheet.xlsx")
    shop("translate 'en-*' house --glossary sheet.xlsx --to sheet.xlsx")
    cells = openpyxl.load_workbook("sheet.xlsx").active
    assert (cells.tables["Terms"] if as_table else cells.auto_filter).ref == cells.dimensions
    assert cells.dimensions == "A1:V6" and len(cells.data_validations.dataValidation) == 3
    if as_table:
        assert cells.tables["Terms"].column_names == [cell.value for cell in cells[1]]


def test_a_sheet_passes_through_libreoffice(shop, sheet, excel, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    excel.edit(
        "sheet.xlsx", {("order", "fr_status"): "rejected", ("price", "fr_status"): "approved"}
    )
    shop("translate en-fr =1+1 --glossary sheet.xlsx --to sheet.xlsx")
    before = excel.read("sheet.xlsx")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", "xlsx", "--outdir", "saved", "sheet.xlsx"], check=True)
    shutil.copy("saved/sheet.xlsx", "sheet.xlsx")
    shop(AGAIN)
    after = excel.read("sheet.xlsx")
    assert all(
        old[name] == new[name] for old, new in zip(before[:4], after, strict=False) for name in old
    )
    assert [row["en"] for row in after][-1] == "=1+1" and after[0]["it"] == "prezzo"


def test_delivery_holds_back_all_that_nobody_approved(shop, sheet, excel):
    first = {row["en"]: row["fr"] for row in excel.read("sheet.xlsx")}
    changes = {("price", "fr_status"): "approved", ("order", "fr_status"): "rejected"}
    excel.edit("sheet.xlsx", changes | {("store", "fr"): None, ("customer", "fr"): "acheteur"})
    book = openpyxl.load_workbook("sheet.xlsx")
    book.active["B2"].comment = Comment("Not tarif", "Reviewer")
    book.save("sheet.xlsx")
    line = "translate en-fr price order store customer house --glossary sheet.xlsx --to a.tbx"
    assert "held back 3 of 4 cells" in shop(line).stderr
    reviewed = {"price": [], "prix": ["preferredTerm-admn-sts", "Not tarif"]}
    reviewed |= {"order": [], first["order"]: ["deprecatedTerm-admn-sts"]}
    assert delivered("a.tbx") == reviewed
    assert "held back" not in shop(f"{line} --unreviewed").stderr
    everything = delivered("a.tbx")
    assert reviewed.items() <= everything.items() and everything["acheteur"] == ["Not reviewed"]
    assert everything["maison"][0].startswith("Not reviewed; confidence 0.")
    assert not {"store", first["store"], first["customer"]} & everything.keys()


def test_without_a_glossary_unsure_entries_are_left_out_of_tbx_and_synonyms_only(shop):
    export = "export --pairs en-fr --max-words 300 --top-k 1"
    rows = rows_of(shop(export).stdout)
    rows = [row for row in rows if row["source"].isalpha() and row["target"].isalpha()]
    sure = {row["source"] for row in rows if float(row["confidence"]) >= 0.5}
    everything = {row["source"] for row in rows}
    assert 20 < len(sure) < len(everything) - 20

    def sources(options):
        done = shop(f"{export} {options} --to a.tbx")
        found = {entry[0][0][0].text for entry in ElementTree.parse("a.tbx").iter("termEntry")}
        return found & everything, "unsure translations, under 0.5" in done.stderr

    assert sources("") == (sure, True)
    assert sources("--min-confidence 0") == sources("--unreviewed") == (everything, False)
    lines = shop(f"{export} --format solr").stdout.splitlines()
    assert {line.split(",")[0] for line in lines} & everything <= sure
    assert len(shop(f"{export} --format muse").stdout.splitlines()) == 300


def test_a_tbx_without_entries_is_not_written(shop, sheet):
    done = shop("translate en-fr price --glossary sheet.xlsx --to a.tbx", check=False)
    assert done.returncode == 2 and not Path("a.tbx").exists()
    assert "held back 1 of 1 cell" in done.stderr and "TBX cannot be empty" in done.stderr


@pytest.mark.parametrize("name", ["Status", "Review status", "Checked"])
def test_a_status_of_no_clear_language_approves_nothing(shop, sheet, excel, name):
    excel.edit("sheet.xlsx", {("price", "fr_status"): "approved", ("en", "fr_status"): name})
    before, done = contents(), shop(AGAIN, check=False)
    assert done.returncode == 2 and f"{name!r} does not say which language" in done.stderr
    assert "fr_status" in done.stderr and contents() == before


@pytest.mark.parametrize("name", ["Status FR", "Status (French)", "French status"])
def test_a_renamed_status_holds_for_its_language_alone(shop, sheet, excel, name):
    changes = {("price", "fr"): "tarif", ("price", "fr_status"): "approved"}
    excel.edit("sheet.xlsx", changes | {("en", "fr_status"): name})
    shop(AGAIN)
    row = excel.read("sheet.xlsx")[0]
    assert (row["fr"], row[name], "fr_status" in row) == ("tarif", "approved", False)
    assert row["es_status"] is row["it_status"] is None


@pytest.mark.parametrize("what", ["--pairs en-fr --max-words 600", "lexicon --languages en,fr"])
def test_our_own_export_approves_nothing(shop, what):
    shop(f"export {what} --to g.csv")
    done = shop("translate en-fr house --glossary g.csv")
    assert {row["origin"] for row in rows_of(done.stdout)} == {"vocabulary"}
    assert "no row is approved or rejected" in done.stderr


def test_a_tsv_sheet_holds_no_formula_and_reads_back(shop):
    shop("translate en-fr --to sheet.tsv -- =1+1 @home 007")
    shop("translate en-fr,en-es --terms sheet.tsv --glossary sheet.tsv --to sheet.tsv")
    rows = rows_of(Path("sheet.tsv").read_text())
    assert [row["en"] for row in rows] == ["'=1+1", "'@home", "007"]
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())


@pytest.mark.parametrize(("options", "lines"), [("", 101), ("lexicon", 101), ("--format tbx", 103)])
def test_a_terminal_gets_the_first_rows_and_is_told_of_the_rest(
    job, capfd, monkeypatch, options, lines
):
    from distbli.cli.main import main

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["export", str(job.out), *options.split()]) == 0
    out, errors = capfd.readouterr()
    assert len(out.splitlines()) == lines and "the first 100 rows; --to FILE" in errors
