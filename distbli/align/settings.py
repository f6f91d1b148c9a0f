"""The settings of the start and map steps. Imports the standard library only."""

from dataclasses import dataclass, field
from typing import Any, Literal

from distbli.core.errors import require_between

Scaling = Literal["normalise", "centre", "none"]


@dataclass(frozen=True)
class GreedySettings:
    """Iterative mapping as in Aldarmaki et al. (2018)."""

    init: Literal["spectral", "random"] = "spectral"
    words: int = 2000
    k: tuple[int, ...] = (10, 20, 30, 40, 50)
    restarts: int = 10  # for each k
    max_sweeps: int = 20
    sigma_squared: float | None = None  # None: (0.75 × the language's mean distance)²
    token_distance: float | None = None  # None: the 5th percentile of the target's distances

    def __post_init__(self) -> None:
        require_between(self, 20, 20_000, "words")
        require_between(self, 2, 200, "k")
        require_between(self, 1, 1000, "restarts", "max_sweeps")
        require_between(self, 1e-12, 1e12, "sigma_squared", "token_distance")


@dataclass(frozen=True)
class AnnealSettings:
    """Iterative mapping with soft assignments."""

    words: int = 2000
    restarts: int = 6  # at most; the search stops at a strong signal

    def __post_init__(self) -> None:
        require_between(self, 20, 20_000, "words")
        require_between(self, 1, 1000, "restarts")


@dataclass(frozen=True)
class SeedSettings:
    """Which of the user's seed pairs are trained on."""

    count: int | None = None  # a random choice of this many pairs; None takes all
    noise: float = 0.0  # the share given a random target, to study robustness
    test_share: float = 0.25  # source words held out when the seeds are the gold file itself

    def __post_init__(self) -> None:
        require_between(self, 1, 1e9, "count")
        require_between(self, 0, 1, "noise")
        require_between(self, 0.01, 0.99, "test_share")

    @property
    def is_experiment(self) -> bool:
        """Whether the seeds are thinned out or spoiled on purpose."""
        return self.count is not None or self.noise > 0


@dataclass(frozen=True)
class ForwardSettings:
    """Self-learning as in Artetxe et al. (2017), with the edit distance of Riley and Gildea."""

    words: int = 20_000
    max_rounds: int = 100
    edit_distance: bool = False
    edit_weight: float = 1.0

    def __post_init__(self) -> None:
        require_between(self, 20, 1e9, "words")
        require_between(self, 1, 10_000, "max_rounds")
        require_between(self, 0, 100, "edit_weight")


@dataclass(frozen=True)
class Finishing:
    """The stages between a start's pairs and the final maps."""

    scaling: Scaling = "normalise"
    letters: bool = False  # append each word's letter counts to its vector
    letter_weight: float = 0.125
    refine: str = "grow"
    rounds: tuple[int, ...] = (8000, 8000, 20_000, 20_000)  # words in each round of `grow`
    forward: ForwardSettings = ForwardSettings()
    map: str = "reweighted"
    spelling: bool = False
    contrastive: bool = False

    def __post_init__(self) -> None:
        require_between(self, 20, 1e9, "rounds")
        require_between(self, 0, 100, "letter_weight")

    @property
    def finishing_stages(self) -> list[tuple[str, str]]:
        """The keys that may name a plug-in, each with its value."""
        return [("refine", self.refine), ("map", self.map)]


@dataclass(frozen=True)
class Starting:
    """The starts that a pair tries, and the routes that it may take when they fail."""

    start: tuple[str, ...] = ("anneal",)  # tried in order, until one gives a good signal
    hub: bool = False
    pivots: bool = False
    max_pivots: int = 8
    greedy: GreedySettings = GreedySettings()
    anneal: AnnealSettings = AnnealSettings()
    seeds: SeedSettings = SeedSettings()
    params: dict[str, Any] = field(default_factory=dict, hash=False)  # for plug-ins

    @property
    def has_plug_in_start(self) -> bool:
        """Whether a start is the user's `module:function`, which may care about the direction."""
        return any(":" in name for name in self.start)
