"""Translation pairs from Open Multilingual Wordnet: words of two languages that share a synset."""

import re
from collections import defaultdict
from collections.abc import Iterable

from distbli.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.languages import aliases
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown

_TAB_FILE = re.compile(r"wn-data-(\w+)\.tab")
_SYNSET = re.compile(r"(\d{8})-([nvars])")
_PRINCETON_FILES = {"n": "index.noun", "v": "index.verb", "a": "index.adj", "r": "index.adv"}
_PRINCETON_FOLDERS = ("wordnet", "dict")
# MultiWordNet marks the concepts for which Italian has no word.
_NO_WORD = ("", "GAP!", "PSEUDOGAP!")

# The files of each language, by ISO 639-3 code.
Wordnets = dict[str, list[str]]


def find_wordnets(folder: Location, names: Iterable[str]) -> Wordnets:
    """The wordnets in `folder`, whose entries are `names`; it may be NLTK's `corpora` folder."""
    names = list(names)
    roots = [name for name in names if re.fullmatch(r"omw(-[\d.]*\d)?|wns", name)]
    root = locations.join(folder, roots[-1]) if roots else str(folder)
    # Each project has a short name; a folder of other things is not searched further.
    paths = list(locations.list_folder(root)) if roots else names
    for project in [name for name in paths if re.fullmatch(r"[a-z]{3,4}", name)]:
        if locations.is_folder(inner := locations.join(root, project)):
            paths = [*paths, *(f"{project}/{name}" for name in locations.list_folder(inner))]
    found: Wordnets = defaultdict(list)
    for path in paths:
        if tab := _TAB_FILE.fullmatch(path.rpartition("/")[2]):
            found[tab[1]].append(locations.join(root, path))
    if found and "eng" not in found:
        # NLTK keeps English apart, in Princeton's own format.
        for home in (root, locations.parent(root)):
            for name in _PRINCETON_FOLDERS:
                files = [locations.join(home, name, file) for file in _PRINCETON_FILES.values()]
                if locations.is_file(files[0]):
                    return {**found, "eng": files}
    return dict(found)


def files_of(wordnets: Wordnets, language: str) -> list[str]:
    return next((wordnets[code] for code in aliases(language) if code in wordnets), [])


def shared_synset_pairs(
    folder: Location, src: str, tgt: str, encoding: str
) -> tuple[list[tuple[str, str]], tuple[str, ...]]:
    """Every pair of lemmas that share a synset, and warnings about the files."""
    name, wordnets = locations.public(folder), find_wordnets(folder, locations.list_folder(folder))
    sides, warnings = [], []
    for language in (src, tgt):
        if not (files := files_of(wordnets, language)):
            raise InputError(
                f"{name}: no wordnet for {language}; it has {', '.join(wordnets) or 'none'}"
            )
        synsets: dict[str, list[str]] = defaultdict(list)
        for file in files:
            notes = Notes(locations.public(file))
            read = _read_tab if locations.base_name(file).endswith(".tab") else _read_index
            for synset, lemma in read(streams.read_lines(file, encoding), notes):
                synsets[synset].append(lemma.replace("_", " "))
            warnings += notes.messages()
        sides.append(synsets)
    sources, targets = sides
    shared = [synset for synset in sources if synset in targets]
    if sum(len(sources[s]) * len(targets[s]) for s in shared) > limits.MAX_LIST_ROWS:
        raise InputError(f"{name}: gives more pairs than the limit of {limits.MAX_LIST_ROWS:,}")
    return [(a, b) for s in shared for a in sources[s] for b in targets[s]], tuple(warnings)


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
            if "\ufffd" in cells[2]:
                notes.count("undecodable bytes became U+FFFD; check data.encoding", number)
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
            continue
        if len(fields) < 4 or not re.fullmatch(r"[1-9][0-9]{0,3}", fields[2]):
            raise InputError(f"{notes.at(number)}: {shown(line)} is not a WordNet index row")
        entries += [(offset + fields[1], fields[0]) for offset in fields[-int(fields[2]) :]]
    return entries
