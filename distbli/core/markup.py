"""Tokens of a vocabulary that no dictionary should print."""

import re
from functools import lru_cache

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_MARKUP = re.compile(r"</?\w[^<>]*>|&#?\w+;|^\[[a-zA-Z]{3,4}\]$|[\x00-\x1f\ufffd]")


@lru_cache(1 << 16)
def is_word(text: str) -> bool:
    """Whether a token is neither punctuation nor markup such as `</s>`."""
    return bool(_LETTER_OR_DIGIT.search(text)) and not _MARKUP.search(text)
