"""One text's way of cutting what stands between two spaces into tokens."""

import unicodedata
from dataclasses import dataclass

import regex

from distbli.core.words import normalise_words
from distbli.text.marks import MARKED_WORD, MARKS, WordMarks, with_plain_marks
from distbli.text.unspaced import RUN, TSHEG, Pieces

_UNSEEN = r"[\p{C}\p{M}]"  # such as a zero-width space, or a sign without its letter
_TOKEN = regex.compile(
    rf"(?P<unseen>(?:(?!{RUN}){_UNSEEN})*+)(?:(?P<run>{RUN})|(?P<word>{MARKED_WORD})|\X)", regex.V1
)
_GAP = regex.compile(rf" ?(?:(?!{RUN}){_UNSEEN})*(?:[{MARKS['-']}](?=\w))?", regex.V1)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")


def cleaned(chunk: str) -> str:
    """The chunk with composed accents and without soft hyphens."""
    return chunk if chunk.isascii() else unicodedata.normalize("NFC", chunk.replace("\u00ad", ""))


def is_punctuation(word: str) -> bool:
    """Whether a token has neither a letter nor a digit."""
    return _LETTER_OR_DIGIT.search(word) is None


@dataclass(frozen=True)
class Cutting:
    """Cuts chunks into forms, and gives each form its word.

    A form is a token as it is written, after the space or hyphen that stands before it, so that
    a line is the sum of its forms. A word is the spelling that all its forms share.
    """

    marks: WordMarks
    pieces: Pieces
    lowercase: bool
    pretokenised: bool

    def forms(self, chunk: str) -> list[str]:
        """The forms of a `cleaned` chunk: `L'arc-en,` gives ` L'`, `arc`, `-en` and `,`."""
        if self.pretokenised or (chunk.isascii() and chunk.isalnum()):
            return [f" {chunk}"]
        forms, gap = [], " "
        for found in _TOKEN.finditer(chunk):
            if found["run"]:
                tokens = self.pieces.split(found["run"])
            elif found["word"]:
                tokens = self.marks.split(found["word"])
            else:
                tokens = [found[0].removeprefix(found["unseen"])]
            forms += [gap + found["unseen"] + tokens[0], *tokens[1:]]
            gap = ""
        return forms

    def bare(self, form: str) -> str:
        """A form without what stands before its token."""
        if form[0] == " " and (self.pretokenised or form[1].isalnum()):
            return form[1:]
        return _GAP.sub("", form, count=1) or form

    def words(self, forms: list[str], language: str) -> list[str]:
        """The word of each form."""
        tokens = normalise_words([self.bare(form) for form in forms], self.lowercase, language)
        return [with_plain_marks(token).rstrip(TSHEG) or token for token in tokens]
