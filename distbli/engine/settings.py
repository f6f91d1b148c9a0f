"""One point of a sweep, as frozen settings. conf/config.yaml explains each key."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from distbli.align.settings import MAX_RANK, Method
from distbli.core.errors import require_between
from distbli.formats import locations
from distbli.formats.text_files import check_encoding
from distbli.store.records import fingerprint

SAMPLE = Path(__file__).parents[1] / "sample"


@dataclass(frozen=True)
class Data:
    vectors: str | dict[str, str] | None = None
    gold: str | None = None
    seeds: str | None = None
    text: str | None = None
    frequencies: dict[str, str] | None = None
    name: str | None = None
    max_words: int = 50_000
    lowercase: bool = True
    encoding: str = "utf-8"
    dictionary_encoding: str | None = None

    def __post_init__(self) -> None:
        require_between(self, 20, 50_000_000, "max_words")
        check_encoding(self.encoding)
        check_encoding(self.pairs_encoding, "dictionary_encoding")

    @property
    def pairs_encoding(self) -> str:
        return self.dictionary_encoding or self.encoding

    @property
    def is_sample(self) -> bool:
        return self.vectors is None and self.text is None

    @property
    def gold_folder(self) -> str | None:
        return self.gold or (str(SAMPLE / "gold") if self.is_sample else None)

    def set_name(self, reads_text: bool) -> str:
        folder = self.text if reads_text else self.vectors
        if self.name or not isinstance(folder, str):
            return self.name or ("sample" if self.is_sample else "own")
        return locations.base_name(folder)


@dataclass(frozen=True)
class DictionarySettings:
    top_k: int = 10
    max_words: int | None = None

    def __post_init__(self) -> None:
        require_between(self, 1, MAX_RANK, "top_k")
        require_between(self, 0, 1e9, "max_words")


@dataclass(frozen=True)
class RaySettings:
    address: str | None = None
    num_cpus: int | None = None

    def __post_init__(self) -> None:
        require_between(self, 1, 100_000, "num_cpus")


@dataclass(frozen=True)
class Config:
    out: str
    pairs: tuple[str, ...]
    method: Method
    seed: int = 0
    data: Data = Data()
    dictionary: DictionarySettings = DictionarySettings()
    ray: RaySettings = RaySettings()

    def __post_init__(self) -> None:
        require_between(self, 0, 2**32 - 1, "seed")

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The settings that affect results: no seed, pairs, paths or resources."""
        data = self.data
        return {
            "data": {
                "name": data.set_name(self.method.reads_text),
                "max_words": data.max_words,
                "lowercase": data.lowercase,
            },
            "method": asdict(self.method),
            "dictionary": asdict(self.dictionary),
        }

    @cached_property
    def config_id(self) -> str:
        # Settings at their default are left out, so that a release with a new key keeps the ids.
        changed = _changes(self.identity["method"], asdict(Method()))
        return "c" + fingerprint(self.identity | {"method": changed})[:9]


def _changes(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _changes(value, defaults[key]) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value != defaults[key]
    }
