"""The one spelling under which a word is stored and looked up."""

import unicodedata


def normalise_word(word: str, lowercase: bool = True) -> str:
    """Compose accents (NFC) and lowercase. Spaces of every kind belong to the word and stay."""
    word = unicodedata.normalize("NFC", word)
    # Lowercasing can leave a letter and an accent that compose only in lower case.
    return unicodedata.normalize("NFC", word.lower()) if lowercase else word
