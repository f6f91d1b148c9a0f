"""An encoder's space through an index, against the same space searched in full."""

import numpy as np

from distbli.align.finish import shared_alignment
from distbli.core.arrays import unit
from distbli.core.language import Language
from distbli.rank.encoder_space import encoder_alignment, with_encoder
from distbli.rank.retrieval import Retrieval
from distbli.rank.shortlists import ranked_shortlist
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator
from distbli.search import rounded


def test_it_finds_nearly_the_same_without_a_search_of_all_words(language, rng, monkeypatch):
    words, x = (french := language("fr")).words, french.top(4000)
    y = unit(x + 0.04 * rng.standard_normal(x.shape, np.float32))  # stands for the translations
    source, target = Language.of(words, x), Language.of([f"{word}~" for word in words], y)
    space = Space.of(source, target, shared_alignment(source, target, 2.0), Retrieval())
    translator, sizes, search = Translator(map=MapSource(space)), [], rounded.search

    def first_choices(is_indexed):
        found = encoder_alignment(translator, x, y, is_indexed)
        encoded = with_encoder(translator, x, y, found, encode=None).encoder.space
        views = encoded, encoded.reversed()
        return found, np.array([ranked_shortlist(v, v.top(None), 1).rows[:, 0] for v in views])

    def noted(queries, keys, *more, **options):
        sizes.append(min(len(queries), len(keys)))
        return search(queries, keys, *more, **options)

    full, expected = first_choices(False)
    monkeypatch.setattr(rounded, "search", noted)
    indexed, found = first_choices(True)
    assert max(sizes) < 1000  # the cells' centres, and samples
    assert np.mean(found == expected) > 0.99
    for side in ("source", "target"):
        gaps = getattr(full, side).hubness - getattr(indexed, side).hubness
        assert np.abs(gaps).mean() < 0.02
