"""Reading a run back: its results, the choice among them, and their stored alignments."""

import json
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import pyarrow as pa

from distbli.align.projection import Alignment
from distbli.align.verdict import Verdict
from distbli.core.errors import ConfigError, StoreError
from distbli.formats.locations import Location
from distbli.store import upgrade
from distbli.store.folder import READERS, RunFolder
from distbli.store.journal import read_journal
from distbli.store.records import Computed, DamagedFile
from distbli.store.schemas import SCHEMAS, Piece, Provenance, WordList, encode_table

Row = dict[str, Any]
_INDEX = ".results-index"


def open_folder(out: Location) -> RunFolder:
    """The run at `out`. Any other folder is an error."""
    folder = RunFolder(out)
    if not folder.exists():
        raise StoreError(f"{folder.name} is not a run: it should be the out of `distbli run`")
    return folder


def read_results(folder: RunFolder, skip_damaged: bool = False) -> list[Row]:
    """Every row of `results/`, sorted by piece. A damaged piece is an error, or is skipped."""
    return sorted(_results_by_stamp(folder, (), skip_damaged).values(), key=Piece.of)


def index_results(folder: RunFolder, just_written: Iterable[Row] = ()) -> None:
    """Copy all results into one file, as opening thousands takes too long for every command."""
    rows = _results_by_stamp(folder, just_written, skip_damaged=True)
    table = pa.Table.from_pylist(list(rows.values()), SCHEMAS["results"])
    stamps = pa.array(list(rows), pa.string())
    folder.write_bytes(encode_table(table.append_column("stamp", stamps)), _INDEX)


def _results_by_stamp(
    folder: RunFolder, just_written: Iterable[Row], skip_damaged: bool
) -> dict[str, Row]:
    """The pieces decide. The index only spares opening those that are as they were."""
    files = folder.file_stamps("results")
    stamps = {stamp: name for name, stamp in files.items() if name.endswith(".parquet")}
    indexed = _read_index(folder)
    known_rows = [*read_journal(folder).rows, *just_written]
    indexed |= {files.get(Piece.of(row).file_name, ""): row for row in known_rows}
    unknown = [stamp for stamp in stamps if stamp not in indexed]

    def read(stamp: str) -> list[Row]:
        try:
            return folder.read_parquet("results", stamps[stamp]).to_pylist()
        except DamagedFile:
            if skip_damaged:
                return []
            raise

    with ThreadPoolExecutor(READERS) as readers:
        for stamp, rows in zip(unknown, readers.map(read, unknown), strict=True):
            if rows:  # schema.parquet has none
                indexed[stamp] = rows[0]
    return {stamp: indexed[stamp] for stamp in stamps if stamp in indexed}


def _read_index(folder: RunFolder) -> dict[str, Row]:
    """The indexed rows by the stamps of their files; none where the index cannot be used."""
    with suppress(StoreError):
        index = folder.read_parquet(_INDEX)
        has_all_columns = index.column_names == [*SCHEMAS["results"].names, "stamp"]
        if has_all_columns and not upgrade.is_old("results", index.schema):
            return {row.pop("stamp"): row for row in index.to_pylist()}
    return {}


def flat_settings(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested config as `method.greedy.k`-style keys."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= flat_settings(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def setting_text(value: object) -> str:
    """A setting's value as it is written on the command line."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def differing(settings: dict[str, Any], others: Collection[dict[str, Any]]) -> list[str]:
    """The keys of these flat `settings` for which any of the `others` has another value."""
    return [
        key for key, value in settings.items() if any(other.get(key) != value for other in others)
    ]


def config_labels(rows: Iterable[Row]) -> dict[str, str]:
    """For each config id: its method, and what sets it apart from the method's other configs.

    For example {"c84e649c98": "auto retrieve=csls", "c1b2c3d4e5": "auto retrieve=cosine"}.
    """
    texts = {row["config_id"]: row["config"] for row in rows}
    configs = {key: flat_settings(json.loads(text)) for key, text in texts.items()}
    labels = {}
    for config_id, settings in configs.items():
        method = settings["method.name"]
        same_method = [other for other in configs.values() if other["method.name"] == method]
        within_method = differing(settings, same_method)
        parts = [
            f"{key.removeprefix('method.')}={setting_text(settings[key])}"
            for key in differing(settings, configs.values())
            if key in within_method or not key.startswith("method.")
        ]
        labels[config_id] = " ".join([method, *parts])
    return labels


def is_named(row: Row, label: str, selector: str) -> bool:
    """Whether `selector` is a result's config id or its start, its method or its `label`."""
    return selector in (row["method"], label) or row["config_id"].startswith(selector)


def select_point(rows: list[Row], config: str | None = None, seed: int | None = None) -> list[Row]:
    """The rows of one config and seed. `config` is an id or its start, a method or a label."""
    if not rows:
        raise StoreError("the run has no results yet")
    labels = config_labels(rows)
    chosen = [row for row in rows if seed in (None, row["seed"])]
    chosen = [row for row in chosen if is_named(row, labels[row["config_id"]], config or "")]
    if len({(row["config_id"], row["seed"]) for row in chosen}) == 1:
        return chosen
    points = sorted({(row["config_id"], row["seed"]) for row in chosen or rows})
    choices = "; ".join(f"--config {key} --seed {seed} ({labels[key]})" for key, seed in points)
    problem = "has several configs or seeds" if chosen else "has no such config and seed"
    raise ConfigError(f"the run {problem}; choose one of: {choices}")


def config_of(row: Row) -> dict[str, Any]:
    """The settings behind a result's `config_id`."""
    return json.loads(row["config"])


def has_dictionary(row: Row) -> bool:
    """Whether a result's config asked for a dictionary, and not for scores alone."""
    return config_of(row)["dictionary"]["max_words"] != 0


def provenance_of(row: Row) -> Provenance:
    """What a result was made from. One that ended in an error raises that."""
    if row["provenance"] is None:
        raise StoreError(f"{Piece.of(row).pair} ended in an error: {row['error']}")
    return msgspec.json.decode(row["provenance"], type=Provenance)


def verdict_of(row: Row) -> Verdict:
    """The stored verdict of a result that is no error."""
    measured_trust = provenance_of(row).trust["map"] if is_weak(row) else None
    return Verdict(row["reason"], row["failed_check"], measured_trust)


def is_weak(row: Row) -> bool:
    """Whether a result rests on a map that failed a check, but that held-out seeds vouch for."""
    return row["status"] == "aligned" and row["failed_check"] is not None


def read_map(folder: RunFolder, row: Row) -> Alignment:
    """A result's stored alignment, seen from its own direction."""
    made = provenance_of(row)
    assert made.map
    found = folder.read_record("maps", made.map, Computed[Alignment]).value
    return found.reversed() if made.reversed else found


@dataclass(frozen=True)
class _Words:
    words: list[str]


def read_words(folder: RunFolder, listed: WordList) -> list[str]:
    """The terms of a stored language, without reading its vectors or its text."""
    return folder.read_record(listed.folder, listed.key, _Words).words


def read_point_record(folder: RunFolder, file_name: str) -> dict[str, Any]:
    """A file of `provenance/`, which describes one config and seed; empty if it is not whole."""
    if not folder.is_whole("provenance", file_name):
        return {}
    return upgrade.point_record(folder.read_json("provenance", file_name))


def input_files(folder: RunFolder) -> set[str]:
    """The absolute location of each file or folder that any run into this folder has read."""
    records = (read_point_record(folder, name) for name in folder.file_stamps("provenance"))
    return {file for record in records for file in record.get("input_files", [])}


def is_out_of_date(row: Row) -> bool:
    """Whether it is a finished result that a later run failed to replace. `error` says why."""
    return row["status"] != "error" and row["error"] is not None
