"""The lines that end a run."""

from distbli.report.summary import print_summary
from distbli.store.results import open_folder, read_results


def test_unaligned_pairs_with_the_same_advice_share_a_line(made_up, capsys):
    scores = {"fr-en": 0.8, "ja-en": 0.0, "zh-en": 0.01, "xx-en": "error"}
    out = made_up([("auto", 0, pair, score) for pair, score in scores.items()])
    print_summary(read_results(open_folder(out)), "OUT")
    error, unaligned, _ = capsys.readouterr().out.splitlines()[-3:]
    assert error.startswith("xx-en ended in an error")
    assert unaligned.startswith("ja-en, zh-en are unaligned, so do not use their dictionaries: try")
