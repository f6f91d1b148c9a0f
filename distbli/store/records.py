"""Dataclasses that hold arrays, as `.npz` files: a JSON header and the arrays, never a pickle."""

import hashlib
import zipfile
from dataclasses import dataclass
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec
import numpy as np

from distbli.core.arrays import despite_threads
from distbli.core.errors import StoreError
from distbli.store import upgrade
from distbli.store.schemas import FORMAT_VERSION, VERSION_KEY, Piece

T = TypeVar("T")
# What zipfile and numpy raise. A flipped bit can look like encryption or an unknown compression.
_BAD_ARCHIVE = (zipfile.BadZipFile, EOFError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Timing:
    """When and where one unit ran."""

    stage: str
    node: str
    start: float  # seconds since 1970
    seconds: float


@dataclass(frozen=True)
class Computed(Generic[T]):
    """The stored result of a unit of work."""

    value: T
    timing: Timing
    owner: Piece | None  # the first to ask for it, under which its time is listed


class DamagedFile(StoreError):
    """A stored file is cut short or altered."""

    @classmethod
    def of(cls, name: str, reason: object) -> "DamagedFile":
        """The error for the file `name`, with the remedy."""
        remedy = "run the command that wrote it again"
        return cls(f"{name} is damaged ({str(reason).split('. ')[0][:200]}): {remedy}")


def check_version(version: int, name: str) -> None:
    """Refuse the file `name` if its format is newer than this release's."""
    if version > FORMAT_VERSION:
        raise StoreError(f"{name} was written by a newer distbli (format {version}): upgrade it")


def write_record(stream: BinaryIO, value: object) -> None:
    """Write a dataclass or another plain value, with any arrays in it, to the stream."""
    arrays: dict[str, Any] = {}

    def set_aside(item: np.ndarray | np.generic) -> object:
        if isinstance(item, np.generic):
            return item.item()
        arrays[name := f"array{len(arrays)}"] = item
        return name

    header = {VERSION_KEY: FORMAT_VERSION, "value": msgspec.to_builtins(value, enc_hook=set_aside)}
    np.savez(stream, header=np.frombuffer(msgspec.json.encode(header), np.uint8), **arrays)


def read_record(stream: BinaryIO, kind: Any, name: str) -> Any:
    """The record as a value of the type `kind`; `name` stands in messages."""
    try:
        with np.load(stream, allow_pickle=False) as arrays:

            def array(key: str) -> np.ndarray:
                return despite_threads(lambda: arrays[key])

            header = msgspec.json.decode(array("header").tobytes())
            check_version(header[VERSION_KEY], name)
            value = upgrade.record(header["value"], header[VERSION_KEY])
            return msgspec.convert(value, kind, dec_hook=lambda _, key: array(key))
    except (*_BAD_ARCHIVE, KeyError, msgspec.MsgspecError) as error:
        raise DamagedFile.of(name, error) from None


def check_record(stream: BinaryIO, name: str) -> None:
    """Raise `DamagedFile` unless every part of the record matches its checksum."""
    try:
        with zipfile.ZipFile(stream) as archive:
            archive.getinfo("header.npy")
            bad_part = archive.testzip()
    except (*_BAD_ARCHIVE, KeyError) as error:
        raise DamagedFile.of(name, error) from None
    if bad_part:
        raise DamagedFile.of(name, f"{bad_part} does not match its checksum")


def fingerprint(*values: object) -> str:
    """A hash of plain values, dataclasses, arrays, and objects that have a `fingerprint`."""
    encoded = msgspec.json.encode(values, enc_hook=_summary, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


def _summary(item: Any) -> object:
    """What stands in a fingerprint for a value that JSON cannot hold."""
    if isinstance(item, np.ndarray):
        return item.dtype.str, item.shape, array_digest(item)
    return item.item() if isinstance(item, np.generic) else item.fingerprint


def array_digest(array: np.ndarray) -> str:
    """A hash of the array's bytes."""
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
