"""The one check before a file that the user named is replaced."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.formats import locations
from distbli.formats.locations import Location
from distbli.formats.vectors.vector_names import language_of_file
from distbli.glossary.reviewed_files import review_in
from distbli.store.folder import RunFolder
from distbli.store.results import input_files

T = TypeVar("T")


class Guard:
    """Keeps a command from replacing what cannot be made again.

    That is any input of the runs in `folders`, the command's own `inputs`, and any file that holds
    a review. With `force` they are replaced all the same. `languages` help to tell a glossary.
    """

    def __init__(
        self,
        folders: Sequence[RunFolder],
        *,
        force: bool = False,
        inputs: Sequence[Location] = (),
        languages: Sequence[str] = (),
    ) -> None:
        self._folders, self.force = folders, force
        self._inputs, self._languages = inputs, list(languages)
        # From now on, since an input that is updated is read before its destination is known.
        self._marks = {_real(file): _mark(file) for file in inputs}

    def check(self, to: Location, replacement: pa.Table | None = None) -> None:
        """Refuse to replace the file `to`, unless nothing would be lost.

        Where a term sheet is to be written, its `replacement` shows which reviews live on.
        """
        file = self.watch(to)
        if self.force or self._marks[_real(file)] is None:
            return
        path, remedy = _real(file), "write to another name"
        if path in map(_real, self._inputs):
            reason = "is also an input of this command"
        elif any(path == known or path.startswith(f"{known}/") for known in self._run_inputs):
            reason = "is an input of the run"
        elif not (reason := review_in(file, self._languages, replacement) or ""):
            return
        elif replacement:
            remedy = f"name it as a --glossary too, which updates it, or {remedy}"
        raise ConfigError(f"{locations.public(to)} {reason}: {remedy}; --force replaces it")

    def check_vectors_folder(self, to: Location) -> None:
        """Refuse a folder with the files of the run's languages, which new vectors would rival."""
        of_languages = (f for f in self._run_inputs if language_of_file(f) in self._languages)
        if not self.force and _real(to) in map(posixpath.dirname, of_languages):
            raise ConfigError(
                f"{locations.public(to)} holds inputs of the run: write to another folder; --force "
                "writes into it all the same"
            )

    def watch(self, to: Location) -> str:
        """Note how the file `to` is now, and return its absolute location.

        A place among a run's own tables is refused, even with `force`.
        """
        file = locations.absolute(to)
        for folder in self._folders:
            folder.outside(file)
        if _real(file) not in self._marks:
            self._marks[_real(file)] = _mark(file)
        return file

    def require_unchanged(self, file: str | None) -> None:
        """Refuse a file that somebody has saved since it was first watched or checked."""
        if file is not None and _mark(file) != self._marks[_real(file)]:
            raise ConfigError(
                f"{locations.public(file)} was changed while the command ran, and is left as it "
                "is: run the command again"
            )

    def while_unchanged(self, file: str | None, items: Iterable[T]) -> Iterator[T]:
        """The `items` for a writer of `file`. If that changes meanwhile, they end in an error."""
        yield from items
        self.require_unchanged(file)

    @cached_property
    def _run_inputs(self) -> set[str]:
        files = {file for folder in self._folders for file in input_files(folder)}
        arrays = (file for file in files if ".npy" in file.lower())
        files |= {words for file in arrays if (words := locations.word_list_beside(file))}
        return set(map(_real, files))


def _real(loc: Location) -> str:
    """One name for a file, whatever links lead to it. A URI is not opened."""
    name = locations.public(locations.absolute(loc))
    if "://" in name and not name.startswith("file:"):
        return name.partition("?")[0].rstrip("/")
    return os.path.realpath(locations.resolve(name)[1])


def _mark(file: Location) -> str | None:
    """What changes with a file; None where there is none to lose."""
    is_file = locations.is_file(file) and not locations.is_stream(file)
    return locations.change_mark(file) if is_file else None
