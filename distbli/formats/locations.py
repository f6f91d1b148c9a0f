"""Locations: local paths, or any URI that `pyarrow.fs` opens."""

import hashlib
import os
import posixpath
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

import pyarrow as pa
from pyarrow import fs as arrow_fs

from distbli.core.errors import InputError, StoreError

Location = str | os.PathLike[str]
KnownStamps = dict[str, dict[str, str]]  # {location: {its change mark: its stamp at that time}}

WORD_LIST_SUFFIXES = (".words", ".words.txt", ".vocab", ".vocab.txt", ".txt")
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_SECRET_OPTION = re.compile(r"key|secret|token|password|credential|^sig$", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"/dev/(stdout$|stderr$|fd/)|/proc/\w+/fd/")
_COMPRESSION = {".gz": "gzip", ".bz2": "bz2"}
_HEAD_BYTES = 1 << 20
_HASHED_BYTES = 1 << 28  # of a local input: a fifth of a second
_AZURE = ("abfs://", "abfss://")
_KNOWN_STAMPS: KnownStamps = {}  # of this process
_OBJECT_STORES = ("s3://", "gs://", "gcs://", *_AZURE)
_ONE_REQUEST = "allow_delayed_open"  # without it, even a small file is an upload in parts


def resolve(loc: Location) -> tuple[arrow_fs.FileSystem, str]:
    """The file system that holds `loc`, and its path there."""
    loc = absolute(loc)
    if not _URI.match(loc):
        return arrow_fs.LocalFileSystem(), Path(loc).as_posix()
    address, mark, query = loc.partition("?")
    scheme, _, rest = address.partition("://")
    authority, _, path = rest.partition("/")
    try:
        filesystem, root = _connect(f"{scheme}://{authority}/{mark}{query}")
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{public(loc)}: cannot open this URI: {_reason(error, loc)}") from None
    path = unquote(path).rstrip("/")
    return filesystem, posixpath.join(root, path) if path else root


@lru_cache(maxsize=16)
def _connect(root: str) -> tuple[arrow_fs.FileSystem, str]:
    # Cached, because a new S3 client looks up its bucket's region.
    if root.startswith("s3://") and _ONE_REQUEST not in root:
        root += f"{'&' if '?' in root else '?'}{_ONE_REQUEST}=true"
    return arrow_fs.FileSystem.from_uri(root)


def join(loc: Location, *names: str) -> str:
    """The location of `names` inside the folder `loc`. A URI keeps its query."""
    loc = os.fspath(loc)
    if not _URI.match(loc):
        return str(Path(loc, *names))
    address, mark, query = loc.partition("?")
    return posixpath.join(address, *(quote(name) for name in names)) + mark + query


def parent(loc: Location) -> str:
    """The folder that holds `loc`."""
    loc = absolute(loc)
    if not _URI.match(loc):
        return str(Path(loc).parent)
    address, mark, query = loc.partition("?")
    scheme, _, rest = address.partition("://")
    return f"{scheme}://{posixpath.dirname(rest.rstrip('/')) or rest}{mark}{query}"


def base_name(loc: Location) -> str:
    """The name of the file or folder at `loc`, without its folder or a URI's query."""
    return posixpath.basename(resolve(loc)[1])


def absolute(loc: Location) -> str:
    """A form of `loc` that does not depend on the working directory or the user's home."""
    loc = os.fspath(loc)
    return loc if _URI.match(loc) else os.path.abspath(os.path.expanduser(loc))  # noqa: PTH100, PTH111


def public(loc: Location) -> str:
    """`loc` without credentials, for messages and provenance."""
    loc = os.fspath(loc)
    if not _URI.match(loc):
        return loc
    address, _, query = loc.partition("?")
    # A secret key may hold a slash. Azure's `container@account` has no colon and is no secret.
    address = re.sub(r"://[^/:@]*:(?!\d+/)[^@]*@", "://", address, count=1)
    options = [(key, value) for key, value in parse_qsl(query) if not _SECRET_OPTION.search(key)]
    return f"{address}?{urlencode(options, safe=':/')}" if options else address


def _reason(error: Exception, loc: Location) -> str:
    text = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
    # A library may quote megabytes, which the search for secrets would take quadratic time over.
    text = " ".join(text.replace(os.fspath(loc), public(loc)).split())[:2000]
    return re.sub(r"\b\w+://[^\s']+", lambda uri: public(uri[0]), text)[:300]


@contextmanager
def reading(loc: Location, *also: type[Exception]) -> Iterator[None]:
    """Turn the failures of a file system or of a format's library into one line about `loc`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{public(loc)}: no such file or folder") from None
    except (OSError, pa.ArrowException, *also) as error:
        raise InputError(f"{public(loc)}: cannot be read: {_reason(error, loc)}") from None


def _info(loc: Location) -> arrow_fs.FileInfo:
    filesystem, path = resolve(loc)
    with reading(loc):
        return filesystem.get_file_info(path)


def is_folder(loc: Location) -> bool:
    """Whether `loc` exists and is a folder, or a link to one."""
    return _info(loc).type == arrow_fs.FileType.Directory


def is_file(loc: Location) -> bool:
    """Whether `loc` exists and is a regular file, or a link to one."""
    return _info(loc).type == arrow_fs.FileType.File


def is_same(first: Location, second: Location) -> bool:
    """Whether two locations are one file, under whatever names or links."""
    return os.path.realpath(resolve(first)[1]) == os.path.realpath(resolve(second)[1])


def list_folder(loc: Location, *, recursive: bool = False) -> dict[str, arrow_fs.FileInfo]:
    """A folder's entries by relative path, sorted, without the hidden ones."""
    if is_file(loc):
        raise InputError(f"{public(loc)}: is a file where a folder was expected")
    filesystem, path = resolve(loc)
    with reading(loc):
        entries = filesystem.get_file_info(arrow_fs.FileSelector(path, recursive=recursive))
    named = {entry.path.removeprefix(path).strip("/"): entry for entry in entries}
    return {name: named[name] for name in sorted(named) if "/." not in f"/{name}"}


def open_file(loc: Location) -> pa.NativeFile:
    """Open `loc` for reading and seeking, without unpacking it."""
    filesystem, path = resolve(loc)
    with reading(loc):
        return filesystem.open_input_file(path)


def size(loc: Location) -> int:
    """The number of bytes in the file at `loc`."""
    return _info(loc).size


def word_list_beside(loc: Location) -> str | None:
    """The location of the word list that belongs to the `.npy` file `loc`, or None."""
    stem = re.sub(r"(\.vectors)?\.npy(\.\w+)?$", "", base_name(loc), flags=re.IGNORECASE)
    candidates = (join(parent(loc), stem + suffix) for suffix in WORD_LIST_SUFFIXES)
    return next(filter(is_file, candidates), None)


def stamp(loc: Location, known: KnownStamps = _KNOWN_STAMPS) -> str:
    """A fingerprint of a file or folder that changes whenever its content does.

    Up to 256 MiB (1 MiB on a server) it is a hash of the content, so a copy has the same. Beyond
    that it is the `change_mark`. `known` spares reading again what has not been touched since.
    """
    filesystem, parts = resolve(loc)[0], _parts(loc)
    size = sum(part.size for part in parts.values())
    mark = change_mark(loc) if size > _HEAD_BYTES else ""  # a small file is simply read again
    if size > (_HASHED_BYTES if filesystem.type_name == "local" else _HEAD_BYTES):
        return _hashed(mark, glance(loc))
    if mark in known.get(public(loc), {}):
        return known[public(loc)][mark]
    contents = {}
    for name, part in parts.items():
        with reading(loc), filesystem.open_input_file(part.path) as file:
            digest = hashlib.sha256()
            while block := file.read(_HEAD_BYTES):
                digest.update(block)
        contents[name] = digest.hexdigest()
    if size > _HEAD_BYTES:
        known[public(loc)] = {mark: _hashed(contents)}
    return _hashed(contents)


def change_mark(loc: Location) -> str:
    """A fingerprint that changes when a file or folder is written or copied. Nothing is read."""
    is_local, marks = resolve(loc)[0].type_name == "local", {}
    with reading(loc):
        for name, part in _parts(loc).items():
            marks[name] = part.size, part.mtime_ns, changed_at(part.path) if is_local else None
    return _hashed(marks)


def glance(loc: Location) -> str:
    """Enough of a file to know it in another place: its size and first MiB.

    Of a folder, the names and sizes of its files.
    """
    sizes = {name: part.size for name, part in _parts(loc).items()}
    if is_folder(loc):
        return _hashed(sizes)
    with reading(loc), open_file(loc) as file:
        return _hashed(sizes, hashlib.sha256(file.read(_HEAD_BYTES)).hexdigest())


def changed_at(path: str) -> int:
    """When a local file was last written or replaced. No program can set this time back."""
    return Path(path).stat().st_ctime_ns


def _parts(loc: Location) -> dict[str, arrow_fs.FileInfo]:
    """The files of an input: those of a folder, or the one file with a `.npy` file's word list."""
    if is_folder(loc):
        entries = list_folder(loc, recursive=True).items()
        return {name: file for name, file in entries if file.is_file and "__pycache__" not in name}
    if not is_file(loc):
        raise InputError(f"{public(loc)}: no such file or folder")
    if ".npy" in base_name(loc).lower() and (words := word_list_beside(loc)):
        return {"file": _info(loc), "words": _info(words)}
    return {"file": _info(loc)}


def _hashed(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


def is_object_store(loc: Location) -> bool:
    """Whether `loc` is where a file appears whole or not at all, and a move would be a copy."""
    return os.fspath(loc).startswith(_OBJECT_STORES)


def put(loc: Location, data: Any) -> None:
    """Write the bytes or buffer `data` to an object store. A failure leaves what was there."""
    filesystem, path = resolve(loc)
    if not os.fspath(loc).startswith(_AZURE):
        _upload(filesystem, path, data)
        return
    # Arrow empties an Azure blob when it opens it, so the upload goes to a hidden one.
    partial = _hidden_beside(path)
    try:
        _upload(filesystem, partial, data)
        try:
            filesystem.move(partial, path)
        except NotImplementedError:  # only an account with a hierarchical namespace can move
            filesystem.copy_file(partial, path)
    finally:
        with suppress(OSError):
            filesystem.delete_file(partial)


def _upload(filesystem: arrow_fs.FileSystem, path: str, data: Any) -> None:
    with filesystem.open_output_stream(path, compression=None) as stream:
        stream.write(data)


def _hidden_beside(path: str, suffix: str = "") -> str:
    """A new path that readers skip for its leading dot. A `suffix` may select a compression."""
    return posixpath.join(posixpath.dirname(path), f".{uuid.uuid4().hex}{suffix}")


def is_stream(loc: Location) -> bool:
    """Whether `loc` is a device, a pipe or an open descriptor, which must never be replaced."""
    return bool(_DESCRIPTOR.match(absolute(loc))) or _info(loc).type == arrow_fs.FileType.Unknown


@contextmanager
def atomic_output(loc: Location) -> Iterator[Any]:
    """A binary stream that replaces `loc` only once the block ends without an error.

    A file keeps its permissions, a link is followed, and a device or a pipe is written into. A
    read-only file is refused. A name ending in `.gz` or `.bz2` is compressed.
    """
    filesystem, path = resolve(loc)
    suffix = posixpath.splitext(path)[1]
    try:
        if filesystem.type_name == "local" and is_stream(loc):
            device = Path(path).open("ab")  # noqa: SIM115 (Arrow closes it)
            output = pa.output_stream(device, _COMPRESSION.get(suffix))
        elif is_object_store(loc):
            output = _uploaded_when_whole(loc, suffix)
        else:
            output = _moved_when_whole(loc, suffix)
        with output as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StoreError(f"{public(loc)}: cannot be written: {_reason(error, loc)}") from None


@contextmanager
def _uploaded_when_whole(loc: Location, suffix: str) -> Iterator[Any]:
    """Closing an object store's own stream would store the part before an error."""
    with tempfile.TemporaryDirectory() as folder:
        whole = f"{folder}/whole{suffix}"
        with pa.output_stream(whole, buffer_size=1 << 16) as stream:
            yield stream
        with pa.memory_map(whole) as file:
            put(loc, file.read_buffer())


@contextmanager
def _moved_when_whole(loc: Location, suffix: str) -> Iterator[Any]:
    filesystem, path = resolve(loc)
    is_local = filesystem.type_name == "local"
    target = Path(os.path.realpath(path)).as_posix() if is_local else path
    partial, replaces = _hidden_beside(target, suffix), is_local and is_file(loc)
    if not is_folder(parent(loc)):
        filesystem.create_dir(posixpath.dirname(path))
    try:
        if replaces:
            if not (Path(target).stat().st_mode & 0o222 and os.access(target, os.W_OK)):
                raise PermissionError("it is read-only")
            Path(partial).touch(0o200)  # nobody may read it until it has the target's permissions
        with filesystem.open_output_stream(partial, buffer_size=1 << 16) as stream:
            yield stream
        if replaces:
            _copy_permissions(Path(target), Path(partial))
        filesystem.move(partial, target)
    except BaseException:
        with suppress(OSError):
            filesystem.delete_file(partial)
        raise


def write_bytes(loc: Location, data: bytes) -> None:
    """Replace `loc` with `data`, as `atomic_output` does."""
    with atomic_output(loc) as stream:
        stream.write(data)


def _copy_permissions(old: Path, new: Path) -> None:
    for owner in (-1, old.stat().st_uid):  # anyone may keep a group of theirs, only root the owner
        with suppress(OSError, AttributeError):  # Windows has no chown
            os.chown(new, owner, old.stat().st_gid)
    if new.stat().st_gid == old.stat().st_gid:
        shutil.copystat(old, new)  # with any access control list, and with the old time
        new.touch()
    else:
        new.chmod(old.stat().st_mode & 0o707)  # another group must not gain the old one's rights
