"""Which file of a folder or an archive holds which language's vectors, by their names."""

import re
from collections import defaultdict
from typing import NamedTuple

from distbli.core.errors import InputError
from distbli.core.language_tags import language_code
from distbli.formats import archives, locations, streams
from distbli.formats.languages import is_language
from distbli.formats.locations import Location
from distbli.formats.vectors import spacy_model, word2vec

# In order of preference, for a language that is present in several formats.
_EXTENSIONS = ("vec", "parquet", "npy", "bin", "emb", "w2v", "txt", "archive")
_FASTTEXT_NAME = re.compile(r"cc\.([^.]+)\.\d+|wiki\.(?:multi\.)?([^.]+)(?:\.align)?")
# VecMap, Dinu et al., BPEmb, Wikipedia2Vec; XLING and PanLex-BLI, MUSE's output, Numberbatch.
_OTHER_NAME = re.compile(
    r"([A-Za-z]{2,3})(?:\.emb|\.200K\..+|\.wiki\.bpe\..+|wiki_\d{8}_.+)"
    r"|(?:fasttext\.(?:wiki|cc)\.|vectors-|numberbatch-)([a-z]{2,3})(?:[.-]\d.*)?"
)
_SPACY_NAME = re.compile(r"([a-z]{2,3})_(?:core|ent|dep|vectors)_.+")
_HEAD_BYTES = 1 << 16


class _Candidate(NamedTuple):
    """An entry of a folder that holds vectors. Of a language's, the least is taken."""

    has_publishers_name: bool  # such as `cc.fr.300.vec`, which `fr.vec` goes before
    format_rank: int
    stem: str
    name: str


def find_vectors(folder: Location) -> dict[str, str]:
    """The location of each language's vectors in `folder`, by language name in sorted order."""
    candidates = defaultdict(list)
    for name, entry in locations.list_folder(folder).items():
        loc = locations.join(folder, name)
        if entry.is_file:
            stem, extension = _split_extension(name)
            if extension not in _EXTENSIONS or (extension == "txt" and not _holds_vectors(loc)):
                continue
            language, format_rank = _stated_language(name), _EXTENSIONS.index(extension)
        elif locations.is_folder(loc) and spacy_model.find_vocab(loc):
            package = _SPACY_NAME.fullmatch(name)
            language, stem, format_rank = package[1] if package else name, name, len(_EXTENSIONS)
        else:
            continue
        stem = stem.removesuffix(".vectors")
        candidates[language].append(_Candidate(stem != language, format_rank, stem, name))
    found = {}
    for language in sorted(filter(None, candidates)):
        best, *others = sorted(candidates[language])
        rivals = [other.name for other in others if other.stem != best.stem]
        if best.has_publishers_name and rivals:
            raise InputError(
                f"{locations.public(folder)}: both {best.name} and {rivals[0]} are vectors for "
                f"{language}; move one away, or name each language's file in the config"
            )
        found[language] = locations.join(folder, best.name)
    return found


def language_of_file(loc: Location) -> str:
    """The language that the name of a vector file states, as `cc.tr.300.vec` does; or ""."""
    language = _stated_language(locations.base_name(loc))
    return language if is_language(language) else ""


def member_for(loc: Location, language: str) -> str | None:
    """The file of an archive that holds the vectors of `language`; None for any other file."""
    if streams.packing_of(loc) not in streams.ARCHIVE_SUFFIXES:
        return None
    members, name = streams.archive_members(loc), locations.public(loc)
    named = [
        member
        for member in filter(archives.is_data, members)
        if language_code(_stated_language(member)) == language_code(language)
    ]
    member = archives.choose_member(named or members, name)
    # Only the start of a tar is listed, so its one file may be the first of several languages.
    is_other = not named and is_language(language) and is_language(_stated_language(member))
    if is_other and streams.packing_of(loc) != ".zip":
        raise InputError(f"{name}: starts with {member}, which is not {language}; unpack it")
    return member


def _stated_language(path: str) -> str:
    """`fr` for `cc.fr.300.vec.gz` and other publishers' names; else the name without extension."""
    stem = _split_extension(path.rpartition("/")[2])[0].removesuffix(".vectors")
    published = _FASTTEXT_NAME.fullmatch(stem) or _OTHER_NAME.fullmatch(stem)
    return (published[1] or published[2]).lower() if published else stem


def _split_extension(name: str) -> tuple[str, str]:
    unpacked, packing = streams.split_packing(name)
    stem, _, extension = unpacked.rpartition(".")
    if packing in streams.ARCHIVE_SUFFIXES and (not stem or extension.lower() not in _EXTENSIONS):
        return unpacked, "archive"
    return stem, extension.lower()


def _holds_vectors(loc: str) -> bool:
    """Tell GloVe's `.txt` from a README, a word list or a dictionary in the same folder."""
    try:
        with streams.open_bytes(loc) as stream:
            return word2vec.looks_like_text(stream.peek(_HEAD_BYTES)[:_HEAD_BYTES])
    except InputError:
        return True  # Reading it will fail its own pairs, with the cause.
