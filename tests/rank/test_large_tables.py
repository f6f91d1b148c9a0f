"""The weights that correct the ranking of large tables."""

import numpy as np

from distbli import align_vectors
from distbli.rank import weights


def test_they_apply_only_where_both_tables_are_large(narrow_sample, monkeypatch):
    es, pt = narrow_sample("es", 600), narrow_sample("pt", 500)
    pair = align_vectors(es, pt, "method.start=[identical]", "method.rounds=[600]")

    def firsts(large_words):
        monkeypatch.setattr(weights, "LARGE_WORDS", large_words)
        return pair.dictionary(top_k=1)

    usual, one_is_large, both_are_large = firsts(601), firsts(600), firsts(500)
    assert one_is_large.equals(usual)
    assert both_are_large["confidence"] != usual["confidence"]
    assert np.mean(both_are_large["target"].to_numpy() == usual["target"].to_numpy()) > 0.8
