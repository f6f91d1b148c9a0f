"""The rules of a glossary and the forms of words, without a run."""

import pytest

from distbli.core.markup import is_word
from distbli.core.review import Edit, Entry
from distbli.glossary import phrases
from distbli.glossary.concepts import (
    Concept,
    Member,
    with_approved,
    without_rejected,
    without_repeats,
)
from distbli.glossary.problems import contradictions, unused
from distbli.glossary.rules import Glossary, Ruling, apply_glossary
from distbli.glossary.word_forms import Forms, lemmatiser
from distbli.lookup.choices import Choice
from distbli.lookup.spellings import near_spellings

LANGUAGES = "en", "de", "fr"


def concepts(*rows):
    """Rows such as "house haus,hauses -", with a cell for each of the LANGUAGES."""
    found = []
    for number, row in enumerate(rows):
        cells = zip(LANGUAGES, row.split(), strict=True)
        words = {name: cell.split(",") for name, cell in cells if cell != "-"}
        members = {name: [Member(word, 0.5) for word in words[name]] for name in words}
        found.append(Concept(number, members))
    return found


def written(found):
    return [" ".join(",".join(c.words(name)) or "-" for name in LANGUAGES) for c in found]


def glossary(*rows):
    """Rows such as "order +Bestellung -Ordnung", from English into German."""
    entries = []
    for number, row in enumerate(rows, 2):
        term, *words = row.split()
        kinds = ([word[1:] for word in words if word[0] == sign] for sign in "+-")
        decided = [{"de": own} if own else {} for own in kinds]
        entries.append(Entry("g", f"row {number}", "en", term, *decided))
    return Glossary(entries)


def choices(**words):
    return [Choice(word, 0.0, confidence, "vocabulary") for word, confidence in words.items()]


def test_case_is_ignored_unless_it_tells_two_entries_apart():
    rules = glossary("Apple +Apple", "apple +Apfel", "price +Preis -preis")
    found = [rules.ruling("en", "de", term).approved for term in ("Apple", "apple", "PRICE")]
    assert found == [["Apple"], ["Apfel"], ["Preis"]]
    assert list(contradictions(rules, [("en", "de"), ("de", "en")])) == []


def test_a_decision_stays_with_its_own_row_where_both_spellings_have_one():
    rules = glossary("Apple +Apple -Apfel", "apple", "may +darf", "May", "Zalando +Zalando")
    for term in ("apple", "May"):
        assert rules.ruling("en", "de", term) == Ruling("de", [], [])
    assert not list(contradictions(glossary("Apple +Apple", "apple -apple"), [("en", "de")]))
    assert rules.ruling("en", "de", "zalando").approved == ["Zalando"]
    found = with_approved(concepts("apple apfel -"), rules, LANGUAGES)
    assert written(found[:2]) == ["apple apfel -", "Apple Apple -"]


def test_the_way_back_rejects_the_brand_and_not_the_fruit():
    rules = glossary("Apple -Apfel", "apple")
    back = rules.ruling("de", "en", "apfel")
    assert apply_glossary(back, "apfel", choices(Apple=0.9, apple=0.5)) == choices(apple=0.5)
    assert apply_glossary(back, "apfel", choices(apple=0.5), Forms("en", {"apple": "Apple"})) == []
    assert apply_glossary(back, "Apple", choices(apple=0.5), Forms("en", {})) == []
    found = [rules.forbids("de", "en", "apfel", word) for word in ("Apple", "apple")]
    assert found == [True, False]
    assert glossary("Apple -Apfel").forbids("de", "en", "apfel", "apple")


def test_approved_words_come_first_and_rejected_or_typed_over_ones_go():
    edits = {"de": Edit(suggested="Befehl", typed="Auftrag")}
    entry = Entry("g", "row 2", "en", "order", {"de": ["Auftrag"]}, {"de": ["Ordnung"]}, edits)
    ruling = Glossary([entry]).ruling("en", "de", "order")
    found = choices(befehl=0.6, ordnung=0.5, bestellung=0.4, auftrag=0.3)
    forms = Forms("de", {"bestellung": "Bestellung"})
    assert apply_glossary(ruling, "order", found, forms) == [
        Choice("Auftrag", None, 1.0, "glossary"),
        *choices(Bestellung=0.4),
    ]


def test_a_row_for_part_of_a_phrase_is_used():
    rules = glossary("gift +Geschenk", "shoe +Schuh")
    assert [entry.term for entry in unused(rules, [("en", "de")], ["gift card"])] == ["shoe"]


def test_of_two_spellings_that_are_asked_for_only_the_plain_one_speaks_for_both():
    rules = glossary("Apple +Apple", "price +Preis")
    terms = ["Apple", "apple", "Price", "price"]
    found = [rules.ruling("en", "de", term, terms).approved for term in terms]
    assert found == [["Apple"], [], ["Preis"], ["Preis"]]


def test_a_contradiction_is_said_once_and_a_shared_translation_is_none():
    rules = glossary("a +x", "a -x", "b +y", "b +z", "c +y")
    assert list(contradictions(rules, [("en", "de"), ("de", "en")])) == [
        "g, row 2 and row 3: 'a' as 'x' is both approved and rejected; it stays rejected",
        "g, row 4 and row 5: 'b' is approved both as 'y', which comes first, and as 'z'",
    ]
    ruling = rules.ruling("en", "de", "a")
    assert (ruling.approved, ruling.rejected) == ([], ["x"])


def test_overruling_a_brand_in_one_language_is_reported():
    sheet = Entry("sheet", "row 2", "en", "Apple", {"de": ["Apple Inc."], "fr": ["Apple"]})
    rules = Glossary([sheet, *glossary("Apple +Apple").entries])
    (problem,) = contradictions(rules, [("en", "de"), ("en", "fr")])
    assert problem.startswith("sheet, row 2 and g, row 2: 'Apple' is approved both as 'Apple Inc.'")


def test_the_forms_of_a_word_pool_their_chances():
    forms = Forms("de", {"haus": "Haus", "häuser": "Häuser"}, lemmatiser(["de"]))
    found = choices(alt=0.5, häuser=0.4, haus=0.4)
    assert [choice[::2] for choice in forms.printed("x", found)] == [("Haus", 0.64), ("alt", 0.5)]
    for rejected, left in [("Haus", ["alt"]), ("Häuser", ["alt", "Haus"])]:
        ruling = glossary(f"x -{rejected}").ruling("en", "de", "x")
        assert [choice.target for choice in apply_glossary(ruling, "x", found, forms)] == left


def test_a_base_form_spoils_neither_a_noun_nor_a_name():
    assert [lemmatiser(["de"], has)("land") for has in (False, True)] == ["Land", "landen"]
    forms = Forms("de", {}, lemmatiser(["de"], False))
    assert forms.printed("PayPal", choices(paypal=0.9))[0].target == "PayPal"
    assert forms.printed("review", choices(review=0.9))[0].target.lower() == "review"
    assert lemmatiser(["ja", "jpn"]) is None


def test_markup_and_punctuation_are_no_words():
    tokens = ["</s>", "<unk>", "...", "&amp;", "[UNK]", "__", "R&D", "=1+1", "犬", "a<b"]
    assert list(filter(is_word, tokens)) == ["R&D", "=1+1", "犬", "a<b"]


def test_a_phrase_keeps_its_approved_parts_its_signs_and_its_unknown_words():
    parts = phrases.split_phrase("Zalando gift card (5-day)", {"gift card"}.__contains__)
    best = {"gift card": choices(Gutschein=1)[0], "day": choices(Tag=0.9)[0]}
    assert phrases.word_by_word(parts, best).target == "Zalando Gutschein (5-Tag)"
    assert phrases.word_by_word(parts, {}) is None
    assert "email" in near_spellings("E‑mail")
    assert "apart" not in near_spellings("a part")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("T-shirt", "T-Shirt"),
        ("red t-shirt", "rot T-Shirt"),
        ("red shirt", "rot T-Shirt"),
        ("vitamin C", "Vitamin C"),
        ("A-line", "A-Linie"),
        ("A line", "ein Linie"),
        ("credit card", "Kreditkarte"),
        ("credit, card", "Kreditkarte, Kreditkarte"),
        ("red red", "rot rot"),
        ("red... line.", "rot... Linie."),
        ("{red line} line {n, plural, one {red}}", "{red line} Linie {n, plural, one {red}}"),
        ('<a class="red">line</a> %(red)s', '<a class="red">Linie</a> %(red)s'),
        ("line: https://example.com/red", "Linie: https://example.com/red"),
        ("wi-fi line", "Wi-Fi Linie"),
    ],
)
def test_word_by_word_keeps_a_letter_and_says_nothing_twice(term, expected):
    words = {"T": "t", "t": "nicht", "C": "b", "A": "ein", "shirt": "T-Shirt", "red": "rot"}
    words |= {"vitamin": "Vitamin", "line": "Linie", "credit": "Kreditkarte", "card": "Kreditkarte"}
    words |= {"wi": "Wi-Fi", "fi": "fi"}
    best = {part: Choice(word, 0.0, 0.5, "vocabulary") for part, word in words.items()}
    assert (
        phrases.word_by_word(phrases.split_phrase(term, lambda _: False), best).target == expected
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["order -Ordnung"], ["order - ordre", "purchase bestellung achat"]),
        (["order +Bestellung"], ["order Bestellung ordre", "purchase - achat"]),
        (["order +A +B"], ["order A ordre", "purchase bestellung achat", "order B -"]),
    ],
)
def test_concepts_obey(rows, expected):
    assert obeying(rows, ["order ordnung ordre", "purchase bestellung achat"]) == expected


def obeying(rows, lexicon):
    rules = glossary(*rows)
    approved = with_approved(concepts(*lexicon), rules, LANGUAGES)
    return written(without_rejected(concept, rules) for concept in approved)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("bank +Ufer", ["- bank,banken banque", "bank Ufer rive", "bench bank banc"]),
        ("bank +Ufer +Bank", ["bank Bank,banken banque", "bank Ufer rive", "bench - banc"]),
        ("bank +Banken", ["bank Banken,bank banque", "- ufer rive", "bench bank banc"]),
        ("bank -Bank", ["bank banken banque", "bank ufer rive", "bench bank banc"]),
    ],
)
def test_a_decision_finds_the_concept_of_its_sense(row, expected):
    lexicon = ["bank bank,banken banque", "bank ufer rive", "bench bank banc"]
    assert obeying([row], lexicon) == expected


def test_a_decision_on_a_further_word_leaves_the_first_words_together():
    lexicon = ["house,housing haus maison"]
    assert obeying(["housing -Haus"], lexicon) == ["house haus maison"]
    assert obeying(["housing +Gehäuse"], lexicon) == ["house haus maison", "housing Gehäuse -"]


def test_a_concept_that_only_repeats_another_joins_it():
    found = concepts("big groß,große -", "big groß,großes grand", "large groß grand", "big - gros")
    assert written(without_repeats(found)) == [
        "big groß,große,großes grand",
        "large groß grand",
        "big - gros",
    ]
