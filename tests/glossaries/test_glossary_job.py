"""The manual's job from terms to delivery, and what else a review round meets."""

import csv
import io
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from translate.storage import tbx

import distbli

TERMS = ["price", "order", "delivery", "gift card", "customer", "store", "Apple", "Zalando"]
LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t"))


def tbx_entries(file, deprecated=False):
    """Each entry's terms by language, as translate-toolkit finds them: the others, or those."""
    entries = []
    for unit in tbx.tbxfile.parsefile(str(file)).units:
        entries.append({})
        for group in unit.xmlelement.iter("tig"):
            if group.findtext("termNote", "").startswith("deprecatedTerm") == deprecated:
                entries[-1].setdefault(group.getparent().get(LANG), []).append(group[0].text)
    return entries


def test_the_first_sheet_has_every_term_and_says_where_each_cell_is_from(job):
    rows = job.before
    assert list(rows) == TERMS
    assert (rows["price"]["fr"], rows["price"]["fr_origin"]) == ("prix", "vocabulary")
    assert 0 < rows["price"]["fr_confidence"] < 1
    assert len(rows["price"]["fr_alternatives"].split("; ")) == 3
    phrase = rows["gift card"]
    assert (phrase["fr_origin"], phrase["fr_confidence"]) == ("word by word", None)
    assert phrase["fr"].endswith(" carte")
    assert (rows["Zalando"]["fr"], rows["Zalando"]["fr_origin"]) == (None, "not found")
    assert not any(row["es_status"] for row in rows.values())


def test_the_sheet_keeps_its_review_when_a_language_is_added(job, excel):
    rows = {row["en"]: row for row in excel.read(job.folder / "sheet.xlsx")}
    assert list(rows) == TERMS and rows["price"]["it"] == "prezzo"
    for (term, name), word in job.approved.items():
        assert (rows[term][name], rows[term][f"{name}_status"]) == (word, "approved")
    for (term, name), word in job.rejected.items():
        assert rows[term][name] == job.before[term][f"{name}_alternatives"].split("; ")[0]
        assert (rows[term][f"{name}_status"], rows[term][f"{name}_rejected"]) == (None, word)
    assert rows["order"]["Comment"] == "as on the invoice"


def test_the_workbook_obeys_the_review(job, excel):
    file = job.folder / "dictionaries.xlsx"
    found = {(row["source"], row["tgt"]): row["target"] for row in excel.read(file)}
    assert job.approved.items() <= found.items()
    assert all(found[key] != word for key, word in job.rejected.items())
    assert all(any(map(str.isalnum, source)) and source != "</s>" for source, _ in found)


def by_term(entries):
    entries = [entry for entry in entries if "en" in entry]
    return {(e["en"][0], name): e[name] for e in entries for name in e if name != "en"}


def test_the_tbx_has_what_is_approved_with_the_rejected_and_the_comments(job):
    file = job.folder / "terms.tbx"
    assert by_term(tbx_entries(file)) == {key: [word] for key, word in job.approved.items()}
    rejected = {name: [word] for (_, name), word in job.rejected.items()}
    assert list(filter(None, tbx_entries(file, deprecated=True))) == [rejected]
    groups = ElementTree.parse(file).iter("tig")
    notes = {group[0].text: group.findtext("note") for group in groups if group.findtext("note")}
    assert notes == {"order": "as on the invoice"}


def test_the_unreviewed_lexicon_obeys_the_review(job):
    found = by_term(tbx_entries(job.folder / "lexicon.tbx"))
    assert all(found[key] == [word] for key, word in job.approved.items())
    assert all(word not in found.get(key, ()) for key, word in job.rejected.items())
    assert found["price", "it"] == ["prezzo", "prezzi"]


def test_lucene_finds_the_review_in_the_synonyms(job, lucene):
    found = lucene(job.folder / "synonyms.txt")
    assert all(word in found[term] for (term, _), word in job.approved.items() if word != term)
    assert found["price"] == {"prix"} and "store" not in found and "Zalando" not in found


def test_the_pages_python_runs(job, monkeypatch):
    monkeypatch.chdir(job.folder)
    exec(job.python, names := {"distbli": distbli})
    assert names["table"]["fr"].to_pylist() == ["prix", "carte cadeau & bon"]
    assert names["first"][1:] == ("Bon de commande", 1, None, 1.0, "glossary")


def test_a_look_up_obeys_in_both_directions(job, shop):
    glossary = f"--glossary {job.folder / 'sheet.xlsx'}"
    rows = rows_of(shop(f"translate en-fr ORDER store 'gift card' -k 10 {glossary}").stdout)
    assert [row["rank"] for row in rows] == [*map(str, [*range(1, 11), *range(1, 11), 1])]
    assert (rows[0]["target"], rows[0]["origin"]) == ("Bon de commande", "glossary")
    assert job.rejected["store", "fr"] not in [row["target"] for row in rows[10:]]
    back = f"translate fr-en 'bon de commande' {job.rejected['store', 'fr']}"
    assert "\tstore\t" in shop(back, check=False).stdout
    obeyed = shop(f"{back} {glossary}").stdout
    assert "\torder\t1\t" in obeyed and "\tstore\t" not in obeyed


@pytest.mark.parametrize("what", ["--pairs en-fr --max-words 200", "lexicon --languages en,fr"])
def test_an_export_with_a_glossary_delivers_only_what_is_approved(job, shop, what):
    done = shop(f"export {what} --glossary {job.folder / 'sheet.xlsx'} --to a.tbx")
    expected = {key: [word] for key, word in job.approved.items() if key[1] == "fr"}
    assert by_term(tbx_entries("a.tbx")) == expected
    assert "which nobody has approved; --unreviewed adds them" in done.stderr


def test_a_review_in_excels_csv_survives_two_rounds(shop):
    terms = "price =1+1 007 store 'a; b'"
    shop(f"translate en-fr,en-es {terms} --to sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rejected = rows[3]["fr"]
    rows[0] |= {"fr": "tarif", "fr_confidence": "0,95", "note": "two\nlines"}  # but no status
    rows[1] |= {"fr": "'=2", "fr_status": "Approved"}
    rows[3] |= {"fr_status": "rejected ", "es_rejected": 'uno; "dos; tres"'}
    with Path("sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    for _ in range(2):
        done = shop(f"translate en-fr,en-es {terms} --glossary sheet.csv --to sheet.csv")
        assert "a changed word has no status" in done.stderr
    shop(f"translate en-fr,en-es {terms} --glossary sheet.csv --to sheet.tsv")
    rows = rows_of(shop(f"translate en-fr,en-es {terms} --glossary sheet.tsv").stdout)
    assert [row["en"] for row in rows] == ["price", "'=1+1", "007", "store", "a; b"]
    assert [rows[0][name] for name in ("fr", "fr_origin", "note")] == [
        "tarif",
        "edited",
        "two\nlines",
    ]
    assert (rows[1]["fr"], rows[1]["fr_status"]) == ("'=2", "approved")
    assert rows[3]["fr_rejected"] == rejected != rows[3]["fr"]
    assert rows[3]["es_rejected"] == 'uno; "dos; tres"'


def test_fewer_terms_and_languages_lose_no_review(job, shop, excel):
    shutil.copy(job.folder / "sheet.xlsx", "sheet.xlsx")
    shop("translate en-it customer --glossary sheet.xlsx --to sheet.xlsx")
    shop("translate 'en-*' customer --glossary sheet.xlsx --to sheet.xlsx")
    rows = {row["en"]: row for row in excel.read("sheet.xlsx")}
    assert list(rows) == TERMS
    assert all(rows[term][name] == word for (term, name), word in job.approved.items())
    assert all(rows[t][f"{name}_rejected"] == word for (t, name), word in job.rejected.items())


def test_a_language_is_carried_along_without_the_columns_that_were_deleted(job, shop, excel):
    book = openpyxl.load_workbook(job.folder / "sheet.xlsx")
    for name in ("fr_confidence", "es_alternatives"):
        book.active.delete_cols([cell.value for cell in book.active[1]].index(name) + 1)
    book.save("sheet.xlsx")
    shop("translate en-it order --glossary sheet.xlsx --to sheet.xlsx")
    assert excel.read("sheet.xlsx")[1]["fr"] == "Bon de commande"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate 'en-*' price --to sheet.xlsx", "name it as a --glossary too"),
        (
            "translate 'en-*' price --glossary sheet.xlsx --format tbx -o sheet.xlsx",
            "also an input",
        ),
        ("export --glossary sheet.xlsx --to sheet.xlsx", "also an input"),
        ("export lexicon --glossary sheet.xlsx --to sheet.xlsx", "also an input"),
        ("translate en-fr --terms terms.csv --to terms.csv", "also an input"),
        ("translate en-fr price --to excel.csv", "may hold a review"),
        ("translate en-fr order --glossary draft.csv --to draft.csv", "is a glossary but no term"),
        ("translate fr-en prix --glossary sheet.xlsx --to sheet.xlsx", "a sheet of en terms"),
        ("translate en-fr price --to synonyms.txt", "--format solr"),
        ("translate en-fr price --to new.xlsx.gz", "end it in .xlsx"),
        ("export --format xlsx --to new.csv", "end it in .xlsx"),
        ("translate en-fr price --glossary sheet.jsonl", "an .xlsx, .csv, .tsv or .tbx"),
        ("translate en-fr,es-en price", "terms have one language"),
        ("translate en-fr price --glossary terms.csv", "needs a header that names two languages"),
    ],
)
def test_refusals_leave_every_file_as_it_was(job, shop, line, message):
    shutil.copy(job.folder / "sheet.xlsx", "sheet.xlsx")
    Path("terms.csv").write_text("term\nprice\n")
    Path("excel.csv").write_text("en;fr;fr_status\nsummer;été;approved\n", "cp1252")
    Path("draft.csv").write_text("en,fr,status\nprice,prix,approved\norder,bon de commande,\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    done = shop(line, check=False)
    assert done.returncode == 2 and message in done.stderr
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_the_same_command_again_replaces_a_sheet_that_nobody_touched(shop):
    Path("g.csv").write_text("fr,en,es\ncommande,Order,pedido\n")
    Path("terms.csv").write_text("id,term\n1,order\n2,order\n3,price-order\n")
    for _ in range(2):
        shop("translate 'en-*' --terms terms.csv --glossary g.csv --to sheet.tsv")
    rows = rows_of(Path("sheet.tsv").read_text())
    found = [(row["id"], row["fr"]) for row in rows]
    assert found == [("1", "commande"), ("2", "commande"), ("3", "prix-commande")]


def test_contradictions_and_unused_rows_are_reported(shop):
    Path("g.csv").write_text(
        "en,fr,status\nprice,prix,approved\nprice,prix,rejected\nshoe,chaussure,approved\n"
    )
    done = shop("translate en-fr price --glossary g.csv --to -")
    assert rows_of(done.stdout)[0]["fr"] != "prix"
    assert "g.csv, line 2 and line 3: 'price' as 'prix' is both approved and rej" in done.stderr
    assert "1 unused row, for other terms or languages: 'shoe' (line 4)" in done.stderr


def test_a_run_into_a_language_serves_a_sheet_from_it(job):
    table = distbli.open_run(job.out).term_sheet(["prix"], ["fr-*"])
    assert table["en"].to_pylist() == ["price"]


def test_base_forms_pool_both_sides_of_an_export_and_the_lexicon(shop):
    plain, pooled = (
        {(row["source"], row["target"]) for row in rows_of(shop(line).stdout)}
        for line in (
            f"export --pairs en-fr --max-words 1500 {flag}" for flag in ("", "--base-forms")
        )
    )
    assert {("child", "enfant"), ("child", "enfants"), ("children", "enfants")} <= plain
    assert ("child", "enfant") in pooled
    assert not any(source == "children" or target == "enfants" for source, target in pooled)
    rows = rows_of(shop("export lexicon --languages en,fr --base-forms").stdout)
    pooled = [(row["en"], row["fr"]) for row in rows if row["fr"].startswith("enfant")]
    assert pooled == [("child", "enfant"), ("kid", "enfant")]


def test_approving_a_brand_leaves_the_plain_word_to_be_reviewed(shop):
    Path("brands.csv").write_text("en,fr\nPrice,Price\n")
    shop("translate en-fr Price price --glossary brands.csv --to sheet.tsv")
    rows = rows_of(Path("sheet.tsv").read_text())
    assert [(row["fr"], row["fr_status"]) for row in rows] == [("Price", "approved"), ("prix", "")]
    rows = rows_of(shop("export --pairs en-fr --top-k 1 --glossary sheet.tsv").stdout)
    found = [(row["source"], row["target"]) for row in rows if row["source"].lower() == "price"]
    assert found == [("Price", "Price"), ("price", "prix")]


def test_a_table_of_first_choices_keeps_every_approved_one(shop):
    Path("g.csv").write_text("en,fr\norder,commande\norder,ordre\n")
    rows = rows_of(shop("export --pairs en-fr --top-k 1 --glossary g.csv").stdout)
    assert [row["target"] for row in rows if row["source"] == "order"] == ["commande", "ordre"]


def test_a_respelt_term_gets_the_best_that_is_not_rejected(shop):
    best = [row["target"] for row in rows_of(shop("translate en-fr price -k 4").stdout)]
    rejections = "".join(f"pri-ce,{word},rejected\n" for word in best[:3])
    Path("g.csv").write_text(f"en,fr,status\n{rejections}", "utf-8")
    shop("translate en-fr pri-ce --glossary g.csv --unreviewed --to a.tbx")
    assert tbx_entries("a.tbx") == [{"en": ["pri-ce"], "fr": [best[3]]}]


def test_an_approval_lends_no_confidence_to_the_rest_of_its_concept(shop):
    def notes_on_the_italian(options):
        shop(f"export lexicon {options} --unreviewed --to a.tbx")
        terms = ElementTree.parse("a.tbx").iter("langSet")
        return [" ".join(own.itertext()).split() for own in terms if "prezzo" in own.itertext()]

    Path("g.csv").write_text("en,fr,es\nprice,prix,precio\n")
    assert notes_on_the_italian("--glossary g.csv") == notes_on_the_italian("") != []


def test_base_forms_keep_words_apart_where_the_run_keeps_their_case(
    without_ray, narrow_sample, tmp_path
):
    for name in ("en", "fr"):
        words, vectors = narrow_sample(name, 1000)
        np.save(tmp_path / f"{name}.npy", vectors)
        (tmp_path / f"{name}.words").write_text("\n".join([*words[:-1], "House"]), "utf-8")
    given = f"data.vectors={tmp_path}", "data.lowercase=false", "pairs=[en-fr]"
    without_ray("run", *given, f"out={tmp_path / 'out'}")
    rows = rows_of(without_ray("export", tmp_path / "out", "--base-forms").stdout)
    assert {"House", "house"} <= {row["source"] for row in rows}
