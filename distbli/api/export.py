"""A run's dictionaries, lexicon and aligned vectors in the formats of other tools.

One direction is held in memory at a time.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.api.directions import Filter, StoredPair
from distbli.api.edited_pairs import edited_dictionary
from distbli.api.editing import Editor
from distbli.api.tables import listed
from distbli.core.arrays import Floats
from distbli.core.errors import ConfigError
from distbli.formats import locations
from distbli.formats.locations import Location
from distbli.formats.tables import workbooks, writers
from distbli.store.dictionaries import COLUMNS
from distbli.store.folder import RunFolder
from distbli.store.results import provenance_of

WRITERS: dict[str, Callable[[Location | None, writers.Batches, Sequence[str]], int]] = {
    "tsv": writers.write_tsv,
    "csv": writers.write_csv,
    "jsonl": writers.write_jsonl,
    "muse": writers.write_muse,
    "xlsx": workbooks.write_xlsx,
}
_EXTENSIONS = {"tsv": ".tsv", "csv": ".csv", "jsonl": ".jsonl", "muse": ".txt"}
_EXTENSIONS |= {"xlsx": ".xlsx", "tbx": ".tbx", "solr": ".txt"}
_FORMATS = {end: name for name, end in _EXTENSIONS.items() if name != "solr"} | {".ndjson": "jsonl"}
_PACKING = re.compile(r"\.(gz|bz2)$")


@dataclass
class Exported:
    """What an export wrote, and what the user should know of it."""

    files: dict[str, int] = field(default_factory=dict)  # the rows of each; "-" is standard output
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: str | None, rows: int) -> "Exported":
        """One file of so many rows."""
        return cls({_shown(file): rows})


@dataclass(frozen=True)
class Destination:
    """Where an export goes, and in which format."""

    location: str | None  # None is standard output
    is_folder: bool
    format: str

    @classmethod
    def of(cls, to: Location | None, format: str | None, run: RunFolder) -> "Destination":
        """A name with an extension is a file, whose format it can tell. Any other is a folder."""
        if format not in (None, *_EXTENSIONS):
            raise ConfigError(f"the format must be one of {', '.join(_EXTENSIONS)}, not {format!r}")
        if to is None or to == "-":
            return cls(None, False, format or "tsv")
        extension = posixpath.splitext(_PACKING.sub("", locations.base_name(to)))[1].lower()
        if locations.is_stream(to):
            return cls(locations.absolute(to), False, format or _FORMATS.get(extension, "tsv"))
        is_folder = str(to).partition("?")[0].endswith("/") or locations.is_folder(to)
        if is_folder or not (extension or locations.is_file(to)):
            return cls(run.outside(to), True, format or "tsv")
        if format is None and extension not in _FORMATS:
            raise ConfigError(
                f"{locations.public(to)}: cannot tell the format from this name; end it in "
                f"{', '.join(_FORMATS)} (or / for a folder), or name the format"
            )
        format = format or _FORMATS[extension]
        is_misnamed = _FORMATS.get(extension, format) != format
        if format == "xlsx" and (is_misnamed or _PACKING.search(locations.base_name(to))):
            raise ConfigError(
                f"{locations.public(to)}: neither Excel nor distbli would open a workbook of this "
                "name; end it in .xlsx, which is compressed already"
            )
        return cls(run.outside(to), False, format)

    def file(self, stem: str) -> str | None:
        """The file to write: the one that was named, or in a folder one called `stem`."""
        if self.location is None or not self.is_folder:
            return self.location
        return locations.join(self.location, _file_name(stem) + _EXTENSIONS[self.format])

    @property
    def is_printed(self) -> bool:
        """Whether its format is for people or their tools, who want words as they are printed."""
        return self.format in ("xlsx", "tbx", "solr")

    def refuse_replacing(self, inputs: Iterable[Location], *stems: str) -> None:
        """Refuse to write the files of these `stems` over one that they are made from."""
        for file, one in product(set(map(self.file, stems)), inputs):
            if file and locations.is_same(file, one):
                raise ConfigError(
                    f"{locations.public(one)} is also an input: write to another name"
                )


def vectors_folder(to: Location | None, run: RunFolder) -> str:
    """The absolute location of `to`, which must be a folder outside the run's own."""
    if to is None or to == "-" or locations.is_file(to) or str(to).endswith(".vec"):
        raise ConfigError("vectors are a file for each language: name a folder to export them to")
    return run.outside(to)


def _file_name(name: str) -> str:
    return re.sub(r"[/\\]", "_", name)


def _shown(file: str | None) -> str:
    return "-" if file is None else locations.public(file)


def export_dictionaries(
    pairs: Sequence[StoredPair], to: Destination, wanted: Filter, editor: Editor
) -> Exported:
    """Write a file for each direction into a folder, or else one table of them all."""
    is_muse = to.format == "muse"
    if is_muse and len(pairs) > 1 and not to.is_folder:
        raise ConfigError(
            f"MUSE text holds one direction, and {len(pairs)} are chosen: name one pair, or export "
            "to a folder"
        )
    if is_muse and wanted.top_k is None:
        wanted = replace(wanted, top_k=1)  # it has no column to tell a tenth choice from a first
    columns = ("source", "target") if is_muse else ("src", "tgt", *COLUMNS)
    done, offered = Exported(), 0

    def batches(some: Sequence[StoredPair]) -> Iterator[pa.RecordBatch]:
        nonlocal offered
        for pair in some:
            table = edited_dictionary(editor, pair, wanted)
            offered += len(table)
            for name, language in (("src", pair.facts.src), ("tgt", pair.facts.tgt)):
                table = table.append_column(name, pa.repeat(language, len(table)))
            yield from table.to_batches()

    for some in [[pair] for pair in pairs] if to.is_folder else [pairs]:
        file = to.file(some[0].facts.name)
        done.files[_shown(file)] = WRITERS[to.format](file, batches(some), columns)
    if lost := offered - sum(done.files.values()):
        done.warnings.append(f"left out {lost:,} rows with a space in a word; tsv keeps them")
    if not offered:
        done.warnings.append("no translation passes the filters")
    return done


def export_vectors(pairs: Sequence[StoredPair], folder: str) -> Exported:
    """Write `<src>-<tgt>/<language>.vec` for each pair, since each has a space of its own."""
    done, spaces = Exported(), {}
    for pair in pairs:
        facts = pair.facts
        space = (provenance_of(pair.row).map, frozenset((facts.src, facts.tgt)))
        if space in spaces:
            continue
        spaces[space] = facts.name
        sides = zip((facts.src, facts.tgt), pair.shared_space(), strict=True)
        for language, (words, vectors) in sides:
            file = locations.join(folder, _file_name(facts.name), f"{_file_name(language)}.vec")
            _write_vectors(file, words, vectors, done)
    if len(spaces) < len(pairs):
        done.warnings.append("a pair's two directions share their vectors, which are written once")
    return done


def export_shared_vectors(pairs: Sequence[StoredPair], folder: str) -> Exported:
    """Write `<language>.vec` for each language of the pairs, all in one space."""
    from distbli.api.shared_vectors import in_one_space  # which loads scipy and numba

    done, names = Exported(), set()
    for language, words, vectors in in_one_space(pairs):
        names.add(name := f"{_file_name(language)}.vec")
        _write_vectors(locations.join(folder, name), words, vectors, done)
    if others := sorted(
        n for n in locations.list_folder(folder).keys() - names if n[-4:] == ".vec"
    ):
        done.warnings.append(f"the folder also holds {listed(others)}, not in this space")
    return done


def _write_vectors(file: str, words: list[str], vectors: Floats, done: Exported) -> None:
    if changed := writers.write_vectors(file, words, vectors):
        done.warnings.append(f"{_shown(file)}: in {changed:,} words, spaces became underscores")
    done.files[_shown(file)] = len(words)


def export_lexicon(lexicon: pa.Table, to: Destination) -> Exported:
    """Write the wide lexicon as one table."""
    if to.format == "muse":
        raise ConfigError(
            "MUSE text holds two words a line: export the lexicon as tsv, csv or jsonl"
        )
    file = to.file("lexicon")
    rows = WRITERS[to.format](file, lexicon.to_batches(), lexicon.column_names)
    return Exported({_shown(file): rows}, [] if rows else ["the lexicon has no such concepts"])


def wide_lexicon(long: pa.Table, languages: Sequence[str], min_support: float) -> pa.Table:
    """A row for each concept that keeps two words or more, and a column for each language."""
    long = long.filter(pc.is_in(long["language"], pa.array(languages, pa.string())))
    support = long["support"]
    long = long.filter(pc.greater_equal(support, pa.scalar(min_support, support.type)))
    concepts, at, sizes = np.unique(
        long["concept"].to_numpy(), return_inverse=True, return_counts=True
    )
    means = np.bincount(at, long["support"].to_numpy()) / sizes
    kept = pa.array(concepts[sizes > 1])
    columns = [kept, pa.array(means[sizes > 1], pa.float32())]
    for language in languages:
        own = long.filter(pc.equal(long["language"], language))
        columns.append(own["word"].take(pc.index_in(kept, own["concept"].combine_chunks())))
    return pa.table(columns, ["concept", "support", *languages])
