import numpy as np
import pytest

from distbli.core.errors import ConfigError, InputError
from distbli.text.text_settings import (
    DocumentLsaSettings,
    EmbedSettings,
    PairedLsaSettings,
    TokenSettings,
)
from distbli.text.tokens import tokenise


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("L'appel, le 22 mai 1997.", "l ' appel , le 0 mai 0 ."),
        ("e\u0301te\u0301 co\u00adopérer", "été coopérer"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("می\u200cخواهم ۱۲۳", "می\u200cخواهم 0"),
        ("ok \u2764\ufe0f\u200d\U0001f525", "ok \u2764 \U0001f525"),
        ("Привет,\u00a0МИР", "привет , мир"),
    ],
)
def test_any_script_is_split_into_words_and_marks(text, tokens):
    assert tokenise(text, TokenSettings()) == tokens.split()


def test_each_step_is_a_setting():
    text = "U.S. 36th"
    assert tokenise(text, TokenSettings(pretokenised=True)) == ["u.s.", "0th"]
    assert tokenise(text, TokenSettings(), lowercase=False) == ["U", ".", "S", ".", "0th"]
    assert tokenise(text, TokenSettings(fold_digits=False)) == ["u", ".", "s", ".", "36th"]


def test_a_corpus_is_in_frequency_order_and_keeps_blank_lines(encode):
    corpus = encode("en", {"one": ["c B b", "", "a"], "empty": [], "two": ["b"]})
    assert corpus.words == ["b", "a", "c"]
    assert corpus.counts.tolist() == [3, 1, 1]
    assert corpus.ids.tolist() == [2, 0, 0, 1, 0]
    assert corpus.ids.dtype == np.int32
    assert corpus.line_offsets.tolist() == [0, 3, 3, 4, 5]
    assert corpus.document_offsets.tolist() == [0, 3, 3, 4]
    assert corpus.document_names == ["one", "empty", "two"]
    assert corpus.document_counts().toarray().tolist() == [[2, 1, 1], [0, 0, 0], [1, 0, 0]]
    assert corpus.ids.tolist() == [2, 0, 0, 1, 0]


def test_an_empty_text_is_refused(encode):
    with pytest.raises(InputError, match="text of en is empty"):
        encode("en", ["", "  "])


@pytest.mark.parametrize(
    "segmented",
    ["我们 今天 去 北京 大学 。", "私 は 毎日 学校 へ 行き ます", "ฉัน ชอบ กิน ข้าว ผัด มาก"],
)
def test_segmented_text_keeps_its_words(encode, segmented):
    assert set(encode("xx", [segmented]).words) == set(segmented.split())
    unspaced = segmented.replace(" ", "")
    assert encode("xx", [unspaced], pretokenised=True).words == [unspaced]


def test_text_without_spaces_is_cut_into_words(encode, sample_lines):
    corpus = encode("zh", sample_lines("zh")[:600])
    assert {"患者", "症状", "的"} <= set(corpus.words[:100])


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        (EmbedSettings, "epochs", 0),
        (EmbedSettings, "learning_rate", float("nan")),
        (EmbedSettings, "subsample", 1),
        (EmbedSettings, "max_ngram", 2),
        (PairedLsaSettings, "dimensions", 1),
        (PairedLsaSettings, "power_iterations", -1),
        (DocumentLsaSettings, "min_count", 0),
    ],
)
def test_a_bad_setting_is_named(settings, name, value):
    with pytest.raises(ConfigError, match=name):
        settings(**{name: value})


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("fr", "l&apos; eau &quot; arc @-@ en &#91; R&D", "l ' eau \" arc - en [ r & d"),
        ("de", "Was@@ ser", "wasser"),
        ("tr", "İstanbul iki ışık İki Işık", "istanbul iki ışık iki ışık"),
        ("en", "I", "i"),
    ],
)
def test_tokens_follow_the_language(encode, language, text, tokens):
    assert tokenise(text, TokenSettings(), language=language) == tokens.split()
    assert set(encode(language, [text]).words) == set(tokens.split())


def test_an_apostrophe_stays_in_a_text_that_uses_it_as_a_letter(encode, sample_lines):
    words = [f"{start}'{end}" for start in "бвмпрф" for end in ("ясо", "ять", "єса", "юро")]
    corpus = encode("xx", [*words, "М &apos; ясо", "м’ясо", "мʼясо"])
    assert set(corpus.words) == set(words)
    assert (corpus.words[0], corpus.counts[0]) == ("м'ясо", 4)
    assert not [word for word in encode("xx", sample_lines("fr")).words if "'" in word[1:]]
