"""Reading a run back: its results, the choice among them, and their stored alignments."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol, Self, TypeVar

import msgspec
import pyarrow as pa

from distbli.core.errors import ConfigError, StoreError
from distbli.formats.locations import Location
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.store.schemas import SCHEMAS, Piece, Provenance, encode_table

Row = dict[str, Any]
_INDEX = ".results-index"
_READERS = 8  # an object store answers slowly, but many at once


class _Reversible(Protocol):
    def reversed(self) -> Self: ...


Map = TypeVar("Map", bound=_Reversible)
Side = TypeVar("Side")


def open_folder(out: Location) -> RunFolder:
    folder = RunFolder(out)
    if not folder.exists():
        raise StoreError(f"{folder.name} is not a run: it should be the out of `distbli run`")
    return folder


def read_results(folder: RunFolder) -> list[Row]:
    return sorted(_results_by_stamp(folder).values(), key=Piece.of)


def index_results(folder: RunFolder, just_written: Iterable[Row] = ()) -> None:
    """Copy all results into one file, as opening thousands takes too long for every command."""
    rows = _results_by_stamp(folder, just_written)
    table = pa.Table.from_pylist(list(rows.values()), SCHEMAS["results"])
    stamps = pa.array(list(rows), pa.string())
    folder.write_bytes(encode_table(table.append_column("stamp", stamps)), _INDEX)


def _results_by_stamp(folder: RunFolder, just_written: Iterable[Row] = ()) -> dict[str, Row]:
    """The pieces decide. The index only spares opening those that are as they were."""
    files = folder.file_stamps("results")
    stamps = {stamp: name for name, stamp in files.items() if name.endswith(".parquet")}
    indexed = {}
    with suppress(StoreError):
        indexed = {row.pop("stamp"): row for row in folder.read_parquet(_INDEX).to_pylist()}
    indexed |= {files.get(Piece.of(row).file_name): row for row in just_written}
    unknown = [stamp for stamp in stamps if stamp not in indexed]

    def read(stamp: str) -> list[Row]:
        return folder.read_parquet("results", stamps[stamp]).to_pylist()

    with ThreadPoolExecutor(_READERS) as readers:
        for stamp, rows in zip(unknown, readers.map(read, unknown), strict=True):
            if rows:  # a withdrawn result is a piece without rows
                indexed[stamp] = rows[0]
    blank = dict.fromkeys(SCHEMAS["results"].names)  # for columns that an older release lacked
    return {stamp: blank | indexed[stamp] for stamp in stamps if stamp in indexed}


def flat_settings(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested config as `method.greedy.k`-style keys."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= flat_settings(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def setting_text(value: object) -> str:
    """As it is written on the command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def config_labels(rows: Iterable[Row]) -> dict[str, str]:
    """For each config id: its method, and what sets it apart from the method's other configs."""
    texts = {row["config_id"]: row["config"] for row in rows}
    configs = {key: flat_settings(json.loads(text)) for key, text in texts.items()}
    labels = {}
    for config_id, own in configs.items():
        kin = [c for c in configs.values() if c["method.name"] == own["method.name"]]
        apart = [
            f"{key.removeprefix('method.')}={setting_text(value)}"
            for key, value in own.items()
            if any(
                other.get(key) != value
                for other in (kin if key.startswith("method.") else configs.values())
            )
        ]
        labels[config_id] = " ".join([own["method.name"], *apart])
    return labels


def select_point(rows: list[Row], config: str | None = None, seed: int | None = None) -> list[Row]:
    """The rows of one config and seed. `config` is an id or its start, a method or a label."""
    if not rows:
        raise StoreError("the run has no results yet")
    labels = config_labels(rows)
    chosen = [
        row
        for row in rows
        if seed in (None, row["seed"])
        and (
            config in (None, row["method"], labels[row["config_id"]])
            or row["config_id"].startswith(config or "")
        )
    ]
    if len({(row["config_id"], row["seed"]) for row in chosen}) == 1:
        return chosen
    points = sorted({(row["config_id"], row["seed"]) for row in chosen or rows})
    choices = "; ".join(f"--config {key} --seed {seed} ({labels[key]})" for key, seed in points)
    problem = "has several configs or seeds" if chosen else "has no such config and seed"
    raise ConfigError(f"the run {problem}; choose one of: {choices}")


def config_of(row: Row) -> dict[str, Any]:
    return json.loads(row["config"])


def has_dictionary(row: Row) -> bool:
    """Whether its config asked for one, and not for scores alone."""
    return config_of(row)["dictionary"]["max_words"] != 0


def provenance_of(row: Row) -> Provenance:
    if row["provenance"] is None:
        raise StoreError(f"{Piece.of(row).pair} ended in an error: {row['error']}")
    return msgspec.json.decode(row["provenance"], type=Provenance)


def read_map(folder: RunFolder, made: Provenance, kind: type[Map]) -> Map:
    """A result's file under maps/ as a `kind`, seen from its own direction."""
    found = folder.read_record("maps", made.map, Computed[kind]).value  # type: ignore[valid-type]
    return found.reversed() if made.reversed else found


def read_languages(folder: RunFolder, made: Provenance, kind: type[Side]) -> tuple[Side, Side]:
    """A result's source and target under vectors/, each as a `kind`."""
    source, target = (folder.read_record("vectors", key, kind) for key in made.vectors)
    return source, target
