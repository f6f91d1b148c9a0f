"""Glossaries as translation tools, dictionary sites and benchmarks hand them out."""

import gzip
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.export.destination import FORMATS
from distbli.formats import limits
from distbli.formats.tables import termbases, text_tables, writers
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.tables.glossary_files import read_glossary
from distbli.formats.vectors.vector_files import read_vectors

PAIRS = [("maison", "house"), ("eau", "water")]
DEEPL = '"maison","house","FR","EN"\n"eau","water","FR","EN"\n"chien","Hund","FR","DE"\n'
TMX = """<?xml version="1.0"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="en-US"><seg>house</seg></tuv><tuv xml:lang="fr-FR"><seg>maison</seg></tuv></tu>
<tu><tuv xml:lang="fr-FR"><seg>eau</seg></tuv><tuv xml:lang="en-US"><seg>water</seg></tuv></tu>
</body></tmx>
"""
TBX = """<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body>
<conceptEntry><langSec xml:lang="fr"><termSec><term>maison</term></termSec></langSec>
<langSec xml:lang="en"><termSec><term>house</term></termSec><termSec><term>hut</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termSec></langSec>
</conceptEntry><conceptEntry><langSec xml:lang="fr"><termSec><term>eau</term></termSec></langSec>
<langSec xml:lang="en"><termSec><term>water</term></termSec></langSec></conceptEntry>
</body></text></tbx>
"""
WIKTEXTRACT = "".join(
    json.dumps({"word": a, "lang_code": "fr", "translations": [{"code": c, "word": b}]}) + "\n"
    for a, c, b in [("maison", "en", "house"), ("chien", "de", "Hund"), ("eau", "en", "water")]
)
LAYOUTS = {
    "deepl.csv": DEEPL,
    "languages-first.csv": "FR,EN,maison,house\nFR,EN,eau,water\nFR,DE,chien,Hund\n",
    "interleaved.tsv": "fra\tmaison\teng\thouse\nfra\tchien\tdeu\tHund\nfra\teau\teng\twater\n",
    "by-name.csv": "maison;house;French;English\neau;water;French;English\nja;oui;German;French\n",
    "other-way.csv": "house,maison,EN-US,FR\nwater,eau,EN-GB,FR\n",
    "both-ways.csv": "home,foyer,en,fr\nmaison,house,fr,en\neau,water,fr,en\n",
    "one-column.tsv": "maison\thouse\ten\nchien\tHund\tde\neau\twater\ten\n",
    "direction.tsv": "fr-en\tmaison\thouse\nfr-de\tchien\tHund\nfr-en\teau\twater\n",
    "named-column.csv": "word,lang,translation\nmaison,en,house\nchat,de,Katze\neau,en,water\n",
    "camel.csv": "SourceTerm,TargetTerm,SourceLanguage,TargetLanguage\n"
    "house,maison,en,fr\nwater,eau,en,fr\n",
    "shouting.csv": "SOURCETERM,TARGETTERM,SOURCELANG,TARGETLANG\n"
    "maison,house,Fr.,EN\neau,water,fr,en\n",
    "tags.csv": "en-US,fr-FR\nhouse,maison\nwater,eau\n",
    "french.csv": "Anglais;Français\nhouse;maison\nwater;eau\n",
    "german.csv": "Nr.;Englisch (UK);Französisch\n1;house;maison\n2;water;eau\n",
    "russian.csv": "английский,французский\nhouse,maison\nwater,eau\n",
    "crowdin.csv": "Description [en],Term [en],Term [fr]\nA building,house,maison\n,water,eau\n",
    "described.csv": "French definition,en_term,French term\nun logis,house,maison\n,water,eau\n",
    "half-named.csv": "Term,French\nhouse,maison\nwater,eau\n",
    "numbered.csv": "lang1,word1,lang2,word2\nfr,maison,en,house\nen,a,de,ein\nfr,eau,en,water\n",
    "cards.csv": "Front,Back\nmaison,house\neau,water\n",
    "general.csv": "Mot;Traduction\nmaison;house\neau;water\n",
    "labels.txt": "# Date\t2020\nmaison {f}\thouse\tnoun\neau {f}\twater [H2O] <aq>\tnoun\n",
    "dict.cc.txt": "# EN-FR vocabulary database\tcompiled\n# License\tfree\n\n"
    "house\tmaison {f}\tnoun\t[archi.] \nwater (drink)\teau n.f.\tnoun\t\n",
    "part-between.tsv": "7\tmaison\tn.\thouse\n9\teau, f\tn.\twater\n",
    "identifiers.tsv": "T001\tmaison\thouse\t2020-01-02\nT002\teau\twater\t2021-03-04\n",
    "statuses.csv": "maison,house,approved\nchat,dog,rejected\nlit,bed,\neau,water,Approved\n",
    "decision.csv": "fr,en,Check\nmaison,house,approved\nchat,dog,rejected\neau,water,approved\n",
    "bars.txt": "maison ||| house\neau ||| water\n",
    "padded-bars.txt": "maison ||| house||\neau ||| water||\n",
    "arrow-column.csv": "maison,house,fr -> en\nchat,Katze,fr -> de\neau,water,fr -> en\n",
    "phrase-table.txt": "maison ||| house ||| 0.9\neau ||| water ||| 0.8\n",
    "colon.txt": "maison: house\neau\xa0: water\n",
    "tight.txt": "maison=house\neau=water\n",
    "dash.txt": "maison - house\neau - water\n",
    "arrow.txt": "maison -> house\neau -> water\n",
    "spaced.txt": "maison {f} house\neau {f} water\n",
    "tagged.txt": "maison_NOUN house_NOUN\neau_NOUN water_NOUN\n",
    "memory.tmx": TMX,
    "termbase.tbx": TBX,
    "kaikki.jsonl": WIKTEXTRACT,
}


def read(path, **options):
    return read_dictionary(path, "fr", "en", **options)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(
    "resave",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"],
    ids=["clean", "windows"],
)
def test_each_layout_gives_the_two_pairs(write, name, resave):
    assert read(write(name, resave(LAYOUTS[name]))) == WordPairs(PAIRS)


@pytest.mark.parametrize("name", ["deepl.csv", "camel.csv", "tags.csv", "statuses.csv"])
def test_a_spreadsheet_saves_the_same_pairs(tmp_path, write, name):
    rows = [line.replace('"', "").split(",") for line in LAYOUTS[name].splitlines()]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "g.xlsx")
    padded = "".join(";".join(row) + ";;\r\n" for row in [*rows, []])
    assert read(tmp_path / "g.xlsx") == read(write(name, padded)) == WordPairs(PAIRS)


def test_500_rows_of_deepl_are_500_pairs(write):
    pairs = [(f"mot{n}x", f"word{n}x") for n in range(500)]
    for row in ('"{}","{}","FR","EN"\n', '"FR","EN","{}","{}"\n'):
        assert read(write("g.csv", "".join(row.format(*pair) for pair in pairs))).pairs == pairs


@pytest.mark.parametrize("rows", [1, 2])
def test_a_row_or_two_of_deepl_are_no_header(write, rows):
    text = "".join(['"maison","house","FR","EN"\n', '"Hund","cane","DE","IT"\n'][:rows])
    assert read(write("g.csv", text)).pairs == PAIRS[:1]


@pytest.mark.parametrize("at", [0, 1, 3])
def test_status_and_source_are_terms_too(write, at):
    for pair in [("statut", "status"), ("mot", "word"), ("source", "source")]:
        pairs = [*PAIRS, ("lit", "bed")]
        pairs.insert(at, pair)
        assert read(write("g.csv", "".join(f"{a},{b},FR,EN\n" for a, b in pairs))).pairs == pairs


def test_short_words_are_no_languages(write):
    found = read(write("g.tsv", "de\tof\tFR\tEN\nen\tin\tFR\tEN\nla\tit\tFR\tEN\n"))
    assert found == WordPairs([("de", "of"), ("en", "in"), ("la", "it")])
    assert read(write("g.tsv", "en\tto\nanglais\tenglish\n")).pairs[0] == ("en", "to")


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("house; home", ["house", "home"]),
        ("city, town", ["city", "town"]),
        ("city / town; big city", ["city", "town", "big city"]),
        ("dog [animal, pet]; hound (dated)", ["dog", "hound"]),
        ("house|home/dwelling # common", ["house", "home", "dwelling"]),
        ("(to) go", ["go"]),
        ("房子，家", ["房子", "家"]),
        *((kept, [kept]) for kept in ["however,", "1,5 kg", "km/h", "<b>", ";-)", "f(x)", "a.m."]),
        ("yes, that is what i said", ["yes, that is what i said"]),
    ],
)
def test_what_a_cell_holds(write, cell, words):
    assert read(write("g.tsv", f"mot\t{cell}\n")) == WordPairs([("mot", word) for word in words])


@pytest.mark.parametrize("separator", [",", ";", ": ", " - ", " ||| "])
def test_the_separator_is_told_from_the_marks_in_a_cell(write, separator):
    inner = "; " if separator == "," else ", "
    text = f"maison{separator}house{inner}home\nville{separator}city{inner}town\n"
    assert [b for _, b in read(write("g.txt", text)).pairs] == ["house", "home", "city", "town"]


def test_an_approved_cell_stays_as_typed(write):
    for header in ("fr\ten\tstatus\n", ""):
        file = write("g.tsv", f"{header}sel (fin)\tsalt, fine; dry\tapproved\n")
        assert read(file).pairs == [("sel (fin)", "salt, fine; dry")]
    (entry,) = read_glossary(write("g.tsv", "fr\ten\nsel\tsalt, fine\n"), ["fr", "en"]).entries
    assert entry.approved == {"en": ["salt, fine"]}


@pytest.mark.parametrize("name", ["deepl.csv", "camel.csv", "french.csv", "decision.csv"])
def test_the_same_files_serve_as_a_glossary(write, name):
    entries = read_glossary(write(name, LAYOUTS[name]), ["fr", "en", "de"]).entries
    assert [one[:2] for entry in entries for one in entry.decisions("fr", "en") if one[2]] == PAIRS


def test_a_mistyped_language_is_pointed_out(write):
    found = read(write("g.csv", LAYOUTS["camel.csv"] + "cat,chat,en,frnch\n"))
    assert found.pairs == PAIRS and "language is missing or unknown (1 line" in found.warnings[0]


def test_a_status_beyond_the_header_is_no_status(write):
    glossary = read_glossary(write("g.csv", "fr,en\nlit,bed\neau,water,approved\n"), ["fr", "en"])
    assert len(glossary.entries) == 2 and "no column name" in glossary.warnings[0]


def test_an_ambiguous_layout_says_what_was_taken(write):
    found = read(write("g.tsv", "maison\thouse\tHaus\neau\twater\tWasser\n"))
    assert found.pairs == PAIRS and "took column 1 as fr and column 2 as en" in found.warnings[0]
    assert "languages from column 3 and column 4" in read(write("g.csv", DEEPL)).layout


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.csv", "Hund,cane,DE,IT\nKatze,gatto,DE,IT\n", "its rows are of 'DE-IT'"),
        ("g.csv", "German;English\nHund;dog\n", "the header names 'German, English'"),
        ("g.csv", "fr;en;Statut\neau;wine;refusé\n", "write 'approved' beside"),
        ("g.tmx", TMX[:-30], "is cut off or no sound XML"),
        ("g.tmx", '<!DOCTYPE t [<!ENTITY a "aa">]><tmx>&a;</tmx>', "declares XML entities"),
        ("g.tmx", "<tmx><tu><tuv><seg>" + "a " * (3 << 20), "limit of 4 MiB for a unit"),
        ("g.tmx", "<tmx>" + "<a>" * 200, "100 levels"),
        ("g.tmx", "<html/>", "has no units"),
        ("g.jsonl", "[1]\n", "line 1: .* is no JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_names_its_cause(write, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(write(name, text))


def test_packed_xml_keeps_the_limit_on_unpacking(write):
    unit = b'<tu><tuv xml:lang="fr"><seg>' + b"a" * 100_000 + b"</seg></tuv></tu>"
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(write("g.tmx.gz", gzip.compress(b"<tmx>" + unit * 100)))


def test_only_the_pairs_of_the_direction_count_against_the_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAIRS", 2)
    assert read(write("g.csv", DEEPL * 3)).pairs == PAIRS
    with pytest.raises(InputError, match="more pairs than the limit of 2"):
        read(write("g.txt", "a b\nc d\ne f\n"))


def test_a_quoted_cell_may_hold_a_tab_or_a_line_break(write):
    text = 'maison\t"house\nboat"\n"a\tb"\twater\n"\tquote\n"\tmark\nfin\tend\n'
    expected = [("maison", "house\nboat"), ("a\tb", "water"), ('"', "quote"), ('"', "mark")]
    for saved in (text, text.replace("\n", "\r\n")):
        assert read(write("g.tsv", saved)) == WordPairs([*expected, ("fin", "end")])


def test_one_file_serves_the_directions_that_it_states(write):
    directions = [("fr", "en"), ("en", "fr"), ("fr", "de"), ("de", "en")]

    def served(name, text, asked=directions):
        return list(find_dictionaries(write(name, text), asked, "gold"))

    assert served("g.csv", DEEPL) == directions[:3]
    assert served("g.csv", LAYOUTS["french.csv"]) == served("g.tmx", TMX) == directions[:2]
    assert served("test.fr-en.txt", "eau water\n") == directions[:1]
    assert served("g.txt", "eau water\n", directions[:1]) == directions[:1]
    with pytest.raises(InputError, match=r"data.gold=\{fr-en: FILE\}"):
        served("g.txt", "eau water\n")


@pytest.mark.parametrize(
    ("gold", "seeds"),
    [
        ("en-fr/yacle.test.freq.2k.en-fr.tsv", "en-fr/yacle.train.freq.5k.en-fr.tsv"),
        ("bli_datasets/fr-en/yacle.test.freq.2k.en-fr.tsv", "en-fr/yacle.train.freq.3k.en-fr.tsv"),
        ("data/dictionaries/en-fr.test.txt", "data/dictionaries/en-fr.train.txt"),
        ("crosslingual/dictionaries/en-fr.5000-6500.txt", "dictionaries/en-fr.0-5000.txt"),
        ("lexicons/all/en-fr/en-fr.test.2000.cc.trans", "en-fr/en-fr.train.5000.cc.trans"),
        ("OPUS_en_fr_europarl_test.txt", "OPUS_en_fr_europarl_train_5K.txt"),
    ],
)
def test_the_folders_of_published_benchmarks(tmp_path, write, gold, seeds):
    smaller = seeds.replace("5k", "500").replace("3k", "1k").replace(".5000.", ".1000.")
    for name in (gold, seeds, smaller, "en-de/yacle.test.freq.2k.en-de.tsv"):
        write(name, "house\tmaison\n")
    for role, name in (("gold", gold), ("seeds", seeds)):
        found = find_dictionaries(tmp_path, [("en", "fr"), ("en", "it")], role)
        assert found == {("en", "fr"): str(tmp_path / name)}


def test_wordnet_lemmas_are_spelt_as_in_text(tmp_path, write):
    write("cow/wn-data-cmn.tab", "00000001-a\tcmn:lemma\t美丽+的\n00000001-a\tcmn:lemma\tC++\n")
    write("arb/wn-data-arb.tab", "00000001-a\tlemma\tجَمِيل\n")
    assert read_dictionary(tmp_path, "zh", "ar").pairs == [("美丽的", "جميل"), ("c++", "جميل")]
    write("arb/wn-nodia-arb.tab", "00000001-a\tlemma\tحسن\n")
    assert read_dictionary(tmp_path, "ar", "zh").pairs[0] == ("حسن", "美丽的")


_AWKWARD = [
    "'2010",
    "2010",
    "=1+1",
    "# a",
    "#",
    "a, b",
    "a; b",
    "{f}",
    "a [b]",
    '"',
    "a\tb",
    "a\nb",
]
_AWKWARD += ["'em", "|||", "a: b", "a;=1", "fr", "en", "approved", "source", "a\rb", '"a"', "1/2"]
_LETTER = st.characters(
    exclude_categories=["Cs", "Cc", "Cn", "Z"], exclude_characters="\ufeff\ufffd"
)
_WORD = st.sampled_from(_AWKWARD) | st.text(
    _LETTER | st.sampled_from("\"',;|#="), min_size=1, max_size=6
)
_PAIRS = st.lists(st.tuples(_WORD, _WORD), min_size=1, max_size=5)
_SETTINGS = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def as_read(pairs):
    return list(
        dict.fromkeys((normalise_word(a, False), normalise_word(b, False)) for a, b in pairs)
    )


def exported(kind, pairs):
    source, target = zip(*pairs, strict=True)

    def same(value):
        return [value] * len(pairs)

    if kind == "lexicon":
        return {"concept": range(len(pairs)), "support": same(0.5), "en": target, "fr": source}
    if kind == "sheet":
        return {
            "fr": source,
            "en": target,
            "en_confidence": same(0.5),
            "en_status": same("approved"),
        }
    words = {"source": source, "target": target, "rank": same(1), "confidence": same(0.5)}
    return {"src": same("fr"), "tgt": same("en")} | words


@pytest.mark.parametrize("kind", ["dictionary", "lexicon", "sheet"])
@pytest.mark.parametrize("form", ["tsv", "csv", "csv.gz", "jsonl", "xlsx"])
@_SETTINGS
@given(_PAIRS)
def test_every_exported_table_reads_back(tmp_path_factory, kind, form, pairs):
    if form == "xlsx":  # XML has no lone carriage return
        pairs = [(a.replace("\r", "\n"), b.replace("\r", "\n")) for a, b in pairs]
    table, path = pa.table(exported(kind, pairs)), tmp_path_factory.getbasetemp() / f"any.{form}"
    write = FORMATS[form.removesuffix(".gz")].write_table
    if (kind, form) == ("sheet", "tsv"):
        write = text_tables.SHEET_TSV.write
    write(path, table.to_batches(), table.column_names)
    assert read(path, lowercase=False) == WordPairs(as_read(pairs))


@_SETTINGS
@given(_PAIRS)
def test_muse_text_termbases_and_vectors_read_back(tmp_path_factory, pairs):
    folder = tmp_path_factory.getbasetemp()
    # These formats have no header, so as in any real export, most words must be ordinary ones.
    pairs = [(f"mot{n}s", f"word{n}s") for n in "abcdef"] + pairs
    kept = [pair for pair in pairs if all(word.split() == [word] for word in pair)]
    kept = [(a, b) for a, b in kept if not a[0] == a[-1] == '"']  # or it is a row of quoted cells
    text_tables.MUSE.write(
        folder / "any.txt", pa.table(exported("", kept)).to_batches(), ["source", "target"]
    )
    assert read(folder / "any.txt", lowercase=False) == WordPairs(as_read(kept))
    entries = [[termbases.Term("fr", a), termbases.Term("en", b, 0.5)] for a, b in kept]
    termbases.write_tbx(folder / "any.tbx", entries)
    assert read(folder / "any.tbx", lowercase=False) == WordPairs(as_read(kept))
    words = list(dict.fromkeys(a for a, _ in as_read(kept)))
    vectors = np.arange(1, 2 * len(words) + 1, dtype=np.float32).reshape(-1, 2) / 3
    writers.write_vectors(folder / "any.vec", words, vectors)
    table = read_vectors(folder / "any.vec", max_words=99, lowercase=False)
    assert table.words == words and np.array_equal(table.vectors, vectors)


def test_one_odd_status_approves_no_rejected_row(write):
    file = write("g.csv", LAYOUTS["decision.csv"] + "lit,bed,pending\n")
    assert read(file).pairs == PAIRS


def test_a_phrase_table_may_end_in_empty_columns(write):
    rows = [*PAIRS, ('"', '"')]
    file = write("moses.txt", "".join(f"{a} ||| {b} ||| 0.9 ||| |||\n" for a, b in rows))
    assert read(file).pairs == rows
