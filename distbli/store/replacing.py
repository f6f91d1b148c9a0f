"""Two ways to replace files in one step: by moves on a disk, and by PUTs on an object store.

Either replaces the pieces of one direction together, by first storing a note that says what they
are. From then on readers take the new ones, and the next run completes what this one cannot.
"""

import base64
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.fs import LocalFileSystem

from distbli.core.errors import InputError, StoreError
from distbli.formats import locations
from distbli.store.schemas import FORMAT_VERSION, VERSION_KEY

# A folder of its own, as DuckDB's `*.parquet` matches hidden files too.
PARTIAL = ".partial"
_ABANDONED_SECONDS = 600
_BUNDLE = "pieces.json"


class _Replacing:
    def __init__(self, location: str, name: str) -> None:
        self._location, self._name = location, name

    def _path(self, *names: str) -> str:
        return locations.join(self._location, *names)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            number = getattr(error, "errno", None)
            reason = os.strerror(number) if number else " ".join(str(error).split())[:300]
            raise StoreError(f"{self._name} cannot be written: {reason}") from None

    def _delete(self, *names: str) -> None:
        filesystem, path = locations.resolve(self._path(*names))
        with self._writing(), suppress(FileNotFoundError):
            filesystem.delete_file(path)

    def _note(self, *names: str) -> dict[str, Any]:
        note = self._path(PARTIAL, *names)
        with suppress(InputError, OSError, ValueError), locations.open_file(note) as file:
            return json.loads(file.read())
        return {}

    def _listed(self, ending: str, recursive: bool = False) -> list[str]:
        folder = self._path(PARTIAL)
        if not locations.is_folder(folder):
            return []
        names = locations.list_folder(folder, recursive=recursive)
        return [name.removesuffix(ending) for name in names if name.endswith(ending)]


class ByMoving(_Replacing):
    """Files are written under `.partial/`, where `<piece>.json` says which is whose."""

    def write(self, data: bytes | memoryview, *names: str, durable: bool = True) -> None:
        """Write or replace one file. A `durable` one lasts through a power cut."""
        with self._partial_files() as write:
            self._move(write(data, durable), *names)

    def replace(self, name: str, files: dict[str, bytes]) -> None:
        """Replace the file `name` in each of these tables."""
        with self._partial_files() as write:
            moves = {table: write(data) for table, data in files.items()}
            self._move(write(as_json({"moves": moves})), PARTIAL, f"{name}.json")
        try:
            self._finish(name, moves)
        except StoreError:
            # One more try, for the sake of other programs that read Parquet.
            self._finish_rest(name)

    def unfinished(self) -> list[str]:
        """The names of the pieces that are being replaced."""
        return self._listed(".json")

    def open_new(self, table: str, name: str) -> pa.NativeFile | None:
        """The new piece, if it is not yet in its place."""
        if partial := self._note(f"{name}.json").get("moves", {}).get(table):
            with suppress(InputError):
                return locations.open_file(self._path(PARTIAL, partial))
        return None

    def recover(self) -> None:
        """Complete what a killed run had begun to replace, and remove what it was writing."""
        for name in self.unfinished():
            self._finish_rest(name)
        for file in Path(self._path(PARTIAL)).glob("*"):
            with suppress(OSError):  # recent files may be a report's, which takes no lock
                if file.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    file.unlink()

    @contextmanager
    def _partial_files(self) -> Iterator[Callable[..., str]]:
        """Yields `write(data, durable)`, which returns the file's name. An error removes them."""
        filesystem, root = locations.resolve(self._path(PARTIAL))
        names: list[str] = []

        def write(data: bytes | memoryview, durable: bool = True) -> str:
            self._create_folder(PARTIAL)
            names.append(name := uuid.uuid4().hex)
            with filesystem.open_output_stream(f"{root}/{name}", compression=None) as stream:
                stream.write(data)
            if durable and isinstance(filesystem, LocalFileSystem):
                with Path(root, name).open("rb+") as file:
                    os.fsync(file)
            return name

        with self._writing():
            try:
                yield write
            except BaseException:
                for name in names:
                    with suppress(OSError):
                        filesystem.delete_file(f"{root}/{name}")
                raise

    def _create_folder(self, *names: str) -> None:
        if not locations.is_folder(self._path(*names)):
            filesystem, path = locations.resolve(self._path(*names))
            filesystem.create_dir(path)

    def _move(self, partial: str, *names: str) -> None:
        self._create_folder(*names[:-1])
        filesystem, path = locations.resolve(self._path(*names))
        filesystem.move(locations.resolve(self._path(PARTIAL, partial))[1], path)

    def _finish(self, name: str, moves: dict[str, str]) -> None:
        with self._writing():
            for table, partial in moves.items():
                self._move(partial, table, name)
        self._delete(PARTIAL, f"{name}.json")

    def _finish_rest(self, name: str) -> None:
        """Make those of a piece's noted moves that have not been made."""
        moves = self._note(f"{name}.json").get("moves", {})
        left = {
            table: partial
            for table, partial in moves.items()
            if locations.is_file(self._path(PARTIAL, partial))
        }
        self._finish(name, left)


class ByPutting(_Replacing):
    """A PUT is one step already, so each file gets one. The note holds the new pieces themselves.

    Each note has its own folder, as a deletion rewrites the marker of the folder, and some stores
    allow one write a second to a key.
    """

    def write(self, data: bytes | memoryview, *names: str, durable: bool = True) -> None:
        """Write or replace one file. Whatever the store has taken is `durable`."""
        with self._writing():
            locations.put(self._path(*names), data)

    def replace(self, name: str, files: dict[str, bytes]) -> None:
        """Replace the file `name` in each of these tables. The last marks them as complete."""
        is_there = locations.is_file(self._path(list(files)[-1], name))
        if is_there:  # new pieces need no note, as nobody reads them until the last is there
            pieces = {table: base64.b64encode(data).decode() for table, data in files.items()}
            self.write(as_json({"pieces": pieces}), PARTIAL, name, _BUNDLE)
        self._finish(name, files, has_note=is_there)

    def unfinished(self) -> list[str]:
        """The names of the pieces that are being replaced."""
        return self._listed(f"/{_BUNDLE}", recursive=True)

    def open_new(self, table: str, name: str) -> pa.NativeFile | None:
        """The new piece, while some of its direction may not be in their places."""
        data = self._pieces(name).get(table)
        return None if data is None else pa.BufferReader(data)

    def recover(self) -> None:
        """Complete what a killed run had begun to replace, also one that did so by moves."""
        for name in self.unfinished():
            if pieces := self._pieces(name):
                self._finish(name, pieces, has_note=True)
        moving = ByMoving(self._location, self._name)
        if moving.unfinished():
            moving.recover()

    def _pieces(self, name: str) -> dict[str, bytes]:
        pieces = self._note(name, _BUNDLE).get("pieces", {})
        return {table: base64.b64decode(text) for table, text in pieces.items()}

    def _finish(self, name: str, files: dict[str, bytes], has_note: bool) -> None:
        for table, data in files.items():
            self.write(data, table, name)
        if has_note:
            self._delete(PARTIAL, name, _BUNDLE)


def as_json(value: dict[str, Any]) -> bytes:
    """A JSON object with the format version added, as the bytes of a file."""
    text = json.dumps({VERSION_KEY: FORMAT_VERSION} | value, indent=1, ensure_ascii=False)
    return f"{text}\n".encode()
