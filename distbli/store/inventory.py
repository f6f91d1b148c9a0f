"""Which of a run's files are there, and which of those are whole."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from distbli.core.errors import StoreError
from distbli.formats import locations
from distbli.store.folder import READERS, WHOLE_FILES, RunFolder
from distbli.store.schemas import SCHEMAS, SOURCE_FOLDERS

Inventory = dict[tuple[str, str], bool]  # for each (folder, name) that is there: is it whole?
Sizes = dict[tuple[str, str], int]  # the bytes of each (folder, name)


def check_files(
    folder: RunFolder, remember: bool = False, written: Sizes | None = None
) -> Inventory:
    """For each (folder, name) of the tables and their sources, whether the file is whole.

    Reading them all takes too long for every run, so `remember` lists those that are whole, and
    later calls skip them until they are touched. Those just `written` need only have their size.
    """
    stamps = {
        (place, name): f"{place}/{stamp} {_changed_at(folder, place, name)}"
        for place in (*SCHEMAS, *SOURCE_FOLDERS)
        for name, stamp in folder.file_stamps(place).items()
    }
    listed: list[str] = []
    with suppress(StoreError):
        listed = folder.read_json(WHOLE_FILES)["files"]
    known = set(listed)
    for (place, name), size in (written or {}).items():
        if (stamp := stamps.get((place, name), "")).startswith(f"{place}/{name} {size} "):
            known.add(stamp)
    new = [file for file, stamp in stamps.items() if stamp not in known]
    with ThreadPoolExecutor(READERS) as readers:
        found = dict(zip(new, readers.map(lambda file: folder.is_whole(*file), new), strict=True))
    whole = dict.fromkeys(stamps, True) | found
    sound = [stamps[file] for file in stamps if whole[file]]
    if remember and sound != listed:
        folder.write_json({"files": sound}, WHOLE_FILES)
    return whole


def _changed_at(folder: RunFolder, *names: str) -> int | None:
    """None on a server, which sets its files' times itself, and for a file that has just gone."""
    with suppress(OSError):
        if "://" not in folder.location:
            return locations.changed_at(f"{folder.location}/{'/'.join(names)}")
    return None
