"""What is delivered as TBX comes back whole, and DeepL gets what it accepts."""

import csv
from pathlib import Path

import pytest

from distbli.core.errors import ConfigError
from distbli.core.review import APPROVED, REJECTED
from distbli.formats.tables.deepl import write_deepl
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.tables.glossary_files import read_glossary
from distbli.formats.tables.termbases import Term, write_tbx

REVIEW = """en,fr,fr_status,fr_also_approved,fr_rejected,fr_comment,es,es_status,comment
order,Bon de commande,approved,commande,ordre,not in the army,"pedido, encargo",approved,as billed
price,prix,approved,,,,precio,,
store,dépôt,rejected,,,,,,
"""


def rows(file):
    with Path(file).open(encoding="utf-8", newline="") as text:
        return list(csv.reader(text, strict=True))


def test_a_delivered_termbase_comes_back_whole(shop):
    Path("sheet.csv").write_text(REVIEW, "utf-8")
    shop("translate en-* --terms sheet.csv --glossary sheet.csv --to first.tbx")
    shop("translate en-* --terms first.tbx --glossary first.tbx --to second.tbx")
    delivered = Path("first.tbx").read_text("utf-8")
    assert Path("second.tbx").read_text("utf-8") == delivered
    for text in ("commande", "ordre", "dépôt", "not in the army", "as billed"):
        assert f">{text}<" in delivered


def test_an_unreviewed_termbase_approves_only_what_people_did(tmp_path):
    entry = [Term("en", "price"), Term("fr", "prix", status=APPROVED), Term("es", "precio", 0.9)]
    drafts = [Term("en", "cost", 0.8), Term("fr", "coût", 0.8)]
    write_tbx(file := tmp_path / "a.tbx", [[*entry, Term("it", "prezzo", status="")], drafts])
    (found,) = read_glossary(file, ["en", "es", "fr", "it"]).entries
    assert (found.term, found.approved, found.comments) == ("price", {"fr": ["prix"]}, {})
    status = '<termNote type="administrativeStatus">preferredTerm-admn-sts</termNote>'
    file.write_text(file.read_text("utf-8").replace("precio</term>", f"precio</term>{status}"))
    assert read_glossary(file, ["en", "es"]).entries[0].approved == {"es": ["precio"]}


def test_deepl_gets_a_file_for_each_direction_with_what_is_approved(shop):
    Path("sheet.csv").write_text(REVIEW, "utf-8")
    command = "translate en-* --terms sheet.csv --glossary sheet.csv --format deepl --to deepl/"
    shop(command)
    assert sorted(file.name for file in Path("deepl").iterdir()) == ["en-es.csv", "en-fr.csv"]
    assert rows("deepl/en-es.csv") == [["order", "pedido, encargo", "EN", "ES"]]
    expected = [["order", "Bon de commande", "EN", "FR"], ["price", "prix", "EN", "FR"]]
    assert rows("deepl/en-fr.csv") == expected
    assert read_dictionary("deepl/en-fr.csv", "en", "fr").pairs[1] == ("price", "prix")
    refused = shop("translate en-fr price --glossary deepl/en-fr.csv", check=False)
    assert refused.returncode == 2 and "does not say what was approved" in refused.stderr
    # A second delivery needs no flag, and leaves nothing of the first that is no longer approved.
    Path("sheet.csv").write_text(REVIEW.replace('encargo",approved', 'encargo",rejected'), "utf-8")
    shop(command)
    assert rows("deepl/en-es.csv") == []
    Path("deepl/en-fr.csv").write_text("price,tarif,EN,FR\n")
    assert shop(command, check=False).returncode == 2


def test_deepl_gets_nothing_that_it_refuses(tmp_path):
    entries = [
        [Term("en", ' a\t"b" '), Term("no", "x", status=REJECTED), Term("no", "c\nd")],
        [Term("en", 'a "b"'), Term("no", "second")],
        [Term("en", "long"), Term("no", "å" * 513)],
    ]
    file = tmp_path / "g.csv"
    assert write_deepl(file, entries) == 1
    assert rows(file) == [['a "b"', "c d", "EN", "NB"]]
    both = [Term("en", "train"), Term("pt_BR", "trem"), Term("pt_PT", "comboio")]
    with pytest.raises(ConfigError, match="cannot tell en-pt_PT from en-pt_BR"):
        write_deepl(file, [both])
