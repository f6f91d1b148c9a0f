"""A multilingual encoder, loaded by sentence-transformers from a hub name or a folder."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from distbli.core.errors import ConfigError

_BATCH = 128
_MAX_CHARACTERS = 1000  # of a phrase; a model reads a few hundred tokens at most


def require_library() -> None:
    """Refuse early, and without the seconds that importing it takes, when it is missing."""
    if find_spec("sentence_transformers") is None:
        raise ConfigError(
            "method.encoder needs sentence-transformers, which the extra distbli[encoder] brings"
        )


@lru_cache(maxsize=1)
def _load(model: str) -> Any:
    require_library()
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    try:
        return SentenceTransformer(model)  # on a GPU, if this process has one
    except Exception as error:  # the hub, the network and each model class have their own
        reason = " ".join(str(error).split())[:300]
        raise ConfigError(f"method.encoder: cannot load {model}: {reason}") from None


def encode(model: str, texts: Sequence[str]) -> np.ndarray:
    """A unit vector for each of one or more words or phrases, as a float16 table."""
    loaded, texts = _load(model), [text[:_MAX_CHARACTERS] for text in texts]
    # Words have few tokens, so padding a batch would nearly double its work.
    tokens = (
        [len(ids) for ids in loaded.tokenizer(texts, truncation=True)["input_ids"]]
        if callable(loaded.tokenizer)
        else [0] * len(texts)
    )
    order = np.argsort(tokens, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(np.take(tokens, order))) + 1)
    options = {"batch_size": _BATCH, "normalize_embeddings": True, "show_progress_bar": False}
    parts = [loaded.encode([texts[at] for at in group], **options) for group in groups]
    return np.vstack(parts).astype(np.float16)[np.argsort(order)]
