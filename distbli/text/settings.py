"""Settings of the text stages. Only the standard library is imported, so a config loads fast."""

from dataclasses import dataclass

from distbli.errors import ConfigError


def _require_at_least(minimum: int, settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        if not value >= minimum:
            raise ConfigError(f"{name} must be at least {minimum}, not {value}")


@dataclass(frozen=True)
class TokenSettings:
    """How a line becomes tokens."""

    lowercase: bool = True
    fold_digits: bool = True  # every run of digits becomes "0"
    pretokenised: bool = False  # split at white space only


@dataclass(frozen=True)
class EmbedSettings:
    """Subword skip-gram training."""

    dimensions: int = 100
    epochs: int = 15
    window: int = 10
    min_count: int = 5
    negatives: int = 5
    learning_rate: float = 0.05
    subsample: float = 1e-4  # words with a larger share of the text are thinned out; 0 keeps all
    min_ngram: int = 4
    max_ngram: int = 5  # 0 trains whole words only

    def __post_init__(self) -> None:
        _require_at_least(2, self, "dimensions")
        _require_at_least(1, self, "epochs", "window", "min_count", "negatives", "min_ngram")
        if not 0 < self.learning_rate <= 1:
            raise ConfigError(f"learning_rate must lie in (0, 1], not {self.learning_rate}")
        if not 0 <= self.subsample < 1:
            raise ConfigError(f"subsample must lie in [0, 1), not {self.subsample}")
        if self.max_ngram != 0 and self.max_ngram < self.min_ngram:
            raise ConfigError(
                f"max_ngram must be 0 or at least min_ngram ({self.min_ngram}), "
                f"not {self.max_ngram}"
            )


@dataclass(frozen=True)
class PairedLsaSettings:
    """LSA with one column for each pair of aligned lines."""

    dimensions: int = 800
    min_count: int = 5
    power_iterations: int = 0  # more bring the SVD closer to exact, but not the dictionary
    # Below it a pair is unaligned. On Hansard, lines shuffled or off by one stay under half of it.
    min_signal: float = 0.2

    def __post_init__(self) -> None:
        _require_at_least(2, self, "dimensions")
        _require_at_least(1, self, "min_count")
        _require_at_least(0, self, "power_iterations")
        if not 0 <= self.min_signal <= 1:
            raise ConfigError(f"min_signal must lie in [0, 1], not {self.min_signal}")


@dataclass(frozen=True)
class DocumentLsaSettings:
    """LSA with one column for each document of each language."""

    dimensions: int = 30
    min_count: int = 1
    max_documents: int | None = None  # the first pairs in name order; None takes all

    def __post_init__(self) -> None:
        _require_at_least(2, self, "dimensions")
        _require_at_least(1, self, "min_count")
        if self.max_documents is not None:
            _require_at_least(3, self, "max_documents")
