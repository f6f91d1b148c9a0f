"""The user's seeds as rows of two tables, and a pair's attempts as rows of `restarts/`."""

from distbli.align.settings import SeedSettings
from distbli.align.starts import seed_pairs
from distbli.core.arrays import Pairs, WordPair
from distbli.core.language import Language
from distbli.pipeline.run_config import Config
from distbli.pipeline.trial import Trial, Tried
from distbli.pipeline.work import Table, Work
from distbli.store.results import Row


async def seed_rows(
    work: Work, config: Config, source: Table, target: Table, words: list[WordPair] | None
) -> Pairs | None:
    """The rows of the seed `words` that the config trains on; None without any."""
    if words is None:
        return None
    choose = _any_seed_pairs if words and config.method.optional_seeds else seed_pairs
    return await work.cached(
        "seeds", choose, source, target, words, config.method.seeds, config.seed
    )


def _any_seed_pairs(
    source: Language, target: Language, words: list[WordPair], settings: SeedSettings, seed: int
) -> Pairs | None:
    """Like `seed_pairs`, but None if no pair has vectors, as when a glossary holds only phrases."""
    usable = any(a in source.rows and b in target.rows for a, b in words)
    return seed_pairs(source, target, words, settings, seed) if usable else None


def restart_rows(trial: Trial, chosen: Tried) -> list[Row]:
    """Everything that was tried, as rows of `restarts/`. The map came from `chosen`."""
    rows, selected = [], trial.attempts.index(chosen)
    for at, tried in enumerate(trial.attempts):
        attempt = tried.attempt
        row = {name: getattr(attempt, name) for name in ("start", "k", "n_seeds", "loss", "sweeps")}
        row["signal"] = tried.signal if attempt.settled else None
        rows.append(row | {"restart": at, "via": list(tried.via), "selected": at == selected})
    return rows


def only_attempt(start: str, signal: float, via: tuple[str, ...] = ()) -> list[Row]:
    """The `restart_rows` of a map that needed no start, as readers expect a selected row."""
    return [{"restart": 0, "start": start, "signal": signal, "via": list(via), "selected": True}]
