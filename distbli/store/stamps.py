"""The stamps of a run's input files, kept in its folder so that an untouched file is not read."""

from contextlib import suppress

from distbli.core.errors import InputError, StoreError
from distbli.formats import locations
from distbli.store.folder import RunFolder

_FILE = ".input-stamps"


class Stamps:
    """Stamps each file once for a run, so that all its steps mean the same state of that file."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._stored: locations.KnownStamps = {}
        with suppress(StoreError):
            self._stored = folder.read_json(_FILE)["files"]
        self._known = dict(self._stored)
        self._taken: dict[str, str | None] = {}

    def of(self, file: str) -> str | None:
        """A file's stamp, or None: one that cannot be read must fail its own pairs only."""
        if file not in self._taken:
            try:
                self._taken[file] = locations.stamp(file, self._known)
            except InputError:
                self._taken[file] = None
        return self._taken[file]

    def save(self) -> None:
        """Store those that took some reading."""
        if self._known != self._stored:
            self._stored = dict(self._known)
            self._folder.write_json({"files": self._stored}, _FILE)
