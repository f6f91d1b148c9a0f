"""Dictionaries and glossaries with other tools' marks, varieties, synonyms, quotes and markup."""

import pytest

from distbli.core.errors import InputError
from distbli.core.language_tags import stated_variety
from distbli.core.review import term_key
from distbli.core.words import known_pairs, known_spelling, normalise_word
from distbli.formats import limits
from distbli.formats.tables import delimited
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.tables.glossary_files import read_glossary
from distbli.formats.tables.term_lists import read_terms


def pairs(path, src="en", tgt="fr"):
    return read_dictionary(path, src, tgt).pairs


def decided(path, src="en", tgt="fr", languages=None):
    entries = read_glossary(path, languages or [src, tgt]).entries
    return [decision for entry in entries for decision in entry.decisions(src, tgt)]


def termbase(mark="", on_entry="", on_language=""):
    """`store` as `magasin`, and in an entry of its own as `dépôt`, which has the marks."""
    english = '<langSet xml:lang="en"><tig><term>store</term></tig></langSet>'
    return (
        '<martif xml:lang="en" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>'
        f'<termEntry>{english}<langSet xml:lang="fr"><ntig><termGrp><term>magasin</term>'
        "</termGrp></ntig></langSet></termEntry>"
        f'<termEntry {on_entry}>{english}<langSet xml:lang="fr">{on_language}<tig>'
        f"<term>dépôt</term>{mark}</tig></langSet></termEntry></body></text></martif>"
    )


MARKED = {
    "weblate.tbx": termbase(on_entry='weblate-flags="terminology, forbidden"'),
    "capital.tbx": termbase('<termNote type="administrativeStatus">Deprecated</termNote>'),
    "dct.tbx": termbase(
        "<min:administrativeStatus>deprecatedTerm-admn-sts</min:administrativeStatus>"
    ),
    "min.tbx": termbase("<termStatus>notRecommended</termStatus>"),
    "phrase.tbx": termbase('<termNote type="forbidden">true</termNote>'),
    "multiterm.xml": termbase(
        '<descripGrp><descrip type="Status">Do not use</descrip></descripGrp>'
    ),
    "language.tbx": termbase(on_language='<admin type="status">obsolete</admin>'),
    "crowdin.csv": "Term [en],Status [en],Term [fr],Status [fr]\n"
    "store,preferred,magasin,preferred\nstore,preferred,dépôt,obsolete\n",
    "crowdin-synonyms.csv": "Term [en],Status [en],Term [fr],Status [fr],Term [fr],Status [fr]\n"
    "store,preferred,magasin,admitted,dépôt,not recommended\n",
    "crowdin-three.csv": "Term [en],Status [en],Term [fr],Status [fr],Term [de],Status [de]\n"
    "store,preferred,magasin,preferred,Laden,draft\nstore,preferred,dépôt,obsolete,,\n",
    "upper.csv": "Term [en],Status [en],Term [fr],Status [fr]\n"
    "store,PREFERRED,magasin,preferredTerm-admn-sts\nstore,PREFERRED,dépôt,NOT_RECOMMENDED\n",
    "usage.csv": "en,fr,Usage\nstore,magasin,Preferred\nstore,dépôt,Forbidden\n",
    "first.csv": "forbidden,en,fr\n0,store,magasin\n1,store,dépôt\n",
    "column.csv": "en,fr,forbidden\nstore,magasin,false\nstore,dépôt,true\n",
    "phrase.csv": "en,Forbidden,fr,Forbidden,de,Forbidden\nstore,no,magasin,no,Depot,yes\n"
    "store,no,dépôt,yes,Laden,no\n",
    "named.csv": "en,fr,de,Forbidden [de],Forbidden [fr]\nstore,magasin,x,1,\nstore,dépôt,y,,1\n",
    "memoq.csv": "Entry_ID,English,Term_Info,French_France,Term_Info,French_France,Term_Info\n"
    "0,store,CasePermissive,magasin,HalfPrefix,dépôt,HalfPrefix;NonTerm\n",
}


@pytest.mark.parametrize("name", MARKED)
def test_what_another_tool_forbids_is_rejected(write, name):
    path = write(name, MARKED[name])
    assert pairs(path) == [("store", "magasin")]
    assert decided(path) == [("store", "magasin", True), ("store", "dépôt", False)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.csv", "en,fr,Blacklisted\nstore,dépôt,yes\n", "'Blacklisted' is not understood"),
        ("g.csv", "en,fr,fuzzy\nstore,dépôt,True\n", "'fuzzy' is not understood"),
        ("g.csv", "Term_Info,fr,Term_Info,en\nNonTerm,dépôt,,store\n", "which language's terms"),
        ("g.tbx", termbase("<termStatus>frowned on</termStatus>"), "entry 2: the status 'frowned"),
        ("g.csv", "en,fr,fr,fr_status\nstore,magasin,dépôt,approved\n", "could judge either"),
        (
            "g.dix",
            '<?xml version="1.0"?>\n<dictionary/>',
            "is XML, which is not read here; .*tbx|TBX",
        ),
        ("g.txt", '[{"en": "dog", "fr": "chien"}]', "is JSON, which is not read here"),
        ("g.po", 'msgid "dog"\nmsgstr "chien"\n', "is PO, which is not read here"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("read", [pairs, decided])
def test_what_is_not_understood_is_named(write, read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, text))


def test_xml_is_no_list_of_terms(write):
    with pytest.raises(InputError, match="is XML, which is not read here"):
        read_terms(write("terms.dix", "<dictionary>\n<e>dog</e>\n</dictionary>\n"), "en")


@pytest.mark.parametrize(
    "name",
    ["pt-BR", "pt_br", "Portuguese (Brazil)", "Portuguese_Brazil", "Portugais (Brésil)"],
)
def test_the_names_of_a_variety(name):
    assert stated_variety(name).name == stated_variety("Brazilian Portuguese").name == "pt_BR"


UNIT = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'
VARIETIES = {
    "g.csv": "en,pt,pt-PT,pt-BR\ntrain,bare,comboio,trem\n",
    "names.csv": "English,Portuguese (Portugal),Portuguese_Brazil\ntrain,comboio,trem\n",
    "rows.csv": "train,comboio,EN,PT-PT\ntrain,trem,EN,PT-BR\n",
    "g.tmx": "<tmx><tu>"
    + "".join(UNIT.format(*u) for u in [("en", "train"), ("pt-PT", "comboio"), ("pt-BR", "trem")])
    + "</tu></tmx>",
}


@pytest.mark.parametrize("name", VARIETIES)
def test_each_variety_gets_its_own_words(write, name):
    path = write(name, VARIETIES[name])
    for language, word in (("pt_BR", "trem"), ("pt-PT", "comboio")):
        assert pairs(path, "en", language) == [("train", word)]
        if name.endswith("csv"):
            assert decided(path, "en", language) == [("train", word, True)]


def test_a_bare_code_serves_either_variety_but_two_never_stand_for_each_other(write):
    bare, simplified = (
        write("a.csv", "en,pt\ntrain,trem\n"),
        write("b.csv", "en,zh-Hans\nhorse,马\n"),
    )
    assert pairs(bare, "en", "pt_BR") == pairs(bare, "en", "pt_PT") == [("train", "trem")]
    assert pairs(simplified, "en", "zh") == pairs(simplified, "en", "zh_CN") == [("horse", "马")]
    for language in ("zh-Hant", "zh_TW"):
        for read in (pairs, decided):
            with pytest.raises(InputError, match=language):
                read(simplified, "en", language)
    with pytest.raises(InputError, match="pt could be either; call the run's language pt_BR or"):
        pairs(write("c.csv", VARIETIES["names.csv"]), "en", "pt")


def test_a_files_name_states_its_variety(tmp_path, write):
    brazilian, bare = write("en_pt-BR.tsv", "train\ttrem\n"), write("en-pt.tsv", "train\tx\n")
    directions = [("en", "pt_BR"), ("en", "pt_PT")]
    found = find_dictionaries(tmp_path, directions, "gold")
    assert found == {directions[0]: str(brazilian), directions[1]: str(bare)}
    assert list(find_dictionaries(brazilian, directions, "gold")) == directions[:1]


def test_gatitos_names_its_files_with_an_underscore(tmp_path, write):
    path = write("en_fr.tsv", "dog\tchien\n")
    assert find_dictionaries(tmp_path, [("en", "fr")], "gold") == {("en", "fr"): str(path)}


@pytest.mark.parametrize(
    "text",
    [
        "Entry_ID,English,Term_Info,French,Term_Info,French\n0,house,,maison,,logis\n1,dog,,chien\n",
        "Entry_ID,English,French_France,French_France\n0,house,maison,logis\n1,dog,,chien\n",
        "en,fr,French (notes),fr 2\nhouse,maison,common,logis\ndog,chien,,\n",
        "English,French,French synonym\nhouse,maison,logis\ndog,chien,\n",
    ],
)
def test_synonym_columns_give_every_translation(write, text):
    expected = [("house", "maison"), ("house", "logis"), ("dog", "chien")]
    path = write("g.csv", text)
    assert read_dictionary(path, "en", "fr") == WordPairs(expected)
    assert decided(path) == [(*pair, True) for pair in expected]
    assert pairs(path, "fr", "en") == [pair[::-1] for pair in expected]


def test_synonyms_of_a_side_count_and_those_of_none_are_named(write):
    path = write("g.csv", "Source,Target,Target Synonym,Synonym\nhouse,maison,logis,home\n")
    found, glossary = read_dictionary(path, "en", "fr"), read_glossary(path, [], ("en", "fr"))
    assert found.pairs == [("house", "maison"), ("house", "logis")]
    assert glossary.entries[0].approved == {"fr": ["maison", "logis"]}
    for warnings in (found.warnings, glossary.warnings):
        assert "'Synonym' does not say which language" in warnings[0]


def test_the_terms_may_have_synonyms_too(write):
    header = "English,Term_Info,English,Term_Info,English,Term_Info,French\n"
    path = write("g.csv", header + "shoppe,NonTerm,store,,shop,,magasin\n")
    assert pairs(path) == [("store", "magasin"), ("shop", "magasin")]
    assert ("magasin", "shoppe", False) in decided(path, "fr", "en")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Școală", "şcoală"),
        ("школа", "шко\u0301ла"),
        ("trường học", "trường_học"),
        ("schule", "schu\xadle"),
        ("كتاب", "كِتَاب"),
        ("aujourd'hui", "aujourd’hui"),
    ],
)
def test_two_spellings_of_a_word_match_both_ways(first, second):
    first, second = normalise_word(first), normalise_word(second)
    assert known_pairs([(first, second)], {second: 0}, {first: 0}) == [(second, first)]
    assert known_spelling(second, {first: 0, second: 1}) == second
    assert term_key(first) == term_key(second)


def test_other_accents_still_make_other_words():
    assert known_spelling("ou", {"où": 0}) == "ou" and term_key("мой") != term_key("мои")


def test_the_columns_of_tico(write):
    header = "stringID,sourceLang,targetLang,pos,description,sourceString,targetString\n"
    rows = "1,en,fr,noun,a rise in temperature,fever,fièvre\n2,en,fr,noun,a pathogen,virus,virus\n"
    assert pairs(write("g.csv", header + rows)) == [("fever", "fièvre"), ("virus", "virus")]
    unknown = header.replace("sourceString,targetString", "a,b")
    with pytest.raises(InputError, match="does not say which columns hold the words"):
        pairs(write("g.csv", unknown + rows))


@pytest.mark.parametrize(
    "header",
    ["en fr", "English,French", "source\ttarget", "id,note,en,fr", "Entry_ID,English,Info,French"],
)
def test_a_header_alone_has_no_pairs(write, header):
    with pytest.raises(InputError, match="has no pairs"):
        pairs(write("g.csv", f"{header}\n"))


def test_a_stray_quote_swallows_no_rows(write):
    rows = [("house", "maison"), ('"big” dog', "gros chien"), ("school", "école")]
    rows += [('screen 15"', "écran"), ("inch", '"pouce'), ('15"', "x"), ('"quoted"', "cité")]
    assert pairs(write("g.tsv", "".join(f"{a}\t{b}\n" for a, b in rows))) == rows
    with pytest.raises(InputError, match=r"line 2: a quote is not closed.*up to line 4"):
        pairs(write("g.csv", "".join(f"{a},{b}\n" for a, b in rows[:4])))


@pytest.mark.parametrize("name", ["terms.txt", "terms.tsv"])
def test_a_quoted_term_stays_as_typed(write, name):
    terms = ["house", '"quoted"', '"big” dog', 'screen 15"']
    assert read_terms(write(name, "\n".join(terms)), "en").terms == terms


@pytest.mark.parametrize(
    "text",
    [
        "#separator:tab\n#html:true\nhouse\t<b>maison</b>\ndog\tchien&nbsp;\n",
        "#separator:Semicolon\n#html:true\n#notetype column:1\n#deck column:2\n#tags column:5\n"
        'Basic;My words;house;"<div class=""a"">maison</div>[sound:a.mp3]";noun home\n'
        "Basic;My words;dog;chien<br>;pets\n",
        "house\t<b>maison</b>\ndog\tchien&nbsp;\n",
    ],
)
def test_markup_is_no_part_of_a_word(write, text):
    found = read_dictionary(write("g.txt", text), "en", "fr")
    assert found == WordPairs([("house", "maison"), ("dog", "chien")])


def test_gold_past_the_limit_is_refused_before_a_row_is_parsed(write, monkeypatch):
    path = write("en-fr.txt", b"a b\n" * (limits.MAX_LIST_ROWS + 100_000))
    monkeypatch.setattr(delimited, "split_rows", None)
    with pytest.raises(InputError, match="larger than the limit of 5,000,000 lines"):
        pairs(path)


def test_a_termbase_gives_its_terms_with_their_notes(write):
    marks = "<termStatus>obsolete</termStatus>"
    path = write("g.tbx", termbase(marks).replace("</termGrp>", "</termGrp><note>usual</note>"))
    found = read_terms(path, "fr")
    assert (found.terms, found.notes) == (["magasin"], [{"note": "usual"}])
    with pytest.raises(InputError, match="has no terms in de"):
        read_terms(path, "de")


def test_endless_synonym_columns_are_refused(write):
    with pytest.raises(InputError, match="more than the limit of 200 columns"):
        pairs(write("g.csv", "en," * 20_000 + "fr," * 20_000 + "\na,b\n"))


def test_statuses_in_a_column_without_a_name_still_count(write):
    path = write("g.csv", "en,fr\nstore,magasin,approved\nstore,dépôt,obsolete\n")
    found = read_dictionary(path, "en", "fr")
    assert found.pairs == [("store", "magasin")] and "statuses from column 3" in found.layout
    with pytest.raises(InputError, match="line 3: is rejected in a column without a name"):
        decided(path)
