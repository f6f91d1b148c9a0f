"""Which data a name stands for in a run's folder, so that two data sets never share a config id.

A data set is named after its folder. It keeps that name when its files are updated where they are,
and when they are moved or copied unchanged. Other files in a folder of the same name are another
data set, and get their parent folder's name in front: `vectors`, then `medical/vectors`.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import msgspec

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.store.folder import DATA_SETS, RunFolder
from distbli.store.results import Row, config_of, read_point_record


@dataclass(frozen=True)
class LanguageFile:
    """A language's file, or folder of documents."""

    place: str  # its location, without credentials
    glance: str | None  # as `locations.glance` gives it; None where that is not known

    @classmethod
    def at(cls, location: str) -> "LanguageFile":
        """The one at this location, as it is now."""
        with suppress(InputError):
            return cls(locations.public(location), locations.glance(location))
        return cls(locations.public(location), None)

    @property
    def is_gone(self) -> bool:
        """Whether a local file is there no longer. A server is not asked."""
        return "://" not in self.place and not os.path.lexists(self.place)

    def is_same_as(self, given: "LanguageFile") -> bool:
        """Whether the `given` one is this file: in its place, or else with its content."""
        if self.place == given.place:
            return True
        return self.glance == given.glance if self.glance else self.is_gone


DataSet = dict[str, LanguageFile]  # by language


class DataSets:
    """The data sets of a run's folder by their names, with those that a plan adds."""

    def __init__(self, folder: RunFolder, results: list[Row]) -> None:
        self._folder = folder
        self._look_at = cache(LanguageFile.at)  # once for all points of a sweep
        self._stored: dict[str, DataSet] = {}
        if folder.is_whole(DATA_SETS):
            self._stored = msgspec.convert(folder.read_json(DATA_SETS)["names"], dict[str, DataSet])
        self._named = dict(self._stored) or _behind_results(folder, results)

    def add(self, wanted: str, files: dict[str, str], *, is_folder: bool) -> str:
        """Note each language's file, and return their data set's name: `wanted`, if it is theirs.

        `is_folder` says that they were found in one folder, and not listed one by one.
        """
        given = self._as_given(files)
        name = self._name(wanted, given, is_folder)
        known = dict(self._named.get(name, {}))
        for language, file in given.items():
            # A copy leaves the original its place, and so parts from it once it is changed.
            earlier = known.get(language)
            if earlier is None or earlier.place == file.place or earlier.is_gone:
                known[language] = file
        self._named[name] = known
        return name

    def add_as(self, name: str, files: dict[str, str]) -> None:
        """Note the files under a name that the user chose, whatever it stood for."""
        self._named[name] = self._named.get(name, {}) | self._as_given(files)

    def _as_given(self, files: dict[str, str]) -> DataSet:
        return {language: self._look_at(file) for language, file in files.items()}

    def _name(self, wanted: str, given: DataSet, is_folder: bool) -> str:
        namesakes = {
            name: known
            for name, known in self._named.items()
            if name == wanted or name.endswith(f"/{wanted}")
        }
        for name, known in namesakes.items():
            if _is_in_place(known, given, is_folder):
                return name
        for name, known in namesakes.items():
            if _is_continued(known, given, is_folder):
                return name
        if wanted not in self._named:
            return wanted
        folder = locations.parent(next(iter(given.values())).place)
        prefix = _last_part(locations.parent(folder) if _last_part(folder) == wanted else folder)
        name, number = f"{prefix}/{wanted}", 1
        while name in self._named:
            number += 1
            name = f"{prefix}{number}/{wanted}"
        return name

    def save(self) -> None:
        """Store them in the run's folder."""
        if self._named != self._stored:
            self._folder.write_json({"names": msgspec.to_builtins(self._named)}, DATA_SETS)


def _is_in_place(known: DataSet, given: DataSet, is_folder: bool) -> bool:
    """Whether the given files are where the known ones were, whatever they hold by now."""
    if is_folder:
        folders = {locations.parent(file.place) for file in given.values()}
        return any(locations.parent(file.place) in folders for file in known.values())
    shared = known.keys() & given.keys()
    return bool(shared) and all(known[name].place == given[name].place for name in shared)


def _is_continued(known: DataSet, given: DataSet, is_folder: bool) -> bool:
    """Whether the given files are the known ones in another place, perhaps with more languages."""
    shared = known.keys() & given.keys()
    if not all(known[name].is_same_as(given[name]) for name in shared):
        return False
    # Two folders may well have their English in common, and nothing else.
    left_behind = [name for name in known if name not in given and not known[name].is_gone]
    return not is_folder or (bool(shared) and not left_behind)


def _behind_results(folder: RunFolder, results: list[Row]) -> dict[str, DataSet]:
    """The data sets of a folder that has no record of them, from the files that its runs name."""
    places: dict[str, dict[str, str]] = {}
    for row in {row["config_id"]: row for row in results}.values():
        record = read_point_record(folder, f"{row['config_id']}_{row['seed']}.json")
        files = {name: about["file"] for name, about in record.get("languages", {}).items()}
        if files:
            places.setdefault(config_of(row)["data"]["name"], {}).update(files)
    return {
        name: {
            language: LanguageFile(place, None) if "://" in place else LanguageFile.at(place)
            for language, place in files.items()
        }
        for name, files in places.items()
    }


def _last_part(location: str) -> str:
    return os.path.basename(location.partition("?")[0])  # noqa: PTH119 (it may be a URI)
