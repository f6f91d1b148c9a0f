"""The settings of `distbli embed` and `distbli lsa`. conf/embed.yaml and lsa.yaml explain them."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from distbli.core.errors import ConfigError, require_between
from distbli.execution.settings import RaySettings
from distbli.formats import locations
from distbli.formats.lines import check_encoding
from distbli.store.records import fingerprint
from distbli.text.text_settings import DocumentLsaSettings, EmbedSettings, TokenSettings


@dataclass(frozen=True)
class TextData:
    """The `data` keys of the commands that read raw text."""

    text: str | dict[str, str] | None = None
    lowercase: bool = True
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        check_encoding(self.encoding)

    @property
    def given(self) -> str | dict[str, str]:
        """`text`, which must be set."""
        if self.text is None:
            raise ConfigError("data.text must name a folder that holds <lang>.txt or <lang>/")
        return self.text


@dataclass(frozen=True)
class EmbedConfig:
    """All settings of `distbli embed`."""

    out: str
    data: TextData
    languages: tuple[str, ...] = ("*",)
    seed: int = 0
    threads: int = 1
    tokens: TokenSettings = field(default_factory=TokenSettings)
    embed: EmbedSettings = field(default_factory=EmbedSettings)
    ray: RaySettings = field(default_factory=RaySettings)

    def __post_init__(self) -> None:
        require_between(self, 0, 2**32 - 1, "seed")
        require_between(self, 1, 1024, "threads")
        if not self.languages:
            raise ConfigError("languages must not be empty")


@dataclass(frozen=True)
class DocumentData(TextData):
    """The `data` keys of `distbli lsa`."""

    name: str | None = None
    max_documents: int | None = None
    translations: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between(self, 3, 1e9, "max_documents")


@dataclass(frozen=True)
class DocumentsConfig:
    """All settings of one point of `distbli lsa`."""

    out: str
    data: DocumentData
    pairs: tuple[str, ...] = ("*-*",)
    seed: int = 0
    queries: tuple[str, ...] = ()
    axes: tuple[int, ...] = (1, 2)
    tokens: TokenSettings = field(default_factory=TokenSettings)
    lsa: DocumentLsaSettings = field(default_factory=DocumentLsaSettings)
    ray: RaySettings = field(default_factory=RaySettings)

    def __post_init__(self) -> None:
        require_between(self, 0, 2**32 - 1, "seed")
        require_between(self, 1, self.lsa.dimensions, "axes")
        if len(self.axes) != 2 or self.axes[0] == self.axes[1]:
            raise ConfigError("axes must name two different dimensions, as in 'axes=[1,2]'")

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The settings that affect the analysis. Queries and axes only read it."""
        data = self.data
        return {
            "data": {
                "name": data.name
                or (locations.base_name(data.given) if isinstance(data.given, str) else "own"),
                "lowercase": data.lowercase,
                "max_documents": data.max_documents,
            },
            "tokens": asdict(self.tokens),
            "lsa": asdict(self.lsa),
        }

    @cached_property
    def config_id(self) -> str:
        """A short hash of `identity`."""
        return "c" + fingerprint(self.identity)[:9]
