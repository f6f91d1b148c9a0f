"""Translation pairs from Open Multilingual Wordnet: words of two languages that share a synset."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import product

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.languages import aliases
from distbli.formats.lines import list_lines
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown

_TAB_FILE = re.compile(r"(?:.*/)?wn-(?:data|wikt|cldr|nodia)-(\w+)\.tab")
_COLLECTION = re.compile(r"(omw(-[\d.]*\d)?|wns)(\.zip)?")
_SYNSET = re.compile(r"(\d{8})-([nvars])")
_PRINCETON_FILES = ("index.noun", "index.verb", "index.adj", "index.adv")
_PRINCETON_HOMES = ("wordnet", "dict", "wordnet.zip")
_PRINCETON_VERSION = re.compile(r"WordNet (\d\.\d) Copyright")
# MultiWordNet marks the concepts for which Italian has no word.
_NO_WORD = ("", "GAP!", "PSEUDOGAP!")
# What a wordnet writes into a lemma and text does not: the vowel marks of Arabic and Hebrew, a
# plus before a Chinese particle, and the mark of a Hebrew lemma that is a paraphrase.
_NOT_IN_TEXT = re.compile(
    "[\u064b-\u0652\u0670\u05b0-\u05bd\u05c1\u05c2]|^!(?=[\u05d0-\u05ea])|"
    "(?<=[\u3400-\u9fff])\\+|(?<!\\+)\\+(?=[\u3400-\u9fff])"
)

# A location, and the name of a member if it is a zip archive.
File = tuple[str, str | None]
# The files of each language, by ISO 639-3 code.
Wordnets = dict[str, list[File]]


def find_wordnets(folder: Location, names: Collection[str]) -> Wordnets:
    """The wordnets in `folder`, whose entries are `names`. It may be NLTK's data folder."""
    if "corpora" in names and locations.is_folder(corpora := locations.join(folder, "corpora")):
        folder, names = corpora, locations.list_folder(corpora)
    # The newest collection, and unpacked if it is there both ways.
    collections = list(filter(_COLLECTION.fullmatch, names))
    collections.sort(key=lambda name: (streams.split_packing(name)[0], -len(name)))
    root = locations.join(folder, *collections[-1:])
    found: Wordnets = defaultdict(list)
    for path, file in _files_under(root).items():
        if tab := _TAB_FILE.fullmatch(path):
            found[tab[1]].append(file)
    for code, files in found.items():  # Arabic comes a second time, as it is spelt without vowels
        found[code] = [file for file in files if "wn-nodia-" in (file[1] or file[0])] or files
    # NLTK keeps English apart, in Princeton's own format.
    if found and "eng" not in found and (english := _find_princeton(root)):
        found["eng"] = english
    return dict(found)


def _files_under(root: str) -> dict[str, File]:
    if locations.is_file(root):
        return {member: (root, member) for member in sorted(streams.archive_members(root))}
    paths = list(locations.list_folder(root))
    # Each project has a short name; a folder of other things is not searched further.
    for project in [name for name in paths if re.fullmatch(r"[a-z]{3,4}", name)]:
        if locations.is_folder(inner := locations.join(root, project)):
            paths += [f"{project}/{name}" for name in locations.list_folder(inner)]
    return {path: (locations.join(root, *path.split("/")), None) for path in paths}


def _find_princeton(root: str) -> list[File]:
    for folder in filter(locations.is_folder, (root, locations.parent(root))):
        for home in (locations.join(folder, name) for name in _PRINCETON_HOMES):
            if locations.is_file(home) and locations.base_name(home).endswith(".zip"):
                return [(home, f"wordnet/{name}") for name in _PRINCETON_FILES]
            if locations.is_file(locations.join(home, _PRINCETON_FILES[0])):
                return [(locations.join(home, name), None) for name in _PRINCETON_FILES]
    return []


def files_of(wordnets: Wordnets, language: str) -> list[File]:
    """The wordnet files of `language`, under any of its codes; empty if there are none."""
    return next((wordnets[code] for code in aliases(language) if code in wordnets), [])


def shared_synset_pairs(
    folder: Location, src: str, tgt: str, encoding: str
) -> tuple[list[tuple[str, str]], tuple[str, ...]]:
    """Every pair of lemmas that share a synset, and warnings."""
    name, wordnets = locations.public(folder), find_wordnets(folder, locations.list_folder(folder))
    sides, warnings = [], list[str]()
    for language in (src, tgt):
        if not (files := files_of(wordnets, language)):
            known = ", ".join(wordnets) or "none"
            raise InputError(f"{name}: no wordnet for {language}; it has {known}")
        synsets: dict[str, list[str]] = defaultdict(list)
        for loc, member in files:
            notes = Notes(locations.public(loc) + (f", {shown(member)}" if member else ""))
            is_tab = (member or locations.base_name(loc)).endswith(".tab")
            lines = [line.rstrip("\n") for line in list_lines(loc, encoding, member=member)]
            for synset, lemma in (_read_tab if is_tab else _read_index)(lines, notes):
                written = _NOT_IN_TEXT.sub("", lemma) or lemma
                synsets[synset].append(written.replace("_", " "))
            warnings += notes.messages()
        sides.append(synsets)
    sources, targets = sides
    shared = [synset for synset in sources if synset in targets]
    if not shared:
        raise InputError(f"{name}: the wordnets of {src} and {tgt} share no synset")
    if sum(len(sources[s]) * len(targets[s]) for s in shared) > limits.MAX_PAIRS:
        raise InputError(f"{name}: gives more pairs than the limit of {limits.MAX_PAIRS:,}")
    return [pair for s in shared for pair in product(sources[s], targets[s])], tuple(warnings)


def _read_tab(lines: list[str], notes: Notes) -> list[tuple[str, str]]:
    """Rows of synset, type and value; definitions and examples have other types."""
    entries = []
    for number, line in enumerate(lines, 1):
        if line.startswith("#") or not line.strip():
            continue
        cells = [cell.strip(" ") for cell in line.split("\t")]
        synset = _SYNSET.fullmatch(cells[0].lower())
        if not synset or len(cells) < 3:
            notes.count("skipped rows that are not a synset, a type and a word", number)
        elif cells[1].lower().rpartition(":")[2] == "lemma" and cells[2] not in _NO_WORD:
            # Satellite adjectives are `s` in some wordnets and `a` in others.
            entries.append((synset[1] + synset[2].replace("s", "a"), cells[2]))
    if not entries:
        raise InputError(f"{notes.name}: has no rows of synset, 'lemma' and word between tabs")
    return entries


def _read_index(lines: list[str], notes: Notes) -> list[tuple[str, str]]:
    """Princeton's rows: lemma, part of speech, a count n, and n synsets at the end."""
    entries = []
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if line.startswith(" ") or not fields:  # the licence
            if (version := _PRINCETON_VERSION.search(line)) and version[1] != "3.0":
                raise InputError(
                    f"{notes.name}: is WordNet {version[1]}, but the other languages' synsets are "
                    "numbered as in 3.0"
                )
            continue
        if len(fields) < 4 or not re.fullmatch(r"[1-9][0-9]{0,3}", fields[2]):
            raise InputError(f"{notes.at(number)}: {shown(line)} is not a WordNet index row")
        entries += [(offset + fields[1], fields[0]) for offset in fields[-int(fields[2]) :]]
    return entries
