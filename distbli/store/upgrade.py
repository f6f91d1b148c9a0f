"""Opens what earlier releases stored. No other module knows of an earlier format.

Format 1 is that of the two releases that call themselves 0.1.0: commits 6abc5d3 and 4e5b564.
Each file is brought up to date as it is read, so a read-only folder opens, and old and new files
can stand side by side. A run also rewrites the old tables, for the sake of other Parquet readers.

What is added to the format needs its value for old results:

    a column             a line in `_ADDED_COLUMNS`
    a method's setting   a line in `_ADDED_SETTINGS`
    a provenance field   a line in `_provenance`
"""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from distbli.align.verdict import Verdict, judge, judge_text
from distbli.formats import locations
from distbli.store.dictionaries import is_copy
from distbli.store.schemas import TABLES, format_of
from distbli.text.text_settings import PairedLsaSettings

# By table and column: the value of every old row, or a function from the old table to the column.
_ADDED_COLUMNS: dict[str, dict[str, object | Callable[[pa.Table], pa.Array]]] = {
    "dictionaries": {"origin": "vocabulary", "is_copy": is_copy},
}
_ADDED_SETTINGS: dict[str, Any] = {
    "encoder": None,
    "evidence": [],
    "links": {"rounds": 5, "stem_letters": 4},
    "optional_seeds": False,
    "params": {},
    "search": "auto",
    "space": "mapped",
}
# 6abc5d3 did not number its steps.
_FIRST_VERSIONS = dict.fromkeys(
    ("load", "link", "start", "map", "verdict", "encode", "candidates", "rank", "score"), 1
)


def is_old(name: str, schema: pa.Schema) -> bool:
    """Whether a file of the table `name` that has this schema differs from today's."""
    return format_of(schema) == 1 and (name == "results" or name in _ADDED_COLUMNS)


def read(name: str, file: pq.ParquetFile, columns: list[str] | None) -> pa.Table:
    """At least these columns, or all, of an old file of the table `name`, with today's values."""
    added = _ADDED_COLUMNS.get(name, {})
    if name == "results" or columns is None or any(callable(added.get(c)) for c in columns):
        return table(name, file.read(use_threads=False))
    stored = file.read([column for column in columns if column not in added], use_threads=False)
    for column in added.keys() & columns:
        stored = stored.append_column(column, pa.repeat(added[column], len(stored)))
    return stored


def table(name: str, stored: pa.Table) -> pa.Table:
    """One file of the table `name`, with all its columns, as today's release would write it."""
    if not is_old(name, stored.schema):
        return stored
    for column, value in _ADDED_COLUMNS.get(name, {}).items():
        added = value(stored) if callable(value) else pa.repeat(value, len(stored))
        stored = stored.append_column(column, added)
    if name == "results":
        return pa.Table.from_pylist([_result(row) for row in stored.to_pylist()], TABLES[name])
    return stored.select(TABLES[name].names).cast(TABLES[name])


def _result(row: dict[str, Any]) -> dict[str, Any]:
    """A row of `results/` of format 1."""
    config = json.loads(row["config"])
    config["method"] = _method(config["method"])
    row = row | {"config": json.dumps(config)}
    if row["provenance"] is None:  # it ended in an error
        return row
    made = json.loads(row["provenance"])
    verdict = _verdict(row, config["method"], made)
    return row | {
        "reason": verdict.reason,
        "failed_check": verdict.failed_check,
        "way": _way(row, config["method"], made),
        "provenance": json.dumps(_provenance(made, verdict)),
    }


def _verdict(row: dict[str, Any], method: dict[str, Any], made: dict[str, Any]) -> Verdict:
    """Format 1 stored the status and its evidence, and no reason. The status stands."""
    if method["space"] == "mapped":
        verdict = judge(
            signal=row["signal"],
            agreement=row["agreement"],
            route_agreement=made.get("route_agreement"),
            contradiction=made.get("contradiction"),
        )
    else:
        verdict = judge_text(row["signal"])
    if verdict.status == row["status"]:
        return verdict
    reason = f"its signal of {row['signal']:.2f} was judged so by the release that stored it"
    return Verdict(reason, failed_check=None if row["status"] == "aligned" else "signal")


def _way(row: dict[str, Any], method: dict[str, Any], made: dict[str, Any]) -> str:
    """The way as far as the row shows it: a pair that did not start from the hub is `direct`."""
    if method["space"] != "mapped":
        return "text" if method["space"] == "links" else "lsa"
    words = min(row["n_src_words"], row["n_tgt_words"])
    # 6abc5d3 had no shortcuts, and 4e5b564 took them from these sizes on.
    has_shortcuts = made.get("versions", {}).get("map", 1) > 1 and method["search"] == "auto"
    has_usual_stages = method["refine"] == "grow" and method["map"] in ("reweighted", "procrustes")
    is_quick = has_shortcuts and has_usual_stages and not method["letters"] and words >= 10_000
    parts = ["direct"]
    if row["start"] == "hub":
        parts = ["joined" if is_quick and "seeds" not in made["inputs"] else "hub"]
    if is_quick:
        parts.append("quick")
    if has_shortcuts and words > 30_000:
        parts.append("index")
    return "+".join(parts)


def _method(settings: dict[str, Any]) -> dict[str, Any]:
    settings = _ADDED_SETTINGS | settings
    settings["optional_text"] = settings["optional_seeds"]
    if settings["start"] == ["lsa"]:
        return settings | {"start": [], "space": "lsa"}
    return settings


def _provenance(made: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    now_in_the_verdict = "route_agreement", "contradiction"
    return {name: made[name] for name in made if name not in now_in_the_verdict} | {
        "versions": _FIRST_VERSIONS | made.get("versions", {}),
        "ranker": made.get("ranker", {}),
        # Its `parallel` has an LSA space for a map, which answers what the dictionary does not.
        "links": None,
        "texts": [],
        "seeds": None,
        "trust": {"map": verdict.trust},
    }


def record(value: Any, version: int) -> Any:
    """The JSON of an `.npz` record of this format version. Format 1 called hubness `hubs`."""
    if version > 1 or not isinstance(value, dict):
        return value
    return {
        "hubness" if key == "hubs" else key: record(item, version) for key, item in value.items()
    }


def point_record(stored: dict[str, Any]) -> dict[str, Any]:
    """A file of `provenance/`. Format 1 names its gold and seeds only as the user typed them."""
    if "input_files" in stored:
        return stored
    files = [language["file"] for language in stored["languages"].values()]
    for key in ("gold", "seeds", "frequencies"):
        given = stored["config"]["data"][key] or {}
        files += given.values() if isinstance(given, dict) else [given]
    return stored | {"input_files": sorted(set(map(locations.absolute, files)))}


def hashed_method(settings: dict[str, Any]) -> dict[str, Any]:
    """A method's settings as its config id spells them, so that a run finds its old results."""
    # `mixed` had `optional_seeds` alone, so `optional_text` counts only where the two differ.
    settings = settings | {"optional_text": settings["optional_text"] != settings["optional_seeds"]}
    if settings["space"] == "lsa":
        return settings | {"space": "mapped", "start": ("lsa",)}
    has_usual_lsa = settings["lsa"]["dimensions"] == PairedLsaSettings.dimensions
    if settings["space"] == "links" and has_usual_lsa:  # it had an LSA with a default of its own
        return settings | {"lsa": settings["lsa"] | {"dimensions": 300}}
    return settings
