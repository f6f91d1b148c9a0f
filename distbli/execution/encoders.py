"""A multilingual encoder, loaded by sentence-transformers from a hub name or a folder."""

import logging
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from distbli.core.errors import ConfigError

_SAFE_RELEASE = 6
_BATCH = 128
_MAX_CHARACTERS = 1000  # of a phrase; a model reads a few hundred tokens at most


def _require_library() -> None:
    """Refuse early, and without the seconds that importing it takes, when it is missing."""
    if find_spec("sentence_transformers") is None:
        raise ConfigError(
            "method.encoder needs sentence-transformers, which the extra distbli[encoder] brings"
        )
    if int(version("sentence-transformers").partition(".")[0]) < _SAFE_RELEASE:
        raise ConfigError(
            f"method.encoder needs sentence-transformers {_SAFE_RELEASE} or later: "
            "earlier ones run the code that a model's folder holds"
        )


@cache
def pinned(model: str) -> str:
    """The `model` under a name that always means the same weights. torch is not imported.

    "LaBSE" becomes "sentence-transformers/LaBSE@836121a0...", with the hub's newest commit, or
    offline the last one that was fetched. A folder stays as it is.
    """
    _require_library()
    if _is_folder(model):
        return model
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    errors = []
    for repository, file in product(repositories, ("modules.json", "config.json")):
        try:
            path = hf_hub_download(repository, file, revision=revision or None)
        except Exception as error:  # the hub and the network have their own kinds
            errors.append(error)
        else:
            return f"{repository}@{Path(path).parent.name}"  # snapshots/COMMIT/file
    raise _cannot_load(model, errors[0])


def as_stored(model: str, stored: str | None) -> str:
    """The model for a look-up: a folder as it is, a hub's at the revision `stored` with the run."""
    return stored if stored and not _is_folder(model) else model


def _is_folder(model: str) -> bool:
    return Path(model).is_absolute() or Path(model).is_dir()


@lru_cache(maxsize=1)
def _load(model: str) -> Any:
    _require_library()
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    name, _, revision = (model, "", "") if _is_folder(model) else model.partition("@")
    try:
        # It takes a GPU if this process sees one. A worker sees only the one that Ray gave it.
        return SentenceTransformer(name, revision=revision or None, trust_remote_code=False)
    except Exception as error:  # the hub, the network and each model class have their own kinds
        raise _cannot_load(model, error) from None


def _cannot_load(model: str, error: Exception) -> ConfigError:
    reason = " ".join(str(error).split())[:300]
    return ConfigError(f"method.encoder: cannot load {model}: {reason}")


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
