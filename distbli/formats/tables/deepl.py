"""Glossaries for DeepL: CSV without a header, as `"layer mask","Ebenenmaske",EN,DE`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from distbli.core.directions import Direction
from distbli.core.errors import ConfigError, InputError
from distbli.core.language_tags import language_code
from distbli.core.messages import LOG, listed
from distbli.core.review import REJECTED
from distbli.formats import locations, streams
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.tables.termbases import Term
from distbli.formats.tables.writers import quoted, write_text

# DeepL refuses a glossary with a control character, a repeated source, or more than these.
_MAX_TERM_BYTES = 1024
_MAX_GLOSSARY_BYTES = 10 << 20
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_CODES = {"no": "NB"}  # where DeepL's is not the language's code in capitals
_OUR_ROW = re.compile(rb'(?:"(?:[^"\r\n]|"")++",){2}[^",\r\n]+,[^",\r\n]+\r\n')


def bilingual(entry: Sequence[Term]) -> Iterator[tuple[Direction, list[Term]]]:
    """An entry's first term with its first translation in each language: DeepL takes only one."""
    source, *others = entry
    targets: dict[str, Term] = {}
    for term in others:
        if term.status != REJECTED and term.language != source.language:
            targets.setdefault(term.language, term)
    for language, target in targets.items():
        yield (source.language, language), [source, target]


def write_deepl(loc: Location | None, entries: Iterable[Sequence[Term]]) -> int:
    """Write a row for each source term and target language; return how many."""
    name = "standard output" if loc is None else locations.public(loc)
    rows: dict[tuple[str, str], str] = {}  # by the codes and the source term
    directions: dict[str, Direction] = {}
    too_long = []
    for direction, terms in (pair for entry in entries for pair in bilingual(entry)):
        codes = ",".join(map(_code, direction))
        if directions.setdefault(codes, direction) != direction:
            raise ConfigError(
                f"{name}: DeepL cannot tell {'-'.join(direction)} from "
                f"{'-'.join(directions[codes])} in one file; write to a folder"
            )
        source, target = (" ".join(_CONTROL.sub(" ", term.text).split()) for term in terms)
        if max(len(source.encode()), len(target.encode())) > _MAX_TERM_BYTES:
            too_long.append(shown(source))
        elif source and target:
            rows.setdefault((codes, source), f"{quoted(source)},{quoted(target)},{codes}\r\n")
    if sum(len(row.encode()) for row in rows.values()) > _MAX_GLOSSARY_BYTES:
        raise InputError(
            f"{name}: past DeepL's limit of {_MAX_GLOSSARY_BYTES >> 20} MiB; export fewer terms"
        )
    if too_long:
        LOG.warning(f"left out, as over DeepL's {_MAX_TERM_BYTES:,} bytes: {listed(too_long, 3)}")
    write_text(loc, rows.values())
    return len(rows)


def is_ours(loc: Location) -> bool:
    """Whether every row of a file is as `write_deepl` writes it: the terms quoted, the codes not.

    The format has no other place for a mark, and spreadsheets and DeepL quote in other ways.
    """
    with streams.open_bytes(loc) as stream:
        rows = iter(partial(stream.readline, 8 * _MAX_TERM_BYTES), b"")
        first = next(rows, b"")
        return all(map(_OUR_ROW.fullmatch, chain([first], rows)))


def _code(language: str) -> str:
    code = language_code(language)
    return _CODES.get(code, code.upper())
