"""Which of a run's files are there, and which of those are whole."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from distbli.core.errors import StoreError
from distbli.store.folder import JOURNAL, READERS, WHOLE_FILES, RunFolder
from distbli.store.journal import Published, Sizes, read_journal
from distbli.store.results import index_results
from distbli.store.schemas import SCHEMAS, SOURCE_FOLDERS

Inventory = dict[tuple[str, str], bool]  # for each (folder, name) that is there: is it whole?


def check_files(
    folder: RunFolder, remember: bool = False, written: Sizes | None = None
) -> Inventory:
    """For each (folder, name) of the tables and their sources, whether the file is whole.

    Reading them all takes too long for every run, so `remember` lists those that are whole, and
    later calls skip them until they are touched. Those just `written`, or in the journal, need
    only have their size.
    """
    stamps = {
        (place, name): f"{place}/{stamp} {folder.changed_at(place, name)}"
        for place in (*SCHEMAS, *SOURCE_FOLDERS)
        for name, stamp in folder.file_stamps(place).items()
    }
    listed: list[str] = []
    with suppress(StoreError):
        listed = folder.read_json(WHOLE_FILES)["files"]
    known = set(listed)
    for (place, name), size in (read_journal(folder).sizes | (written or {})).items():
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


def take_stock(folder: RunFolder, published: Published) -> None:
    """Bring the folder's indexes up to date with its journal and with what was `published`."""
    if published.rows or folder.entries(JOURNAL):
        index_results(folder, published.rows)
    check_files(folder, remember=True, written=published.sizes)
    folder.clear_journal()
