"""Which file of a folder is a direction's gold or seeds: by its name, or in a published layout."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import Literal
from urllib.parse import unquote

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.language_tags import language_code, variety_of
from distbli.formats import locations, streams
from distbli.formats.locations import Location
from distbli.formats.tables import wordnets

Role = Literal["gold", "seeds"]

_SPLITS = {"gold": ".5000-6500.txt", "seeds": ".0-5000.txt"}
# An .xls or .ods is found only to be refused, or its pair would be left unscored without a word.
_UNREAD_WORKBOOKS = (".xls", ".ods")
_EXTENSIONS = (".txt", ".tsv", ".csv", ".parquet", ".xlsx", ".jsonl", ".tbx", ".tmx")
_RUN_PIECE = re.compile(r"(?P<point>[^_]+_-?\d+)_(?P<src>.+)~(?P<tgt>.+)\.parquet")
# Where MUSE, VecMap, XLING and PanLex-BLI keep their dictionaries, below the folder that one gets.
_HOMES = {"data", "crosslingual", "dictionaries", "bli_datasets", "lexicons", "all"}
_DEEPEST = 4
_ROLE_WORDS = {"gold": re.compile(r"test|5000-6500"), "seeds": re.compile(r"train|(?<!\d)0-5000")}
_PUBLISHED_EXTENSIONS = (".txt", ".tsv", ".csv", ".trans", ".dict", ".test", ".train")


def find_in_folder(
    folder: Location, directions: list[Direction], role: Role
) -> dict[Direction, str]:
    """The location of each direction's dictionary; directions without one are left out.

    A file of the direction's name comes first, then for seeds an earlier run's dictionary, then a
    benchmark's file, then the folder's wordnets. `OUT/dictionaries/<config_id>[_<seed>]` picks one
    point of a sweep.
    """
    above = locations.parent(folder)
    picks_point = role == "seeds" and locations.base_name(above) == "dictionaries"
    if picks_point and not locations.is_folder(folder):
        return _find_in_run(above, locations.list_folder(above), directions, folder)
    names = locations.list_folder(folder)
    found = _find_by_name(folder, names, directions, role)
    missing = [direction for direction in directions if direction not in found]
    if missing and role == "seeds":
        inner = locations.join(folder, "dictionaries")
        if "dictionaries" in names and locations.is_folder(inner):
            found |= _find_in_run(inner, locations.list_folder(inner), missing)
        else:
            found |= _find_in_run(folder, names, missing)
    if missing := [direction for direction in directions if direction not in found]:
        found |= _find_published(folder, missing, role)
    if missing and (nets := wordnets.find_wordnets(folder, names)):
        known = {lang for pair in missing for lang in pair}
        known = {lang for lang in known if wordnets.files_of(nets, lang)}
        found = {pair: locations.join(folder) for pair in missing if known >= set(pair)} | found
    return found


def _find_by_name(
    folder: Location, names: Iterable[str], directions: list[Direction], role: Role
) -> dict[Direction, str]:
    """`en-pt_BR.tsv`, with any case and either of `-` and `_`; or else `en-pt.tsv`."""
    files: dict[str, str] = {}
    for name in (names := dict.fromkeys(names)):
        for key in (name, streams.split_packing(name)[0]):
            files.setdefault(_loosely(key), name)
    found = {}
    for direction in directions:
        bare = [side if variety_of(side).is_bare else language_code(side) for side in direction]
        stems = dict.fromkeys(map("-".join, product(*zip(direction, bare, strict=True))))
        for stem, ending in product(stems, (_SPLITS[role], *_EXTENSIONS, *_UNREAD_WORKBOOKS)):
            exact = stem + ending
            if file := exact if exact in names else files.get(_loosely(exact)):
                found[direction] = locations.join(folder, file)
                break
    return found


def _loosely(name: str) -> str:
    # Windows and macOS do not keep the case of a name apart, so neither do their users.
    return name.lower().replace("_", "-")


def _find_published(
    folder: Location, directions: list[Direction], role: Role
) -> dict[Direction, str]:
    """Files that name a direction and `test` or `train`. Of several sizes, the largest is taken."""
    wanted = {"-".join(direction).lower(): direction for direction in directions}
    folders = {*wanted, *("-".join(direction[::-1]).lower() for direction in directions)}
    found: dict[Direction, str] = {}
    best: dict[Direction, int] = {}
    for home, names in _homes(folder, folders, _DEEPEST):
        found = _find_by_name(home, names, directions, role) | found
        for name in names:
            bare = streams.split_packing(name)[0].lower()
            if not _ROLE_WORDS[role].search(bare) or not bare.endswith(_PUBLISHED_EXTENSIONS):
                continue
            parts = re.split(r"[._]", bare)
            # Dinu et al. join the two languages with an underscore.
            joined = (f"{a}-{b}" for a, b in pairwise(parts))
            if direction := next(filter(None, map(wanted.get, (*parts, *joined))), None):
                sizes = re.findall(r"[._](\d{1,9})(k?)(?=[._])", bare)
                size = max((int(n) * (1000 if k else 1) for n, k in sizes), default=0)
                if size > best.get(direction, -1):
                    best[direction], found[direction] = size, locations.join(home, name)
    return found


def _homes(folder: Location, pairs: set[str], depth: int) -> Iterator[tuple[Location, list[str]]]:
    entries = locations.list_folder(folder)
    yield folder, [name for name, entry in entries.items() if entry.is_file]
    for name, entry in entries.items():
        is_home = depth and not entry.is_file and (name in _HOMES or name.lower() in pairs)
        if is_home and locations.is_folder(inner := locations.join(folder, name)):
            yield from _homes(inner, pairs, depth - 1)


def _find_in_run(
    folder: Location, names: Iterable[str], directions: list[Direction], point: Location = ""
) -> dict[Direction, str]:
    prefix = locations.base_name(point) if point else ""
    pieces: dict[Direction, dict[str, str]] = defaultdict(dict)
    for piece in filter(None, map(_RUN_PIECE.fullmatch, names)):
        if piece["point"] == prefix or ("_" not in prefix and piece["point"].startswith(prefix)):
            pieces[unquote(piece["src"]), unquote(piece["tgt"])][piece["point"]] = piece.string
    if point and not pieces:
        raise InputError(f"{locations.public(point)}: the run has no such config and seed")
    found = {}
    for direction in [direction for direction in directions if direction in pieces]:
        first, *others = pieces[direction]
        if others:
            raise InputError(
                f"{locations.public(folder)}: holds {'-'.join(direction)} for several configs or "
                f"seeds ({', '.join(pieces[direction])}); pick one, as in "
                f"data.seeds={locations.public(locations.join(folder, first))}"
            )
        found[direction] = locations.join(folder, pieces[direction][first])
    return found
