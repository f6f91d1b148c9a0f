"""The file of one config and seed under `lexicon/`."""

from contextlib import suppress
from typing import Any

import pyarrow as pa

from distbli.core.errors import StoreError
from distbli.store.folder import RunFolder
from distbli.store.records import DamagedFile
from distbli.store.schemas import LEXICON_SCHEMA, encode_table

_MADE_FROM = b"distbli_made_from"


def _file(config_id: str, seed: int) -> tuple[str, str]:
    return "lexicon", f"{config_id}_{seed}.parquet"


def read_lexicon(folder: RunFolder, config_id: str, seed: int) -> pa.Table:
    """One row for each word of each concept, sorted by concept, language and falling support."""
    if not folder.has_file(*_file(config_id, seed)):
        raise StoreError(
            f"{folder.name} has no lexicon yet for config {config_id} and seed {seed}: "
            "it is written when `distbli run` finishes"
        )
    return folder.read_parquet(*_file(config_id, seed))


def earlier_lexicon(folder: RunFolder, config_id: str, seed: int) -> pa.Table:
    """The stored concepts and their words, or no rows where the file is missing or damaged."""
    columns = ["concept", "language", "word"]
    with suppress(DamagedFile):
        if folder.has_file(*_file(config_id, seed)):
            return folder.read_parquet(*_file(config_id, seed), columns=columns)
    return LEXICON_SCHEMA.empty_table().select(columns)


def is_made_from(folder: RunFolder, config_id: str, seed: int, key: str) -> bool:
    """Whether the stored lexicon is whole, and was written with this `key`."""
    file = _file(config_id, seed)
    if not folder.is_whole(*file):
        return False
    with folder.open_parquet(*file) as parquet:
        return (parquet.schema_arrow.metadata or {}).get(_MADE_FROM) == key.encode()


def write_lexicon(
    folder: RunFolder, config_id: str, seed: int, key: str, columns: dict[str, Any] | None
) -> None:
    """Replace the lexicon with these columns, or none. `key` fingerprints what it is made from."""
    table = LEXICON_SCHEMA.empty_table()
    if columns:
        point = {"config_id": config_id, "seed": seed}
        keys = {name: pa.repeat(value, len(columns["word"])) for name, value in point.items()}
        table = pa.table(keys | columns, schema=LEXICON_SCHEMA)
    table = table.replace_schema_metadata(LEXICON_SCHEMA.metadata | {_MADE_FROM: key.encode()})
    folder.write_bytes(encode_table(table), *_file(config_id, seed))
