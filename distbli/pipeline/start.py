"""The start step: a pair's first word pairs, found directly or through other languages."""

from distbli.align.restarts import Trial
from distbli.align.settings import SeedSettings
from distbli.align.starts import seed_pairs
from distbli.core.arrays import Pairs, WordPair
from distbli.core.language import Language
from distbli.pipeline.run_config import Config
from distbli.pipeline.work import Table, Work
from distbli.store.results import Row


async def seed_rows(
    work: Work, config: Config, source: Table, target: Table, words: list[WordPair] | None
) -> Pairs | None:
    """The rows of the seed `words` that the config trains on; None without any."""
    arguments = source, target, words, config.method.seeds, config.seed
    if words and config.method.optional_seeds:
        return await work.unit("seeds", _any_seed_pairs, *arguments)
    return None if words is None else await work.unit("seeds", seed_pairs, *arguments)


def _any_seed_pairs(
    source: Language, target: Language, words: list[WordPair], settings: SeedSettings, seed: int
) -> Pairs | None:
    """A glossary may approve only phrases, which have no vectors."""
    usable = any(a in source.rows and b in target.rows for a, b in words)
    return seed_pairs(source, target, words, settings, seed) if usable else None


def restart_rows(trial: Trial, selected: int) -> list[Row]:
    """Everything that was tried, as rows of `restarts/`. The map came from attempt `selected`."""
    rows = []
    for at, (attempt, via) in enumerate(trial.attempts):
        row = {name: getattr(attempt, name) for name in ("start", "k", "n_seeds", "loss", "sweeps")}
        row["signal"] = attempt.settled and attempt.objective / trial.chance
        rows.append(row | {"restart": at, "via": list(via), "selected": at == selected})
    return rows


def only_attempt(start: str, signal: float, via: tuple[str, ...] = ()) -> list[Row]:
    """The `restart_rows` of a map that needed no start, as readers expect a selected row."""
    return [{"restart": 0, "start": start, "signal": signal, "via": list(via), "selected": True}]
