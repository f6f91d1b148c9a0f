"""Localisation files and tables of sentences as parallel text."""

import bz2
import gzip
import json
import lzma
import struct

import openpyxl
import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli.cli.main import main
from distbli.core.errors import InputError
from distbli.formats import limits
from distbli.formats.markup import plain_messages
from distbli.formats.text.corpora import find_text_files, named_text_files
from distbli.formats.text.text_files import check_line_counts, pair_documents, read_documents

PAIRS = [("the dog", "le chien"), ("a house, at last", "une maison, enfin"), ("summer", "été")]
PO = r"""# A comment
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: fr\n"

msgid "the _dog"
msgstr "le _chien"

#, fuzzy
msgid "cat"
msgstr "chien"

msgid "untranslated"
msgstr ""

msgctxt "story"
msgid ""
"a <b>house</b>,\n"
"at last %s"
msgstr "une <b>maison</b>, enfin %s"

msgid "translator-credits"
msgstr "Somebody"

msgid "season|summer"
msgstr "été"

#~ msgid "old"
#~ msgstr "vieux"
"""
XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="fr-FR" original="app"><body><group>
<trans-unit id="1"><source>the<x id="a"/>&amp;dog</source><target>le <g id="1">chien</g></target>
  <alt-trans><target>un chat</target></alt-trans></trans-unit>
<trans-unit id="2"><source>cat</source><target state="needs-translation">cat</target></trans-unit>
<trans-unit id="3"><source>cat</source><target state="needs-review-translation">x</target>
</trans-unit><trans-unit id="4"><source>none</source></trans-unit>
<trans-unit id="5" translate="no"><source>GIMP</source><target>GIMP</target></trans-unit></group>
<trans-unit id="6"><source>a house, at last summer</source><seg-source><mrk mtype="seg" mid="1">a
  house, at last</mrk> <mrk mtype="seg" mid="2">summer</mrk></seg-source><target state="final"><mrk
  mtype="seg" mid="1">une maison, enfin</mrk><mrk mtype="seg" mid="2">été {0}</mrk></target>
</trans-unit></body></file></xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"
 trgLang="fr"><file id="f"><unit id="1"><originalData><data id="d">%s</data></originalData>
<segment state="final"><source>the <pc id="1">dog</pc></source><target>le<ph id="2"/>chien</target>
</segment><ignorable><source>ignored</source><target>ignoré</target></ignorable>
<segment><source>a house, at last</source><target>une maison, enfin</target></segment></unit>
<unit id="2"><segment state="initial"><source>cat</source><target>cat</target></segment></unit>
<unit id="3"><segment><source>summer</source><target>été</target></segment></unit></file></xliff>
"""


def rows(pattern, header=""):
    return header + "".join(
        pattern.format(1000 + at, *pair) + "\n" for at, pair in enumerate(PAIRS)
    )


def json_lines(record):
    return "".join(json.dumps(record(*pair)) + "\n" for pair in PAIRS)


FILES = {
    "fr.po": PO,
    "app.po": PO,
    "app.xlf": XLIFF_1,
    "messages.fr.xlf": XLIFF_1.replace(' target-language="fr-FR"', ""),
    "app.xliff": XLIFF_2,
    "nested.jsonl": json_lines(lambda en, fr: {"id": "1", "translation": {"en": en, "fr": fr}}),
    "flat.jsonl": json_lines(lambda en, fr: {"id": f"d{len(en)}", "fr": fr, "en": en}),
    "varying.jsonl": json_lines(
        lambda *both: {"translation": {"language": ["en", "fr"], "translation": both}}
    ),
    "sentences.csv": rows('{},"{}","{}"', "id,en,fr\n"),
    "excel.csv": rows("{2};{1}", "Our sentences;\nFrench;English\n"),
    "en-fr.csv": rows('"{1}","{2}"'),
    "headed.tsv": rows("{1}\t{2}\thttps://example.org/{0}", "English\tFrench\turl\n"),
    "general.en-fr.tsv": rows("{2}\t{1}", "target\tsource\n"),
    "tico.tsv": rows(
        "en\tfr\t{1}\t{2}\tCMU_1:{0}",
        "sourceLang\ttargetLang\tsourceString\ttargetString\tstringID\n",
    ),
    "ids.en-fr.tsv": rows("{}\t{}\t{}"),
    "tatoeba.en-fr.tsv": rows("{0}\t{1}\t{0}7\t{2}"),
    "scored.en-fr.tsv": rows("1.0{}\t{}\t{}"),
    "credited.en-fr.txt": rows("{1}\t{2}\tCC-BY 2.0 (France) Attribution: #{0}"),
    "challenge.en-fr.tsv": rows("fra\teng\t{2}\t{1}"),
    "links.en-fr": rows("{1} ||| {2} ||| 0-0 1-1"),
}


def read(place, pair="en-fr", found=None):
    found = found or find_text_files(str(place), [pair])
    source, target = (found[name] for name in pair.split("-"))
    pairs = pair_documents(source.documents(target), target.documents(source))
    check_line_counts(pairs)
    sides = [
        [line for _, lines in read_documents(side) for line in lines]
        for side in zip(*pairs, strict=True)
    ]
    return [both for both in zip(*sides, strict=True) if all(both)]


def catalogue(translations, language="", compiled=False):
    file = polib.POFile()
    file.metadata = {"Content-Type": "text/plain; charset=UTF-8", "Language": language}
    file.extend(polib.POEntry(msgid=key, msgstr=text) for key, text in translations.items())
    return file.to_binary() if compiled else str(file)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_each_file_and_its_folder_give_the_sentences(tmp_path, write, name, resave):
    assert read(write(name, resave(FILES[name]))) == read(tmp_path) == PAIRS


def test_compiled_packed_and_binary_files(tmp_path, write):
    compiled = write("fr/LC_MESSAGES/app.mo", polib.pofile(PO).to_binary())
    assert sorted(read(compiled)) == sorted(PAIRS)
    latin = write("latin/fr.po.gz", gzip.compress(PO.replace("UTF-8", "latin-1").encode("latin-1")))
    records = [{"translation": {"en": en, "fr": fr}} for en, fr in PAIRS]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "train-00000-of-00001.parquet")
    book = openpyxl.Workbook()
    for row in [("English", "French"), *PAIRS]:
        book.active.append(row)
    book.save(tmp_path / "sentences.xlsx")
    renamed = [write("train.json", FILES["nested.jsonl"]), write("export.xml", XLIFF_1)]
    for file in [latin, *renamed, *tmp_path.glob("*.parquet"), *tmp_path.glob("*.xlsx")]:
        assert read(file) == PAIRS, file


def test_what_another_tool_converts_is_read_alike(write):
    from translate.convert import po2xliff
    from translate.storage import po

    converted = po2xliff.po2xliff().convertstore(po.pofile.parsestring(PO.encode()))
    assert read(write("fr.xlf", converted))[:2] == PAIRS[:2]


def test_plurals_pair_with_the_first_two_forms(write):
    entry = 'msgid "%d layer"\nmsgid_plural "%d layers"\n'
    write("ru.po", entry + 'msgstr[0] "%d слой"\nmsgstr[1] "%d слоя"\nmsgstr[2] "%d слоёв"\n')
    folder = write("ja.po", entry + 'msgstr[0] "%d レイヤー"\n').parent
    assert read(folder, "en-ru") == [("layer", "слой"), ("layers", "слоя")]
    assert read(folder, "en-ja") == [("layer", "レイヤー")]


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("E_xport...", "Export..."),
        ("&Open && close", "Open & close"),
        ("~Save", "Save"),
        ("エクスポート(_X)...", "エクスポート..."),
        ("打开(&O)", "打开"),
        ("Could not open '%s': %2$.3lf %(name)s %1 %@", "Could not open :"),
        ("Delete {0} of {total:n} ${kind} {{name}} %{count} layers", "Delete of layers"),
        ("100% sure, 50%-os, 5%%", "100% sure, 50%-os, 5%"),
        ('<span size="x">a</span><br/>b &lt;c&gt; <file>', "a b <c> <file>"),
        ("Set file_name for R&D", "Set file_name for R&D"),
        ("Cut & paste a_b_c", "Cut & paste a_b_c"),
    ],
)
def test_a_message_as_its_user_reads_it(message, plain):
    assert plain_messages(message, message) == (plain, plain)


@pytest.mark.parametrize(
    "layout",
    [
        "po/{}.po",
        "src/locale/{}/LC_MESSAGES/django.po",
        "{}/LC_MESSAGES/apt.mo",
        "po/{}/apt.po",
        "languages/plugin-{}.po",
        "i18n/app_{}.mo",
    ],
)
def test_a_projects_folder(tmp_path, write, layout):
    translations = {
        "de": {"layer": "Ebene", "train": "Zug"},
        "pt": {"train": "comboio"},
        "pt_BR": {"mask": "máscara", "train": "trem"},
        "sr@latin": {"layer": "sloj"},
        "en@quot": {"layer": "layer"},
    }
    for language, messages in translations.items():
        write(layout.format(language), catalogue(messages, compiled=layout.endswith("mo")))
    for name in ("README.txt", "requirements.txt", "CMakeLists.txt", "po/app.pot", "costs.csv"):
        write(name, "source,target\n")
    assert list(find_text_files(str(tmp_path))) == ["de", "en", "pt", "pt_BR", "sr@latin"]
    assert read(tmp_path, "en-de") == [("layer", "Ebene"), ("train", "Zug")]
    assert read(tmp_path, "pt-en") == [("comboio", "train")]
    assert read(tmp_path, "de-pt_BR") == [("Zug", "trem")]
    assert read(tmp_path, "pt_BR-pt") == [("trem", "comboio")]
    assert read(tmp_path, "en-sr_Latn") == read(tmp_path, "en-sr") == [("layer", "sloj")]


def test_a_compiled_copy_counts_once_and_keys_get_their_english(tmp_path, write):
    write("de.po", catalogue({"menu.open": "Öffnen", "Quit": "Beenden"}))
    write("build/de/LC_MESSAGES/app.mo", catalogue({"Quit": "Beenden"}, compiled=True))
    write("en.po", catalogue({"menu.open": "Open", "Quit": ""}))
    assert read(tmp_path, "en-de") == [("Open", "Öffnen"), ("Quit", "Beenden")]


def test_catalogues_can_be_named(write):
    french, german = write("fr.po", PO), write("de.po", catalogue({"the _dog": "der Hund"}))
    found = named_text_files({"en": str(french), "fr": str(french), "de": str(german)})
    assert read(None, "en-fr", found) == PAIRS
    assert read(None, "fr-de", found) == [("le chien", "der Hund")]


def memory(*units, source="en"):
    segment = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'
    bodies = ("".join(segment.format(*item) for item in unit.items()) for unit in units)
    return f'<tmx><header srclang="{source}"/><tu>{"</tu><tu>".join(bodies)}</tu></tmx>'


def test_two_varieties_are_two_languages(tmp_path, write):
    european, brazilian = {"en": "train", "pt-PT": "comboio"}, {"en": "train", "pt-BR": "trem"}
    write("folder/a.tmx", memory(european))
    write("folder/b.tmx", memory(brazilian))
    write("both.tmx", memory(european | brazilian))
    write("late.tmx", memory(*[european] * 300, brazilian))
    write("both.csv", "en,pt-PT,pt-BR\ntrain,comboio,trem\n")
    for place in (tmp_path / name for name in ("folder", "both.tmx", "late.tmx", "both.csv")):
        assert list(find_text_files(str(place), ["en-pt"])) == ["en", "pt_BR", "pt_PT"]
        assert read(place, "en-pt_BR") == [("train", "trem")]
        assert set(read(place, "en-pt_PT")) == {("train", "comboio")}
    with pytest.raises(InputError, match="has no pt_BR, but en, pt"):
        named_text_files(dict.fromkeys(["en", "pt_BR"], str(tmp_path / "folder/a.tmx")))


def test_an_exact_tag_wins_and_a_bare_one_serves_either(tmp_path, write):
    write("a.tmx", memory({"en-GB": "train", "pt": "comboio"}, source="en-GB"))
    write("b.tmx", memory({"en-US": "train", "pt-BR": "trem", "zh-TW": "火車"}, source="en-US"))
    assert read(tmp_path, "en-pt_BR") == [("train", "trem")]
    assert read(tmp_path, "en-pt") == read(tmp_path, "en-pt_PT") == [("train", "comboio")]
    assert read(tmp_path, "en-zh") == read(tmp_path, "en_US-zh_Hant") == [("train", "火車")]
    assert "zh_Hans" not in find_text_files(str(tmp_path), ["en-zh_Hans"])


def test_memories_of_de_and_of_de_de_are_one_language(tmp_path, write):
    write("a.tmx", memory({"en": "dog", "de": "Hund"}))
    write("b.tmx", memory({"en-US": "cat", "de-DE": "Katze"}, source="en-US"))
    assert list(find_text_files(str(tmp_path))) == ["de", "en"]
    assert read(tmp_path, "en-de") == [("dog", "Hund"), ("cat", "Katze")]


def test_packed_text_is_read_and_a_joined_verse_is_no_word(tmp_path, write):
    write("fr.txt.xz", lzma.compress(b"au commencement\n<range>\nfin\n"))
    write("en.txt.bz2", bz2.compress(b"in the beginning\nwas\nend\n"))
    assert read(tmp_path) == [("in the beginning", "au commencement"), ("end", "fin")]


def test_the_plan_shows_the_first_words_of_each_side(tmp_path, write, capsys):
    file = write("pairs.tsv", rows("{1}\t{2}"))
    plan = [f"data.text={file}", "pairs=[fr-en]", "method=parallel", f"out={tmp_path / 'out'}"]
    assert main(["run", *plan, "--dry-run"]) == 0
    shown = " ".join("".join(capsys.readouterr()).split())
    assert "column 1, starting 'the dog'" in shown and "column 2, starting 'le chien'" in shown


def overlapping_strings():
    """An MO file in which every message is the same half megabyte."""
    count, size = 1000, 1 << 19
    table = struct.pack("<2I", size, 28 + 8 * count) * count
    return struct.pack("<7I", 0x950412DE, 0, count, 28, 28, 0, 0) + table + b"a" * size + b"\0"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("en-fr.dix", '<?xml version="1.0"?>\n<dictionary/>', "is XML, which is not read here"),
        ("en-fr.txt", '<?xml version="1.0"?>\n<a>\t</a>', "is XML, which is not read here.*XLIFF"),
        ("fr.json", '{\n "open": "ouvrir"\n}', "is JSON, which is not read here"),
        ("app.pot", 'msgid "a"\nmsgstr ""\n', "no catalogue states a language"),
        ("fr.po", PO[: PO.index("chien")], "cut off"),
        ("fr.po", 'msgid "a"\nnonsense "b"\n', r"Syntax error.*line 2"),
        ("fr.po", PO.encode("latin-1"), "is not in the charset"),
        ("fr.mo", catalogue({"dog": "chien"}, compiled=True)[:-3], "cut off"),
        ("fr.po", "", "the file is empty"),
        ("en-fr.csv", "id,fr\n1,le chien\n2,été\n", "cannot tell its two sides"),
        ("fr.mo", "no catalogue", "is no MO file"),
        ("fr.mo", overlapping_strings(), "larger than the limit of 64 MiB"),
        ("fr.xlf", XLIFF_1[:-30], "cut off or no sound XML"),
        ("a.jsonl", '{"text": "the dog"}\n', "needs a field for each language"),
        ("a.csv", "en,fr\n", "has a header and no sentences"),
        ("a.csv", "en,fr\ndog,chien\nyes, sir,oui\n", "line 3: has more cells"),
        ("en-fr.tsv", "a dog\tun chien\tein Hund\n", "name them en and fr in a header"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_names_its_cause(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(write(name, content))


def test_a_catalogue_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CATALOGUE_BYTES", 100)
    for name in ("fr.po", "app.xlf"):
        with pytest.raises(InputError, match="larger than the limit"):
            read(write(name, FILES[name]))
