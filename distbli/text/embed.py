"""Subword skip-gram vectors (Bojanowski et al. 2017), trained by gensim."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import pairwise

import numpy as np

from distbli.errors import ConfigError, InputError
from distbli.text.corpus import EncodedCorpus
from distbli.text.settings import EmbedSettings
from distbli.text.vectors import TermVectors

MIN_WORDS = 20
_LONGEST_SENTENCE = 10_000  # gensim silently drops the tokens past it
_LINES_PER_BLOCK = 20_000
# fastText's two million n-gram rows take 800 MB, which a small vocabulary would leave unused.
_BUCKETS_PER_WORD, _MAX_BUCKETS = 40, 2_000_000


def require_gensim() -> None:
    """Refuse early, and without the second that importing gensim takes, when it is missing."""
    if find_spec("gensim") is None:
        raise ConfigError("training vectors needs gensim: pip install 'distbli[text]'")


def train_vectors(
    corpus: EncodedCorpus,
    settings: EmbedSettings,
    *,
    seed: int = 0,
    threads: int = 1,
    progress: Callable[[float], None] | None = None,
) -> TermVectors:
    """Vectors of the words seen `settings.min_count` times or more.

    A seed fixes the result only with one thread, as several update the same rows without locks.
    `progress` is called with the share of the work done, from a thread of gensim's.
    """
    words = corpus.words[: corpus.count_frequent(settings.min_count)]
    if len(words) < MIN_WORDS:
        raise InputError(
            f"the text of {corpus.language} is too small to train on: {len(words)} of its words "
            f"occur {settings.min_count} times or more, and {MIN_WORDS} are needed"
        )
    require_gensim()
    from gensim.models import FastText

    model = FastText(
        sg=1,
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=settings.min_count,
        negative=settings.negatives,
        alpha=settings.learning_rate,
        sample=settings.subsample,
        min_n=settings.min_ngram,
        max_n=settings.max_ngram,
        bucket=min(_BUCKETS_PER_WORD * len(words), _MAX_BUCKETS),
        seed=seed % 2**32,
        workers=threads,
    )
    model.build_vocab_from_freq(dict(zip(words, corpus.counts[: len(words)].tolist(), strict=True)))
    sentences = _Sentences(corpus, settings.epochs, progress)
    model.train(sentences, total_words=len(corpus.ids), epochs=settings.epochs)
    if sentences.failure is not None:
        raise sentences.failure
    vectors = model.wv.vectors[[model.wv.key_to_index[word] for word in words]]
    if not np.isfinite(vectors).all():
        raise ConfigError(f"training on {corpus.language} diverged: lower learning_rate")
    return TermVectors(words, vectors)


class _Sentences:
    """The corpus as gensim reads it, once for each epoch."""

    def __init__(
        self, corpus: EncodedCorpus, epochs: int, progress: Callable[[float], None] | None
    ) -> None:
        self._corpus, self._progress = corpus, progress
        self._words = np.array(corpus.words, dtype=object)
        self._done, self._total = 0, epochs * len(corpus.ids)
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[list[str]]:
        # gensim waits for ever if its reading thread raises, so the error is kept for the caller.
        try:
            if self.failure is None:
                yield from self._epoch()
        except Exception as error:
            self.failure = error

    def _epoch(self) -> Iterator[list[str]]:
        ids, offsets = self._corpus.ids, self._corpus.line_offsets
        for first in range(0, len(offsets) - 1, _LINES_PER_BLOCK):
            block = offsets[first : first + _LINES_PER_BLOCK + 1].tolist()
            for start, end in pairwise(block):
                for at in range(start, end, _LONGEST_SENTENCE):
                    yield self._words[ids[at : min(at + _LONGEST_SENTENCE, end)]].tolist()
            self._done += block[-1] - block[0]
            if self._progress is not None:
                self._progress(self._done / self._total)
