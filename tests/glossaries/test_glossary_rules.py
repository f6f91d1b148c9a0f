"""The rules of a glossary and the forms of words, without a run."""

import pytest

from distbli.core.review import Entry
from distbli.lexicon import phrases, reviewed_concepts
from distbli.lexicon.glossary import Glossary, Ruling
from distbli.lexicon.reviewed_concepts import Concept, Member
from distbli.lexicon.word_forms import Choice, Forms, is_word, lemmatiser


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
    assert list(rules.contradictions([("en", "de"), ("de", "en")])) == []


def test_a_decision_stays_with_its_own_row_where_both_spellings_have_one():
    rules = glossary("Apple +Apple -Apfel", "apple", "may +darf", "May", "Zalando +Zalando")
    assert rules.ruling("en", "de", "apple") == rules.ruling("en", "de", "May") == Ruling([], [])
    assert not list(glossary("Apple +Apple", "apple -apple").contradictions([("en", "de")]))
    assert rules.ruling("en", "de", "zalando").approved == ["Zalando"]
    fruit = Concept(0, {"en": Member("apple", 0.5), "de": Member("apfel", 0.5)})
    found = reviewed_concepts.with_approved([fruit], rules, ("en", "de"))
    words = [[one.word for one in concept.members.values()] for concept in found[:2]]
    assert words == [["apple", "apfel"], ["Apple", "Apple"]]


def test_the_way_back_rejects_the_brand_and_not_the_fruit():
    rules = glossary("Apple -Apfel", "apple")
    barred = rules.ruling("de", "en", "apfel").bars("en")
    assert Forms().allowed(choices(Apple=0.9, apple=0.5), barred) == choices(apple=0.5)
    assert Forms({"apple": "Apple"}).allowed(choices(apple=0.5), barred) == []
    assert Forms({}).choices("Apple", choices(apple=0.5), barred) == []
    found = [rules.rejects(("de", "apfel"), ("en", word)) for word in ("Apple", "apple")]
    assert found == [True, False]
    assert glossary("Apple -Apfel").rejects(("de", "apfel"), ("en", "apple"))


def test_a_row_for_part_of_a_phrase_is_used():
    rules = glossary("gift +Geschenk", "shoe +Schuh")
    assert [entry.term for entry in rules.unused([("en", "de")], ["gift card"])] == ["shoe"]


def test_of_two_spellings_that_are_asked_for_only_the_plain_one_speaks_for_both():
    rules = glossary("Apple +Apple", "price +Preis")
    rules.asked = terms = ["Apple", "apple", "Price", "price"]
    found = [rules.ruling("en", "de", term).approved for term in terms]
    assert found == [["Apple"], [], ["Preis"], ["Preis"]]


def test_a_contradiction_is_said_once_and_a_shared_translation_is_none():
    rules = glossary("a +x", "a -x", "b +y", "b +z", "c +y")
    assert list(rules.contradictions([("en", "de"), ("de", "en")])) == [
        "g, row 2 and row 3: 'a' as 'x' is both approved and rejected; it stays rejected",
        "g, row 4 and row 5: 'b' is approved both as 'y', which comes first, and as 'z'",
    ]
    assert rules.ruling("en", "de", "a") == Ruling([], ["x"])


def test_overruling_a_brand_in_one_language_is_reported():
    sheet = Entry("sheet", "row 2", "en", "Apple", {"de": ["Apple Inc."], "fr": ["Apple"]})
    rules = Glossary([sheet, *glossary("Apple +Apple").entries])
    (problem,) = rules.contradictions([("en", "de"), ("en", "fr")])
    assert problem.startswith("sheet, row 2 and g, row 2: 'Apple' is approved both as 'Apple Inc.'")


def test_the_forms_of_a_word_pool_their_chances():
    forms = Forms({"haus": "Haus", "häuser": "Häuser"}, lemmatiser(["de"]))
    found = choices(alt=0.5, häuser=0.4, haus=0.4)
    assert [one[::2] for one in forms.choices("x", found, ())] == [("Haus", 0.64), ("alt", 0.5)]
    assert [one.word for one in forms.choices("x", found, {"haus"})] == ["alt"]
    assert [one.word for one in forms.choices("x", found, {"häuser"})] == ["alt", "Haus"]


def test_a_base_form_spoils_neither_a_noun_nor_a_name():
    assert [lemmatiser(["de"], has)("land") for has in (False, True)] == ["Land", "landen"]
    forms = Forms({}, lemmatiser(["de"], False))
    assert forms.choices("PayPal", choices(paypal=0.9), ())[0].word == "PayPal"
    assert forms.choices("review", choices(review=0.9), ())[0].word.lower() == "review"
    assert lemmatiser(["ja", "jpn"]) is None


def test_markup_and_punctuation_are_no_words():
    tokens = ["</s>", "<unk>", "...", "&amp;", "[UNK]", "__", "R&D", "=1+1", "犬", "a<b"]
    assert list(filter(is_word, tokens)) == ["R&D", "=1+1", "犬", "a<b"]


def test_a_phrase_keeps_its_approved_parts_its_signs_and_its_unknown_words():
    parts = phrases.split_phrase("Zalando gift card (5-day)", {"gift card"}.__contains__)
    best = {"gift card": choices(Gutschein=1)[0], "day": choices(Tag=0.9)[0]}
    assert phrases.word_by_word(parts, best).word == "Zalando Gutschein (5-Tag)"
    assert phrases.word_by_word(parts, {}) is None
    assert "email" in phrases.other_spellings("E‑mail")
    assert "apart" not in phrases.other_spellings("a part")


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
    assert phrases.word_by_word(phrases.split_phrase(term, lambda _: False), best).word == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["order -Ordnung"], ["order - ordre", "purchase bestellung achat"]),
        (["order +Bestellung"], ["order Bestellung ordre", "purchase - achat"]),
        (["order +A +B"], ["order A ordre", "purchase bestellung achat", "order B -"]),
    ],
)
def test_concepts_obey(rows, expected):
    languages, rules = ("en", "de", "fr"), glossary(*rows)
    concepts = [
        Concept(at, {name: Member(word, 0.5) for name, word in zip(languages, words, strict=True)})
        for at, words in enumerate(
            [("order", "ordnung", "ordre"), ("purchase", "bestellung", "achat")]
        )
    ]
    found = [
        reviewed_concepts.without_rejected(one, rules).members
        for one in reviewed_concepts.with_approved(concepts, rules, languages)
    ]
    assert [" ".join(own.get(name, "-")[0] for name in languages) for own in found] == expected
