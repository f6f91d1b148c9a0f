"""A run's folder. Every write is atomic, so it can be read while a run goes on."""

import io
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem

from distbli.core.errors import ConfigError, InputError, StoreError
from distbli.formats import locations
from distbli.store.records import DamagedFile, check_version, read_record, write_record
from distbli.store.schemas import (
    FORMAT_VERSION,
    LEXICON_SCHEMA,
    SCHEMAS,
    VERSION_KEY,
    Piece,
    encode_table,
)

_MARKER = "distbli.json"
_TABLES = SCHEMAS | {"lexicon": LEXICON_SCHEMA}
_ENTRIES = (*_TABLES, "maps", "vectors", "units", "provenance", _MARKER)
# Files are written here and then moved, as DuckDB's `*.parquet` matches hidden ones too.
_PARTIAL = ".partial"
_ABANDONED_SECONDS = 600
_EMPTY_PIECE = "schema.parquet"  # so that a table without rows still opens


class RunFolder:
    def __init__(self, out: locations.Location) -> None:
        self.location = locations.absolute(out)
        self.name = locations.public(out)

    def path(self, *names: str) -> str:
        return locations.join(self.location, *names)

    def shown(self, *names: str) -> str:
        """The path without credentials."""
        return locations.public(self.path(*names))

    @property
    def base_name(self) -> str:
        return locations.base_name(self.location)

    def outside(self, to: locations.Location) -> str:
        """`to`, unless it is the run's: one stray file would keep a whole table from opening."""
        path, root = locations.resolve(to)[1], locations.resolve(self.location)[1]
        name = (
            path.removeprefix(f"{root}/").partition("/")[0] if path.startswith(f"{root}/") else ""
        )
        if name in _ENTRIES or (name.startswith("lsa_") and "." not in name):
            raise ConfigError(f"{name} in {self.name} belongs to the run: export to another place")
        return locations.absolute(to)

    def exists(self) -> bool:
        """Whether this is a run. One of a newer format is refused."""
        if locations.is_file(self.location):
            raise StoreError(f"{self.name} is a file, not a run's folder")
        if not locations.is_file(self.path(_MARKER)):
            return False
        check_version(self.read_json(_MARKER)[VERSION_KEY], self.name)
        return True

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Create the tables, and keep other runs out of a local folder."""
        if not self.exists():
            taken = [
                name for name in (*_TABLES, "maps", "units") if locations.is_folder(self.path(name))
            ]
            if taken:
                raise StoreError(f"{self.name} is no run but holds {taken[0]}/: choose another out")
            self.write_json({}, _MARKER)
        with self._lock():
            for table, schema in _TABLES.items():
                self.create_table(table, schema)
            yield

    def create_table(self, table: str, schema: pa.Schema) -> None:
        if not locations.is_file(self.path(table, _EMPTY_PIECE)):
            self.write_bytes(encode_table(schema.empty_table()), table, _EMPTY_PIECE)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        filesystem, path = locations.resolve(self.location)
        if not isinstance(filesystem, LocalFileSystem):
            yield  # Object stores have no locks; two runs of one config write the same files.
            return
        lock = FileLock(Path(path, ".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise StoreError(
                f"another run is writing to {self.name}: wait for it, or choose another out"
            ) from None
        except OSError as error:
            raise StoreError(f"{self.name} cannot be written: {error.strerror}") from None
        try:
            _remove_abandoned(Path(path, _PARTIAL))
            yield
        finally:
            lock.release()

    def write_bytes(self, data: bytes | memoryview, *names: str) -> None:
        filesystem, path = locations.resolve(self.path(*names))
        partial = locations.resolve(self.path(_PARTIAL, uuid.uuid4().hex))[1]
        try:
            for folder in (_PARTIAL,), names[:-1]:
                if not locations.is_folder(self.path(*folder)):
                    filesystem.create_dir(locations.resolve(self.path(*folder))[1])
            with filesystem.open_output_stream(partial, compression=None) as stream:
                stream.write(data)
            # A power cut must not leave an empty file. One of units/ is just done again.
            if isinstance(filesystem, LocalFileSystem) and names[0] != "units":
                with Path(partial).open("rb+") as file:
                    os.fsync(file)
            filesystem.move(partial, path)
        except BaseException as error:
            with suppress(OSError):
                filesystem.delete_file(partial)
            if not isinstance(error, OSError | InputError):
                raise
            raise StoreError(f"{self.name} cannot be written: {_reason(error)}") from None

    def write_json(self, value: dict[str, Any], *names: str) -> None:
        text = json.dumps({VERSION_KEY: FORMAT_VERSION} | value, indent=1, ensure_ascii=False)
        self.write_bytes(f"{text}\n".encode(), *names)

    def read_json(self, *names: str) -> dict[str, Any]:
        with self._reading(*names, also=ValueError), locations.open_file(self.path(*names)) as file:
            return json.loads(file.read())

    def write_piece(self, table: str, piece: Piece, data: bytes) -> None:
        self.write_bytes(data, table, piece.file_name)

    def has_file(self, *names: str) -> bool:
        with self._reading(*names):
            return locations.is_file(self.path(*names))

    def has_piece(self, table: str, piece: Piece) -> bool:
        return self.has_file(table, piece.file_name)

    def clear_piece(self, table: str, piece: Piece) -> None:
        """Emptied rather than deleted, as a reader may just have listed it."""
        if self.has_piece(table, piece):
            self.write_piece(table, piece, encode_table(SCHEMAS[table].empty_table()))

    def read_piece(self, table: str, piece: Piece, columns: list[str] | None = None) -> pa.Table:
        if not self.has_piece(table, piece):
            return SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)
        return self.read_parquet(table, piece.file_name, columns=columns)

    @contextmanager
    def open_parquet(self, *names: str) -> Iterator[pq.ParquetFile]:
        with self._reading(*names), locations.open_file(self.path(*names)) as file:
            yield pq.ParquetFile(file)

    def read_parquet(self, *names: str, columns: list[str] | None = None) -> pa.Table:
        with self.open_parquet(*names) as file:
            return file.read(columns, use_threads=False)

    def read_metadata(self, *names: str) -> dict[bytes, bytes]:
        with self._reading(*names), locations.open_file(self.path(*names)) as file:
            return pq.read_schema(file).metadata or {}

    def file_names(self, folder: str) -> list[str]:
        return list(self.file_stamps(folder))

    def file_stamps(self, folder: str) -> dict[str, str]:
        """For each file, a text that changes when it is replaced."""
        path = self.path(folder)
        files = locations.list_folder(path) if locations.is_folder(path) else {}
        return {name: f"{name} {file.size} {file.mtime_ns}" for name, file in files.items()}

    def read_table(self, table: str, columns: list[str] | None = None) -> pa.Table:
        filesystem, path = locations.resolve(self.path(table))
        if not locations.is_folder(self.path(table)):
            return SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)
        with self._reading(table):
            return pq.read_table(
                path, columns=columns, filesystem=filesystem, schema=SCHEMAS[table]
            )

    def has_record(self, folder: str, key: str) -> bool:
        return self.has_file(folder, f"{key}.npz")

    def write_record(self, folder: str, key: str, value: object) -> None:
        buffer = io.BytesIO()  # a zip file needs to seek, which an object store cannot
        write_record(buffer, value)
        self.write_bytes(buffer.getbuffer(), folder, f"{key}.npz")

    def read_record(self, folder: str, key: str, kind: Any) -> Any:
        path = self.path(folder, f"{key}.npz")
        with self._reading(folder, f"{key}.npz"), locations.open_file(path) as file:
            return read_record(file, kind, locations.public(path))

    def find_record(self, folder: str, key: str, kind: Any) -> Any:
        """None when its work must be done: it is missing, or damaged as after a power cut."""
        with suppress(DamagedFile):
            if self.has_record(folder, key):
                return self.read_record(folder, key, kind)
        return None

    @contextmanager
    def _reading(self, *names: str, also: type[Exception] = OSError) -> Iterator[None]:
        try:
            with locations.reading(self.path(*names), also):
                yield
        except InputError as error:
            raise StoreError(str(error)) from None


def _reason(error: Exception) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number) if number else " ".join(str(error).split())[:300]


def _remove_abandoned(partial: Path) -> None:
    """What a killed run was writing. Recent files may be a report's, which takes no lock."""
    for file in partial.glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                file.unlink()
