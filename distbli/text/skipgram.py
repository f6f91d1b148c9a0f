"""Subword skip-gram vectors (Bojanowski et al. 2017), trained by gensim in steps that resume."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from distbli.core.errors import ConfigError, InputError
from distbli.core.language import MIN_WORDS
from distbli.text.corpus import EncodedCorpus
from distbli.text.text_settings import EmbedSettings

# A step is long enough that building the model and saving its weights take a small share of it.
_STEP_TOKENS, _STEP_TOKENS_PER_WORD = 5_000_000, 200
_LAST_LEARNING_RATE = 0.002  # as a share of the first
_LONGEST_SENTENCE = 10_000  # gensim silently drops the tokens past it
# fastText's two million n-gram rows take 800 MB, which a small vocabulary would leave unused.
_BUCKETS_PER_WORD, _MAX_BUCKETS = 40, 2_000_000


@dataclass(frozen=True)
class Training:
    """A model after some steps: all that the next one needs, and the vectors so far."""

    steps_done: int
    words: np.ndarray
    ngrams: np.ndarray  # only the rows that some word of the vocabulary hashes to
    contexts: np.ndarray
    vectors: np.ndarray  # words and their n-grams together, in the order of `vocabulary`


def require_gensim() -> None:
    """Refuse early, and without the second that importing gensim takes, when it is missing."""
    if find_spec("gensim") is None:
        raise ConfigError("training vectors needs gensim, which the extra distbli[text] brings")


def vocabulary(corpus: EncodedCorpus, settings: EmbedSettings) -> list[str]:
    """The words seen `min_count` times or more, most frequent first."""
    words = corpus.words[: corpus.count_frequent(settings.min_count)]
    if len(words) < MIN_WORDS:
        raise InputError(
            f"the text of {corpus.language} is too small to train on: {len(words)} of its words "
            f"occur {settings.min_count} times or more, and {MIN_WORDS} are needed"
        )
    return words


def count_steps(corpus: EncodedCorpus, settings: EmbedSettings) -> int:
    """The number of equal steps that the epochs are cut into."""
    size = max(_STEP_TOKENS, _STEP_TOKENS_PER_WORD * len(vocabulary(corpus, settings)))
    return -(-settings.epochs * len(corpus.ids) // size)


def train_step(
    corpus: EncodedCorpus, settings: EmbedSettings, seed: int, threads: int, before: Training | None
) -> Training:
    """Train for one more step from `before`, or from the start if it is None; return the model.

    A seed fixes the result only with one thread, as several update the same rows without locks.
    """
    words = vocabulary(corpus, settings)
    model = _new_model(dict(zip(words, corpus.counts.tolist(), strict=False)), settings, seed)
    table = model.wv
    used = np.unique(np.concatenate(table.buckets_word))
    if before is not None:
        table.vectors_vocab[:], model.syn1neg[:] = before.words, before.contexts
        table.vectors_ngrams[used] = before.ngrams

    step, steps = before.steps_done if before else 0, count_steps(corpus, settings)
    start, end = (settings.epochs * len(corpus.ids) * at // steps for at in (step, step + 1))
    rates = settings.learning_rate * np.linspace(1, _LAST_LEARNING_RATE, steps + 1)
    model.random, model.workers = np.random.RandomState([seed, step]), threads
    model.train(
        sentences(corpus, start, end),
        total_words=end - start,
        epochs=1,
        start_alpha=float(rates[step]),
        end_alpha=float(rates[step + 1]),
    )
    vectors = table.vectors[[table.key_to_index[word] for word in words]]
    if not np.isfinite(vectors).all():
        raise ConfigError(f"training on {corpus.language} diverged: lower embed.learning_rate")
    ngrams = table.vectors_ngrams[used]
    return Training(step + 1, table.vectors_vocab, ngrams, model.syn1neg, vectors)


def sentences(corpus: EncodedCorpus, start: int, end: int) -> Iterator[list[str]]:
    """The lines between tokens `start` and `end`, as lists of words. Each epoch counts on."""
    words, size = np.array(corpus.words, dtype=object), len(corpus.ids)
    for epoch_start in range(start - start % size, end, size):
        first, last = max(start - epoch_start, 0), min(end - epoch_start, size)
        inside = corpus.line_offsets[slice(*corpus.line_offsets.searchsorted([first, last]))]
        for line_start, line_end in pairwise([first, *inside.tolist(), last]):
            for at in range(line_start, line_end, _LONGEST_SENTENCE):
                yield words[corpus.ids[at : min(at + _LONGEST_SENTENCE, line_end)]].tolist()


def _new_model(counts: dict[str, int], settings: EmbedSettings, seed: int) -> Any:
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
        bucket=min(_BUCKETS_PER_WORD * len(counts), _MAX_BUCKETS),
        seed=seed,
    )
    model.build_vocab_from_freq(counts)
    return model
