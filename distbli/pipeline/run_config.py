"""One point of a sweep, as frozen settings. conf/config.yaml explains each key."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from distbli.core.errors import require_between
from distbli.execution.settings import RaySettings
from distbli.formats import locations
from distbli.formats.lines import check_encoding
from distbli.pipeline.method import Method
from distbli.rank.retrieval import MAX_RANK
from distbli.store import upgrade
from distbli.store.records import fingerprint

SAMPLE = Path(__file__).parents[1] / "sample"


@dataclass(frozen=True)
class Data:
    """The `data` keys: which files are read, and how."""

    vectors: str | dict[str, str] | None = None
    gold: str | dict[str, str] | None = None
    seeds: str | dict[str, str] | None = None
    text: str | dict[str, str] | None = None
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
        """The encoding of gold and seed files."""
        return self.dictionary_encoding or self.encoding

    @property
    def is_sample(self) -> bool:
        """Whether the bundled sample stands in for the user's files."""
        return self.vectors is None and self.text is None

    @property
    def gold_or_sample(self) -> str | dict[str, str] | None:
        """`gold`, for which the sample brings its own."""
        return self.gold or (str(SAMPLE / "gold") if self.is_sample else None)

    def read_by(self, method: Method) -> list[str | dict[str, str]]:
        """Those of `vectors` and `text` that are given, and that the method reads."""
        if method.optional_text:
            read = [self.vectors, self.text]
        else:
            read = [self.text if method.reads_text else self.vectors]
        return [given for given in read if given is not None]

    def set_name(self, method: Method) -> str:
        """The data set's name in the config id: `name`, or else those of its folders."""
        if self.name:
            return self.name
        if self.is_sample:
            return "sample"
        names = [
            locations.base_name(given) if isinstance(given, str) else "own"
            for given in self.read_by(method)
        ]
        return "+".join(names) or "own"


@dataclass(frozen=True)
class DictionarySettings:
    """The `dictionary` keys: how much of each dictionary is written."""

    top_k: int = 10
    max_words: int | None = None

    def __post_init__(self) -> None:
        require_between(self, 1, MAX_RANK, "top_k")
        require_between(self, 0, 1e9, "max_words")


@dataclass(frozen=True)
class Config:
    """All settings of one point of a sweep."""

    out: str
    pairs: tuple[str, ...]
    method: Method
    seed: int = 0
    data: Data = Data()
    dictionary: DictionarySettings = DictionarySettings()
    ray: RaySettings = RaySettings()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        require_between(self, 0, 2**32 - 1, "seed")

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The settings that affect results: no seed, pairs, paths or resources."""
        data = self.data
        return {
            "data": {
                "name": data.set_name(self.method),
                "max_words": data.max_words,
                "lowercase": data.lowercase,
            },
            "method": asdict(self.method),
            "dictionary": asdict(self.dictionary),
        }

    @cached_property
    def config_id(self) -> str:
        """A short hash of `identity`, without the method's settings that are at their default."""
        changed = _changes(upgrade.hashed_method(self.identity["method"]), asdict(Method()))
        # These two always count. Any other counts away from its default, so a new one moves no id.
        dictionary = {"top_k": self.dictionary.top_k, "max_words": self.dictionary.max_words}
        dictionary |= _changes(asdict(self.dictionary), asdict(DictionarySettings()))
        hashed = self.identity | {"method": changed, "dictionary": dictionary}
        return "c" + fingerprint(hashed)[:9]


def _changes(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Those of the nested `settings` that differ from the `defaults`."""
    changes = {}
    for key, value in settings.items():
        if value != defaults[key]:
            is_group = isinstance(value, dict) and bool(defaults[key])  # `params` counts as a whole
            changes[key] = _changes(value, defaults[key]) if is_group else value
    return changes
