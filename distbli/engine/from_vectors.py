"""Learn a pair's alignment from its two languages' vectors."""

from functools import partial

from distbli.align.finish import finish
from distbli.align.projection import Alignment
from distbli.core.arrays import Pairs
from distbli.core.directions import Direction
from distbli.engine.learned import Learned
from distbli.engine.library import Library
from distbli.engine.plan import Point
from distbli.engine.restarts import Trial
from distbli.engine.routes import Router
from distbli.engine.units import Ledger
from distbli.engine.word_pairs import KnownPairs
from distbli.formats import locations
from distbli.store.results import Row


class VectorLearner:
    def __init__(self, library: Library, known: KnownPairs) -> None:
        self._library, self._known = library, known
        self._routers: dict[Point, Router] = {}

    async def learn(self, point: Point, pair: Direction, ledger: Ledger) -> Learned:
        config, inputs = point.config, point.inputs
        if point not in self._routers:
            table = partial(self._library.table, point)
            self._routers[point] = Router(
                config.method, config.seed, inputs.languages, inputs.directions, table
            )
        source, target = [await self._library.table(point, name, ledger) for name in pair]
        seeds = await self._known.seeds(point, pair, source, target, ledger)
        trial = await self._routers[point].start(ledger, pair, seeds)
        alignment, key = await finish_trial(trial, seeds)
        first, second = (locations.public(inputs.languages[name]) for name in pair)
        return Learned(source, target, alignment, key, _restart_rows(trial), seeds, (first, second))


async def finish_trial(trial: Trial, seeds: Pairs | None) -> tuple[Alignment, str]:
    """The alignment from the best attempt, and its key under maps/."""
    start, kept = trial.best[0], seeds or Pairs.of([], [])
    arguments = (trial.source, trial.target, start, kept, trial.method.finishing, trial.chance)
    alignment = await trial.ledger.unit("finish", finish, *arguments, place="maps")
    return alignment, trial.ledger.key(finish, *arguments)


def _restart_rows(trial: Trial) -> list[Row]:
    selected = trial.selected
    return [
        {name: getattr(attempt, name) for name in ("start", "k", "n_seeds", "loss", "sweeps")}
        | {
            "restart": at,
            "signal": attempt.settled and attempt.objective / trial.chance,
            "via": list(via),
            "selected": at == selected,
        }
        for at, (attempt, via) in enumerate(trial.attempts)
    ]
