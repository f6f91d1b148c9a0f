"""A run's folder. Files are replaced in one step, so it can be read while a run goes on."""

import io
import json
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileInfo, LocalFileSystem

from distbli.core.errors import ConfigError, InputError, StoreError
from distbli.formats import locations
from distbli.store import upgrade
from distbli.store.records import (
    DamagedFile,
    check_record,
    check_version,
    read_record,
    write_record,
)
from distbli.store.replacing import PARTIAL, ByMoving, ByPutting, as_json
from distbli.store.schemas import (
    FORMAT_VERSION,
    SCHEMAS,
    SOURCE_FOLDERS,
    TABLES,
    VERSION_KEY,
    Piece,
    encode_table,
    format_of,
)

READERS = 8  # an object store answers slowly, but many at once
_MARKER = "distbli.json"
DATA_SETS = "data_sets.json"
WHOLE_FILES = ".whole-files"  # the files that have been found sound, which `inventory` keeps
JOURNAL = ".journal"
_FOLDERS = (*TABLES, *SOURCE_FOLDERS, "units", "provenance")
_ENTRIES = (*_FOLDERS, DATA_SETS, _MARKER)
_CAN_BE_LOST = "units", JOURNAL  # in a power cut, which then costs only time
_EMPTY_PIECE = "schema.parquet"  # so that a table without rows still opens


class RunFolder:
    """The folder or URI `out`. Methods take a file as the parts of its path inside it."""

    def __init__(self, out: locations.Location) -> None:
        self.location = locations.absolute(out)
        self.name = locations.public(out)
        way = ByPutting if locations.is_object_store(self.location) else ByMoving
        self._replacing = way(self.location, self.name)

    def path(self, *names: str) -> str:
        """The location of a file or folder inside the run."""
        return locations.join(self.location, *names)

    def shown(self, *names: str) -> str:
        """Like `path`, but without credentials."""
        return locations.public(self.path(*names))

    @property
    def base_name(self) -> str:
        """The last part of the folder's path."""
        return locations.base_name(self.location)

    def outside(self, to: locations.Location) -> str:
        """`to`, unless it is the run's: one stray file would keep a whole table from opening."""
        path, root = (
            os.path.realpath(locations.resolve(place)[1]) for place in (to, self.location)
        )
        is_inside = path.startswith(f"{root}/")
        name = path.removeprefix(f"{root}/").partition("/")[0] if is_inside else ""
        if name in _ENTRIES or (name.startswith("lsa_") and "." not in name):
            raise ConfigError(f"{name} in {self.name} belongs to the run: export to another place")
        return locations.absolute(to)

    def exists(self) -> bool:
        """Whether this is a run. One of a newer format is refused."""
        if locations.is_file(self.location):
            raise StoreError(f"{self.name} is a file, not a run's folder")
        if not locations.is_file(self.path(_MARKER)):
            return False
        with suppress(DamagedFile):  # it holds only the version, and the next run writes it anew
            check_version(self.read_json(_MARKER)[VERSION_KEY], self.name)
        return True

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the folder ready for a run, and keep other runs out of a local one."""
        if not self.exists():
            for name in (*TABLES, "maps", "units"):
                if locations.is_folder(self.path(name)):
                    raise StoreError(f"{self.name} is no run but holds {name}/: choose another out")
        if not self.is_whole(_MARKER):
            self.write_json({}, _MARKER)
        with self._lock():
            if self.read_json(_MARKER)[VERSION_KEY] != FORMAT_VERSION:
                self.write_json({}, _MARKER)
            self._replacing.recover()
            for table, schema in TABLES.items():
                self._rewrite_if_old(table)
                self.create_table(table, schema)
            yield

    def _rewrite_if_old(self, table: str) -> None:
        """Give all files of a table today's columns, as pandas and DuckDB expect them to agree."""
        if self.is_whole(table, _EMPTY_PIECE) and not self._is_old(table, _EMPTY_PIECE):
            return
        # The file without rows goes last, and so marks the table as done.
        for name in sorted(self.entries(table), key=lambda name: name == _EMPTY_PIECE):
            with suppress(DamagedFile):  # its result will be made again
                if name.endswith(".parquet") and self._is_old(table, name):
                    self.write_bytes(encode_table(self.read_parquet(table, name)), table, name)

    def _is_old(self, table: str, name: str) -> bool:
        with self.open_parquet(table, name) as file:
            return upgrade.is_old(table, file.schema_arrow)

    def create_table(self, table: str, schema: pa.Schema) -> None:
        """Give a table its piece without rows, so that it opens before it has any."""
        if not self.is_whole(table, _EMPTY_PIECE):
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
            yield
        finally:
            lock.release()

    @contextmanager
    def access_check(self) -> Iterator[Callable[[], None]]:
        """Yields a check for other machines, which raises unless they can use this folder."""
        if isinstance(self._replacing, ByPutting):
            yield partial(self._check_access, _MARKER)
            return
        # A path may lead to another folder there, even to an earlier copy of this one.
        self._replacing.write(b"", PARTIAL, sign := uuid.uuid4().hex, durable=False)
        try:
            yield partial(self._check_access, PARTIAL, sign)
        finally:
            with suppress(OSError):
                self.delete(PARTIAL, sign)

    def _check_access(self, *sign: str) -> None:
        if not self.has_file(*sign):
            raise StoreError(f"{self.name} is not the driver's folder")
        if isinstance(self._replacing, ByMoving):  # an object store would keep a trace of the try
            self._replacing.write(b"", PARTIAL, trial := uuid.uuid4().hex, durable=False)
            with suppress(OSError):
                self.delete(PARTIAL, trial)

    def write_bytes(self, data: bytes | memoryview, *names: str) -> None:
        """Write or replace one file, in one step."""
        self._replacing.write(data, *names, durable=names[0] not in _CAN_BE_LOST)

    def delete(self, *names: str) -> None:
        """Remove one file."""
        filesystem, path = locations.resolve(self.path(*names))
        filesystem.delete_file(path)

    def replace_pieces(self, piece: Piece, files: dict[str, bytes]) -> None:
        """Replace a piece of several tables as one. The last table's marks them as complete."""
        self._replacing.replace(piece.file_name, files)

    def _open_new(self, *names: str) -> pa.NativeFile | None:
        is_piece = names[0] in SCHEMAS and names[-1] != _EMPTY_PIECE
        return self._replacing.open_new(names[0], names[-1]) if is_piece else None

    def write_json(self, value: dict[str, Any], *names: str) -> None:
        """Write a JSON object, with the format version added."""
        self.write_bytes(as_json(value), *names)

    def read_json(self, *names: str) -> dict[str, Any]:
        """The JSON object in this file."""
        with self._open(*names) as file:
            return json.loads(file.read())

    @contextmanager
    def _open(self, *names: str) -> Iterator[pa.NativeFile]:
        with (
            self._reading(*names),
            self._open_new(*names) or locations.open_file(self.path(*names)) as file,
        ):
            yield file

    def has_file(self, *names: str) -> bool:
        """Whether the file is there, whole or not."""
        with self._reading(*names):
            return locations.is_file(self.path(*names)) or self._open_new(*names) is not None

    def is_whole(self, *names: str) -> bool:
        """Whether a Parquet, `.npz` or JSON file is there and sound. All of it is read."""
        if not self.has_file(*names):
            return False
        try:
            if names[-1].endswith(".parquet"):
                self.read_parquet(*names)
            elif names[-1].endswith(".npz"):
                with self._open(*names) as file:
                    check_record(file, self.shown(*names))
            else:
                self.read_json(*names)
        except DamagedFile:
            return False
        return True

    def read_piece(
        self, table: str, piece: Piece, columns: list[str] | None = None, coded: Sequence[str] = ()
    ) -> pa.Table:
        """These columns, or all, of one direction's piece. A missing piece has no rows."""
        if not self.has_file(table, piece.file_name):
            return SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)
        return self.read_parquet(table, piece.file_name, columns=columns, coded=coded)

    @contextmanager
    def open_parquet(self, *names: str, coded: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
        """A Parquet file just as it is stored, open for the length of the block."""
        with self._open(*names) as file:
            content = file.read_buffer()  # first, so that a failure to read is not taken for damage
            try:
                if coded:  # an old file may lack one
                    coded = [name for name in pq.read_schema(content).names if name in coded]
                parquet = pq.ParquetFile(
                    content, page_checksum_verification=True, read_dictionary=coded or None
                )
                check_version(format_of(parquet.schema_arrow), self.shown(*names))
                yield parquet
            except (OSError, KeyError, pa.ArrowException) as error:
                raise DamagedFile.of(self.shown(*names), error) from None

    def read_parquet(
        self, *names: str, columns: list[str] | None = None, coded: Sequence[str] = ()
    ) -> pa.Table:
        """These columns, or all, of a Parquet file, in today's format.

        The `coded` ones may come as Arrow dictionaries, which is quicker where few rows are kept.
        """
        with self.open_parquet(*names, coded=coded) as file:
            if upgrade.is_old(names[0], file.schema_arrow):
                table = upgrade.read(names[0], file, columns)
            else:
                table = file.read(columns, use_threads=False)
            # The checksums cover the values, and not the counts and names around them.
            if len(table) != file.metadata.num_rows:
                raise ValueError("it has lost rows")
            if columns is None and names[0] in TABLES:
                columns = TABLES[names[0]].names
            return table.select(columns) if columns else table

    def entries(self, folder: str) -> dict[str, FileInfo]:
        """The files of a folder by name; none if it is not there."""
        path = self.path(folder)
        return locations.list_folder(path) if locations.is_folder(path) else {}

    def changed_at(self, *names: str) -> int | None:
        """When a file was last touched. None on a server, which sets its files' times itself."""
        with suppress(OSError):  # it has just gone
            if "://" not in self.location:
                return locations.changed_at(f"{self.location}/{'/'.join(names)}")
        return None

    def being_replaced(self) -> list[str]:
        """The names of the pieces whose new files are not all in their places."""
        return self._replacing.unfinished()

    def clear_journal(self) -> None:
        """Remove the journal's pages."""
        for name in self.entries(JOURNAL):
            with suppress(OSError):
                self.delete(JOURNAL, name)

    def file_stamps(self, folder: str) -> dict[str, str]:
        """For each file of a folder, its name, size and time, which change when it is replaced."""
        moving = dict.fromkeys(self.being_replaced(), " moving")
        return {
            name: f"{name} {file.size} {file.mtime_ns}{moving.get(name, '')}"
            for name, file in self.entries(folder).items()
        }

    def read_table(self, table: str, columns: list[str] | None = None) -> pa.Table:
        """These columns, or all, of every piece of a table."""
        names = [name for name in self.entries(table) if name.endswith(".parquet")]
        empty = SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)
        with ThreadPoolExecutor(READERS) as readers:
            pieces = readers.map(partial(self.read_parquet, table, columns=columns), names)
            return pa.concat_tables([empty, *pieces])

    def has_record(self, folder: str, key: str) -> bool:
        """Whether `folder` holds a whole record under this key."""
        return self.is_whole(folder, f"{key}.npz")

    def write_record(self, folder: str, key: str, value: object) -> None:
        """Store a value with its arrays as `folder/key.npz`."""
        buffer = io.BytesIO()  # a zip file needs to seek, which an object store cannot
        write_record(buffer, value)
        self.write_bytes(buffer.getbuffer(), folder, f"{key}.npz")

    def read_record(self, folder: str, key: str, kind: Any) -> Any:
        """The stored value under this key, as the type `kind`."""
        with self._open(folder, f"{key}.npz") as file:
            return read_record(file, kind, self.shown(folder, f"{key}.npz"))

    def find_record(self, folder: str, key: str, kind: Any) -> Any:
        """Like `read_record`, but None for one that is missing or damaged."""
        with suppress(DamagedFile):
            if self.has_file(folder, f"{key}.npz"):
                return self.read_record(folder, key, kind)
        return None

    @contextmanager
    def _reading(self, *names: str) -> Iterator[None]:
        try:
            with locations.reading(self.path(*names)):
                try:
                    yield
                except ValueError as error:  # pyarrow's and json's word for a file that is not one
                    raise DamagedFile.of(self.shown(*names), error) from None
        except InputError as error:
            raise StoreError(str(error)) from None
        except DamagedFile:
            if names[0] in _FOLDERS and names[0] != "units":
                # A disk can decay without a file's times changing. The next run then checks all.
                with suppress(OSError):
                    self.delete(WHOLE_FILES)
                self.clear_journal()
            raise
