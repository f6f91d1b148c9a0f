"""Settings of the text stages. Only the standard library is imported, so a config loads fast."""

from dataclasses import dataclass

from distbli.core.errors import ConfigError, require_between

# Below it a parallel text is unaligned. Hansard scores 0.8, and 0.001 when shuffled.
PAIRED_SIGNAL = 0.2


@dataclass(frozen=True)
class TokenSettings:
    """How a line becomes tokens."""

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
        require_between(self, 2, 4096, "dimensions")
        require_between(self, 1, 1000, "epochs", "window", "negatives", "min_ngram")
        require_between(self, 0, 1000, "max_ngram")
        require_between(self, 1, 1e9, "min_count")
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

    def __post_init__(self) -> None:
        require_between(self, 2, 4096, "dimensions")
        require_between(self, 1, 1e9, "min_count")
        require_between(self, 0, 100, "power_iterations")


@dataclass(frozen=True)
class LinkSettings:
    """The word aligner."""

    rounds: int = 5
    stem_letters: int = 4  # words that share so many first letters lend each other links; 0: none

    def __post_init__(self) -> None:
        require_between(self, 1, 100, "rounds")
        require_between(self, 0, 100, "stem_letters")


@dataclass(frozen=True)
class DocumentLsaSettings:
    """LSA with one column for each document of each language."""

    dimensions: int = 30
    min_count: int = 1

    def __post_init__(self) -> None:
        require_between(self, 2, 4096, "dimensions")
        require_between(self, 1, 1e9, "min_count")
