"""Which of a run's files are there, and which of those are whole."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from distbli.core.errors import StoreError
from distbli.store.folder import RunFolder
from distbli.store.results import READERS
from distbli.store.schemas import ENCODED, SCHEMAS

# Opening thousands of files takes too long for every command, so the sound ones are listed here.
_CHECKED = ".whole-files"
Sizes = dict[tuple[str, str], int]  # the bytes of each (folder, name)


def check_files(
    folder: RunFolder, remember: bool = False, written: Sizes | None = None
) -> dict[tuple[str, str], bool]:
    """For each (folder, name) of the tables and their sources, whether the file is whole.

    `remember` spares later calls the files that are whole now and do not change. Those that have
    just been `written` need only have their size.
    """
    stamps = {
        (place, name): f"{place}/{stamp}"
        for place in (*SCHEMAS, "maps", "vectors", ENCODED)
        for name, stamp in folder.file_stamps(place).items()
    }
    known: set[str] = set()
    with suppress(StoreError):
        known.update(folder.read_json(_CHECKED)["files"])
    for (place, name), size in (written or {}).items():
        if (stamp := stamps.get((place, name), "")).startswith(f"{place}/{name} {size} "):
            known.add(stamp)
    new = [file for file, stamp in stamps.items() if stamp not in known]
    with ThreadPoolExecutor(READERS) as readers:
        found = dict(zip(new, readers.map(lambda file: folder.is_whole(*file), new), strict=True))
    whole = dict.fromkeys(stamps, True) | found
    if remember:
        folder.write_json({"files": [stamps[file] for file in stamps if whole[file]]}, _CHECKED)
    return whole
