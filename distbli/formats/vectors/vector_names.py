"""Which file of a folder or an archive holds which language's vectors, by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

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


def find_vectors(folder: Location, pairs: Iterable[str] = ()) -> dict[str, str]:
    """The location of each language's vectors in `folder`, by language name in sorted order.

    A file such as `en.emb.txt` is `en`, unless one of the `pairs` calls it `en.emb`.
    """
    candidates = defaultdict(list)
    for name, entry in locations.list_folder(folder).items():
        loc = locations.join(folder, name)
        if entry.is_file:
            stem, extension = _split_extension(name)
            if extension not in _EXTENSIONS or (extension == "txt" and not _holds_vectors(loc)):
                continue
            language = _language(stem)
            is_published = bool(_FASTTEXT_NAME.fullmatch(stem))
            candidates[language].append((is_published, _EXTENSIONS.index(extension), stem, name))
        elif locations.is_folder(loc) and spacy_model.find_vocab(loc):
            package = _SPACY_NAME.fullmatch(name)
            language = package[1] if package else name
            candidates[language].append((bool(package), len(_EXTENSIONS), name, name))
    found, short, asked = {}, Counter(map(_shortened, candidates)), " ".join(pairs)
    for language in sorted(filter(None, candidates)):
        best, *others = sorted(candidates[language])
        if best[0] and (rivals := [other[3] for other in others if other[2] != best[2]]):
            raise InputError(
                f"{locations.public(folder)}: both {best[3]} and {rivals[0]} are vectors for "
                f"{language}; move one away, or name each language's file in the config"
            )
        if short[_shortened(language)] == 1 and language not in asked:
            language = _shortened(language)
        found[language] = locations.join(folder, best[3])
    return dict(sorted(found.items()))


def language_of_file(loc: Location) -> str:
    """The language that the name of a vector file states, as `cc.tr.300.vec` does; or ""."""
    language = _stated(locations.base_name(loc))
    return language if is_language(language) else ""


def member_for(loc: Location, language: str) -> str | None:
    """The file of an archive that holds the vectors of `language`; None for any other file."""
    if streams.packing_of(loc) not in streams.ARCHIVE_SUFFIXES:
        return None
    members, code = streams.archive_members(loc), language_code(language)
    own = [one for one in members if language_code(_stated(one.rpartition("/")[2])) == code]
    own, name = list(filter(archives.is_data, own)), locations.public(loc)
    member = archives.choose_member(own or members, name)
    # Only the start of a tar is listed, so its one file may be the first of several languages.
    is_other = not own and is_language(language) and is_language(_stated(member.rpartition("/")[2]))
    if is_other and streams.packing_of(loc) != ".zip":
        raise InputError(f"{name}: starts with {member}, which is not {language}; unpack it")
    return member


def holds_several(loc: Location) -> bool:
    """Whether `loc` is an archive with data files of different names, such as languages'."""
    if streams.packing_of(loc) not in streams.ARCHIVE_SUFFIXES:
        return False
    members = filter(archives.is_data, streams.archive_members(loc))
    return len({_stated(member.rpartition("/")[2]) for member in members}) > 1


def _stated(name: str) -> str:
    return _shortened(_language(_split_extension(name)[0]))


def _split_extension(name: str) -> tuple[str, str]:
    unpacked, packing = streams.split_packing(name)
    stem, _, extension = unpacked.rpartition(".")
    if packing in streams.ARCHIVE_SUFFIXES and (not stem or extension.lower() not in _EXTENSIONS):
        return unpacked, "archive"
    return stem, extension.lower()


def _language(stem: str) -> str:
    published = _FASTTEXT_NAME.fullmatch(stem)
    return (published[1] or published[2]) if published else stem.removesuffix(".vectors")


def _shortened(language: str) -> str:
    published = _OTHER_NAME.fullmatch(language)
    return (published[1] or published[2]).lower() if published else language


def _holds_vectors(loc: str) -> bool:
    """Tell GloVe's `.txt` from a README, a word list or a dictionary in the same folder."""
    try:
        with streams.open_bytes(loc) as stream:
            return word2vec.looks_like_text(stream.peek(_HEAD_BYTES)[:_HEAD_BYTES])
    except InputError:
        return True  # Reading it will fail its own pairs, with the cause.
