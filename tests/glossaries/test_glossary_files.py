"""Glossaries and term lists as people save them, and the files that are delivered."""

import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli.core.errors import InputError
from distbli.formats.tables import workbooks
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.tables.glossary_files import read_glossary
from distbli.formats.tables.term_lists import read_terms
from distbli.formats.tables.termbases import Term, write_solr
from distbli.formats.tables.workbook_edits import Worksheet

REVIEWED = [
    ["en", "de", "status"],
    ["price", "Preis", "approved"],
    ["order", "Ordnung", "rejected"],
    ["size", "Größe", ""],
]


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        file = tmp_path / name
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(file)
        elif name.endswith(".parquet"):
            pq.write_table(pa.table(list(zip(*content[1:], strict=True)), content[0]), file)
        else:
            text = (
                content if isinstance(content, str | bytes) else "\n".join(map(",".join, content))
            )
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    return write


def decisions(file, src="en", tgt="de"):
    entries = read_glossary(file, ["en", "de", "fr", "no"], (src, tgt)).entries
    return [one for entry in entries for one in entry.decisions(src, tgt)]


@pytest.mark.parametrize(
    "text",
    [
        "en,de\ngift card,Gutschein\n",
        "\ufeffShop terms;;\r\n;;\r\nNo;German (DE);en-US\r\n1;Gutschein;gift card\r\n;;\r\n",
        'en\tnote\tde\tde_status\ngift card\t"a\nb"\tGutschein\tAPPROVED\nx\t\ty\t\n',
        "src,tgt,source,target,status\nen,de,gift card,Gutschein,approved\nen,fr,a,b,approved\n",
        "source,target\ngift card,Gutschein\n",
        "en,de,Review status\ngift card,Gutschein,approved\nx,y,\n",
        "fr,en,de\n,gift card,Gutschein\n",
    ],
)
def test_layouts_of_a_glossary(save, text):
    assert decisions(save("g.csv", text)) == [("gift card", "Gutschein", True)]


def test_a_rejection_concerns_the_term_and_approvals_join_languages(save):
    file = save(
        "g.csv",
        "en,de,de_status,fr,fr_status\n"
        "order,Ordnung,rejected,ordre,approved\nprice,Preis,approved,prix,approved\n",
    )
    assert decisions(file, "de", "en") == [("Ordnung", "order", False), ("Preis", "price", True)]
    assert decisions(file, "de", "fr") == [("Preis", "prix", True)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", "en,de,status\na,b,rejcted\n", "line 2: the status 'rejcted' must be"),
        ("g.csv", "en;de\nsize;Größe\n".encode("cp1252"), "line 2: .* CSV UTF-8"),
        ("g.csv", "en,de,German\na,b,c\n", "both 'de' and 'German'"),
        ("g.csv", "price,Preis\n", "needs a header"),
        ("g.csv", "en,de,Approved\na,b,no\n", "the column 'Approved' is not understood"),
        ("g.csv", "en,de,fr_status\na,b,approved\n", "the column 'fr_status' is not understood"),
        ("g.csv", "en,de,forbidden\na,b,maybe\n", "'forbidden' must be true or false"),
        ("g.csv", "en,de,Status,fr,Status\na,b,approved,c,rejected\n", "does not say which"),
        ("g.xls", "\0", "as CSV UTF-8 or .xlsx"),
    ],
)
def test_a_bad_glossary_is_refused_with_its_cause(save, name, content, message):
    with pytest.raises(InputError, match=message):
        decisions(save(name, content))


@pytest.mark.parametrize("name", ["en-de.csv", "en-de.xlsx", "en-de.parquet"])
@pytest.mark.parametrize("role", ["seeds", "gold"])
def test_only_approved_rows_are_seeds_or_gold(save, name, role):
    found = find_dictionaries(save(name, REVIEWED).parent, [("en", "de")], role)["en", "de"]
    assert read_dictionary(found, "en", "de").pairs == [("price", "preis")]
    with pytest.raises(InputError, match="no en-de row is approved"):
        read_dictionary(save(name, [REVIEWED[0], *REVIEWED[2:]]), "en", "de")


@pytest.mark.parametrize(("term", "last"), [("en", "note"), ("shop", "de_suggested")])
def test_two_translations_are_a_pair_only_if_both_are_approved(save, term, last):
    file = save(
        "sheet.csv",
        f"{term},de,de_status,fr,fr_status,{last}\n"
        "order,Ordnung,,commande,approved,Ordnung\nprice,Preis,approved,prix,approved,Preis\n",
    )
    assert read_dictionary(file, "de", "fr").pairs == [("preis", "prix")]
    assert read_dictionary(file, "fr", "de").pairs == [("prix", "preis")]


@pytest.mark.parametrize(
    "text",
    [
        "Term [en],Status [en],Term [de],Status [de]\n"
        "store,preferred,Lager,obsolete\nprice,preferred,Preis,preferred\n",
        "source,target,forbidden\nstore,Lager,true\nprice,Preis,false\n",
        "Entry_ID,English,Term_Info,German,Term_Info\n"
        "1,store,,Lager,CasePermissive;NonTerm\n2,price,,Preis,CasePermissive\n",
    ],
)
def test_another_tools_forbidden_term_is_rejected(save, text):
    assert decisions(save("g.csv", text)) == [("store", "Lager", False), ("price", "Preis", True)]
    assert read_dictionary(save("g.csv", text), "en", "de").pairs == [("price", "preis")]


@pytest.mark.parametrize("name", ["g.xlsx", "g.csv"])
def test_a_failed_formula_approves_nothing(save, name):
    rows = [["en", "de"], ["order", "#N/A"], ["#REF!", "Haus"], ["price", "Preis"]]
    assert decisions(save(name, rows)) == [("price", "Preis", True)]


def test_every_escape_of_a_workbook_is_undone_once(save, tmp_path):
    escaped = ["a_x000A_b", "caf_x00E9_", "_x005F_x0041_", "a_x000D_\nb", "_xD83D__xDE00_"]
    file = save("t.xlsx", [[text] for text in ["en", *escaped]])
    assert read_terms(file, "en").terms == ["a\nb", "café", "_x0041_", "a\nb", "😀"]
    sheet = Worksheet(file.read_bytes())
    sheet.set(7, 0, "a\x01_x0042_")
    file.write_bytes(sheet.to_bytes())
    assert read_terms(file, "en").terms[-1] == "a\x01_x0042_"


def test_a_workbook_without_a_header_is_a_dictionary(save):
    file = save("a.xlsx", [["ice cream", "Eis"], [], [2010, 2010], [True, "wahr"]])
    expected = [("ice cream", "eis"), ("2010", "2010"), ("true", "wahr")]
    assert read_dictionary(file, "en", "de").pairs == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", '\ufeffterm\r\n\r\n shoes, men \r\n12" pizza\r\n'),
        ("t.csv", 'term\nterm\n"shoes, men"\n"12"" pizza"\n'),
        ("t.csv", 'id;English\n1;term\n2;shoes, men\n3;"12"" pizza"\n'),
        ("t.csv", ';Shop\nid;English\n1;term\n2;shoes, men\n3;"12"" pizza"\n'),
        ("t.csv", 'Shop;2024\nid;en\n1;term\n2;shoes, men\n3;"12"" pizza"\n'),
        ("t.xlsx", [["Shop"], ["id", "Term"], [1, "term"], [2, "shoes, men"], [3, '12" pizza']]),
    ],
)
def test_layouts_of_a_term_list(save, name, content):
    assert read_terms(save(name, content), "en").terms == ["term", "shoes, men", '12" pizza']


def test_a_term_that_could_name_a_column_is_no_header(save):
    file = save("t.csv", "collar,1\nfront,2\nsleeve,3\n")
    assert read_terms(file, "en").terms == ["collar", "front", "sleeve"]


def test_a_workbook_keeps_words_as_text(tmp_path):
    words = ["=1+1", "007", "1/2", "#N/A", "<r>&</r>", "https://a.example", "TRUE"]
    workbooks.write_xlsx(file := tmp_path / "a.xlsx", pa.table({"en": words}).to_batches(), ["en"])
    cells = openpyxl.load_workbook(file).active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(word, "s") for word in words]
    assert read_terms(file, "en").terms == words


def test_a_formula_is_read_as_its_result(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(file := tmp_path / "g.xlsx") as book:
        book.add_worksheet("Cover").write("A1", "Shop glossary")
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["en", "de"])
        sheet.write("A2", "price")
        sheet.write_formula("B2", '=PROPER("preis")', None, "Preis")
    assert decisions(file) == [("price", "Preis", True)]


def test_too_many_rows_for_excel_leave_no_file(tmp_path):
    batches = pa.table({"en": pa.repeat("a", workbooks.MAX_ROWS)}).to_batches()
    with pytest.raises(InputError, match="1,048,575 rows"):
        workbooks.write_xlsx(tmp_path / "a.xlsx", batches, ["en"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xml: xml + b" " * (8 << 20), "unpacks to more than the limit"),
        (lambda xml: b'<!DOCTYPE w [<!ENTITY a "aa">]>' + xml, "no sound workbook"),
        (lambda xml: xml.replace(b'<row r="4"', b'<row r="999999999"'), "larger than the limit"),
    ],
)
def test_a_workbook_keeps_the_limits(save, tmp_path, change, message):
    with (
        zipfile.ZipFile(save("g.xlsx", REVIEWED)) as old,
        zipfile.ZipFile(file := tmp_path / "bad.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    with pytest.raises(InputError, match=message):
        decisions(file)


def test_lucene_reads_every_word_as_it_was(tmp_path, lucene):
    words = ["#1", "a,b", "x=>y", "==>", "R&D", "=1+1", "back\\slash\\", "Größe M"]
    write_solr(file := tmp_path / "s.txt", [[Term("en", word) for word in words]])
    assert lucene(file) == {word: set(words) - {word} for word in words}
