import io
import pickle
import unicodedata

import numpy as np
import pytest

from distbli.core.errors import InputError
from distbli.store.records import read_record, write_record
from distbli.text.entries import dictionary_entries, function_words
from distbli.text.index import (
    CLOSES,
    OPENS,
    PUNCTUATION,
    STARTS_LINE,
    IndexedText,
    index_text,
)
from distbli.text.spans import find_places, locate, survey


def indexed(lines, language="xx", **options):
    return index_text(language, [("text", lines)], **options)


def words_of(text, line):
    start, end = text.line_offsets[line : line + 2]
    return [text.words[row] for row in text.ids[start:end]]


def entry(text, term):
    start, size, _ = locate(text, term)
    (usual,) = survey(text, np.array([start], np.int64), np.array([size])).usual_places
    return text.printed(usual, usual + size)


@pytest.mark.parametrize("language", ["en", "fr", "sw", "zh"])
def test_every_line_is_printed_as_it_was_written(sample_lines, sample_text, language):
    text = sample_text(language)
    for number, line in enumerate(sample_lines(language)):
        start = text.line_offsets[number]
        written = " ".join(unicodedata.normalize("NFC", line).replace("\u00ad", "").split())
        before, span, after = text.marked(number, start + 1, start + 2)
        if "&" not in line and text.line_offsets[number + 1] > start + 1:
            assert before + span + after == written


def test_an_apostrophe_that_separates_words_is_cut(sample_text):
    french, english = sample_text("fr"), sample_text("en")
    assert [french.words[row] for row in french.word_ids("l’épidémie")] == ["l'", "épidémie"]
    assert [french.words[row] for row in french.word_ids("aujourd'hui")] == ["aujourd'hui"]
    assert [english.words[row] for row in english.word_ids("China's")] == ["china", "'s"]


def test_an_apostrophe_that_is_a_letter_stays_even_at_the_end():
    lines = [
        "At k'ak' tuj ja",
        "Ma txi q'aq' ex k’ak’",
        "Jun xu'j tuk'il tal ch'in",
        "Aj tzaj sutz'",
    ]
    text = indexed(lines)
    assert words_of(text, 1) == ["ma", "txi", "q'aq'", "ex", "k'ak'"]
    assert {"xu'j", "tuk'il", "ch'in", "sutz'"} <= set(text.words)
    assert len(find_places(text, text.word_ids("k'ak'"))) == 2
    assert text.word_ids("ak") == []


def test_quotation_marks_are_no_letters():
    assert words_of(indexed(["він каже 'так' і м'ясо"]), 0) == [
        "він",
        "каже",
        "'",
        "так",
        "'",
        "і",
        "м'ясо",
    ]


def test_a_term_is_found_with_its_digits_and_with_either_hyphen_or_space():
    text = indexed(["COVID-19 is not COVID-20", "a face-mask", "a face mask, a face", "the mask"])
    assert len(find_places(text, text.word_ids("covid-19"))) == 1
    assert text.line_of(find_places(text, text.word_ids("face mask"))).tolist() == [1, 2]
    assert locate(text, "face the")[1] == 0  # which would cross a line
    assert locate(text, "")[1] == locate(text, "unknown")[1] == 0


def test_a_phrase_is_found_in_another_spelling():
    assert locate(indexed(["o școală mare"]), "şcoală mare")[:2] == (1, 2)


def test_capitals_are_those_inside_a_sentence():
    text = indexed(
        [
            "Layer masks hide parts. Add one in the United States",
            "Add Layer Mask",
            "Add Layer Mask",
            "Then add a layer mask, which unites many states",
            "Masking needs no thinking in other states",
            "COVID spreads",
        ]
    )
    assert entry(text, "LAYER MASK") == "layer mask"
    assert entry(text, "layer masks") == "layer masks"
    assert entry(text, "united states") == "United States"
    assert entry(text, "states") == "states"
    assert entry(text, "masking") == "masking"  # as `thinking` is
    assert entry(text, "covid") == "COVID"
    german = indexed(["Tiefenkarte", "er wartet, starte und warte, bis die Karte kommt"])
    assert entry(german, "tiefenkarte") == "Tiefenkarte"


def test_an_entry_closes_its_brackets():
    text = indexed(["[dynamics] dialog", "open the (first) one"])
    assert entry(text, "dynamics] dialog") == "[dynamics] dialog"
    assert entry(text, "the (first") == "the (first)"


def test_chinese_is_cut_and_printed_without_spaces(sample_text):
    text = sample_text("zh")
    assert {"患者", "症状", "的"} <= set(text.words[:100])
    assert entry(text, "世界卫生组织") == "世界卫生组织"
    start, size, filled = locate(text, "界卫生组")
    assert "界卫生组" in text.written(start, start + size)
    assert filled < 1


@pytest.mark.parametrize(
    "words",
    [
        ["เด็ก", "กิน", "ข้าว", "โรงเรียน", "น้ำ", "ไป"],
        ["ខ្ញុំ", "ស្រឡាញ់", "ភាសា", "ខ្មែរ", "សាលា", "ទឹក"],
        ["ကျောင်း", "သွား", "ထမင်း", "စား", "ရေ", "သောက်"],
        ["སློབ་གྲྭ་", "ཆུ་", "འགྲོ་", "ཨ་ལུ་", "ལག་པ་", "དེབ་"],
        ["レイヤー", "を", "削除", "します", "画像", "マスク"],
    ],
)
def test_scripts_without_spaces_are_never_cut_inside_a_letter(words):
    rng = np.random.default_rng(0)
    lines = ["".join(rng.choice(words, 12)) for _ in range(100)]
    text = indexed(lines)
    assert not [word for word in text.words if unicodedata.category(word[0])[0] == "M"]
    assert text.written(*text.line_offsets[:2]) == lines[0]
    assert np.diff(text.line_offsets).min() >= 3
    assert all(locate(text, word)[1] for word in words)


def test_katakana_is_cut_only_into_words_that_stand_alone():
    text = indexed(["レイヤーマスクをディスプレイに表示します", "レイヤーとマスクをリセットします"])
    assert {"レイヤー", "マスク", "ディスプレイ", "リセット"} <= set(text.words)
    assert len(text.word_ids("レイヤーマスク")) == 2


def test_segmented_and_pretokenised_text_keeps_its_words():
    assert words_of(indexed(["我们 今天 去 北京 大学 。"]), 0) == [
        "我们",
        "今天",
        "去",
        "北京",
        "大学",
        "。",
    ]
    assert words_of(indexed(["ខ្ញុំ\u200bស្រឡាញ់\u200bភាសា"]), 0) == ["ខ្ញុំ", "ស្រឡាញ់", "ភាសា"]
    assert words_of(indexed(["U.S. l'eau,"], pretokenised=True), 0) == ["u.s.", "l'eau,"]


def test_odd_characters_do_no_harm():
    rng = np.random.default_rng(0)
    odd = [*"ab'’-\"·,. 中ก่་\u200b\u00ad\u0301\u200d\0", "❤️", "İ"]
    lines = ["".join(rng.choice(odd, rng.integers(12))) for _ in range(500)]
    text = indexed(lines)
    assert all(text.words)
    for term in [*dictionary_entries(text).keys, *lines]:
        start, size, _ = locate(text, term)
        assert start + size <= len(text.ids)


def test_an_empty_text_is_refused():
    with pytest.raises(InputError, match="text of xx is empty"):
        indexed(["", " "])


def test_a_text_is_stored_without_its_caches(sample_text):
    text, stream = sample_text("zh"), io.BytesIO()
    term = text.word_ids("冠状病毒病例")
    write_record(stream, text)
    stream.seek(0)
    for copy in (read_record(stream, IndexedText, "zh"), pickle.loads(pickle.dumps(text))):
        assert "tokens" not in vars(copy)
        assert copy.word_ids("冠状病毒病例") == term != []


def test_places_flags_and_the_survey_match_plain_versions():
    rng = np.random.default_rng(0)
    lines = [list(rng.choice(["a", "b", "c", "d", ","], rng.integers(7))) for _ in range(40)]
    text = indexed([" ".join(line) for line in lines])
    cells = [(line, at) for line in lines for at in range(len(line))]
    for (line, at), flags in zip(cells, text.tokens.flags, strict=False):
        assert bool(flags & STARTS_LINE) == (at == 0)
        assert bool(flags & PUNCTUATION) == (line[at] == ",")
        assert bool(flags & OPENS) == (set(line[:at]) <= {","})
        assert bool(flags & CLOSES) == (set(line[at + 1 :]) <= {","})
    for term in (["a"], ["b", "a"], ["c", "d"]):
        places = [p for p, (line, at) in enumerate(cells) if line[at : at + len(term)] == term]
        assert find_places(text, text.word_ids(" ".join(term))).tolist() == places
        after = [[*cells[p][0], ","][cells[p][1] + len(term)] for p in places]
        found = survey(text, np.array(places[:1]), np.array([len(term)]))
        assert found.counts[0] == len(places)
        assert found.at_break[0, 1] == pytest.approx(after.count(",") / len(places))
        most = max(after.count(word) for word in "abcd")
        assert found.same_neighbour[0, 1] == pytest.approx(max(most - 1, 0) / len(places))


def test_the_dictionary_lists_every_word_and_whole_phrases(sample_text):
    text = sample_text("en")
    entries = dictionary_entries(text)
    keys = set(entries.keys)
    assert np.count_nonzero(entries.sizes == 1) == np.count_nonzero(~text.punctuation)
    assert {"world health organization", "social distancing", "covid-19"} <= keys
    assert not keys & {"of the", "the virus", "world health", ","}
    assert (np.diff(entries.counts) <= 0).all()
    assert entries.printed[entries.keys.index("world health organization")].istitle()
    for row in np.flatnonzero(entries.sizes > 1)[::20]:
        assert len(find_places(text, text.word_ids(entries.keys[row]))) == entries.counts[row]
    function = {word for word, flag in zip(text.words, function_words(text), strict=True) if flag}
    assert {"the", "of", "and"} <= function
    assert not function & {"patients", "coronavirus"}
