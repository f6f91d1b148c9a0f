"""One job: learn a pair's alignment, and publish each direction that it serves."""

from dataclasses import replace

from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.engine.from_text import TextLearner
from distbli.engine.from_vectors import VectorLearner
from distbli.engine.learned import Learner
from distbli.engine.library import Library
from distbli.engine.listener import Listener
from distbli.engine.plan import Job
from distbli.engine.publishing import Publisher
from distbli.engine.units import Ledger, Scheduler
from distbli.engine.word_pairs import KnownPairs
from distbli.store.folder import RunFolder
from distbli.store.results import Row


class JobRunner:
    def __init__(
        self, folder: RunFolder, scheduler: Scheduler, library: Library, listener: Listener
    ) -> None:
        known = KnownPairs(listener.warning)
        self._scheduler, self._publisher = scheduler, Publisher(folder, known, listener)
        self._from_vectors: Learner = VectorLearner(library, known)
        self._from_text: Learner = TextLearner(folder)

    async def run(self, job: Job) -> list[Row]:
        """The result of each direction. An error of its own ends this job alone."""
        point, publisher, rows = job.point, self._publisher, []
        ledger = Ledger(self._scheduler, point.piece(job.directions[0]), point.code)
        learner = self._from_text if point.config.method.reads_text else self._from_vectors
        try:
            if job.stored is not None:
                return [await publisher.rescore(point, job.pair, job.stored, ledger)]
            learned = await learner.learn(point, job.pair, ledger)
            views = [learned if one == job.pair else learned.reversed() for one in job.directions]
            files = await publisher.dictionaries(point, job.directions, views[0], ledger)
            for direction, seen, file in zip(job.directions, views, files, strict=True):
                piece = point.piece(direction)
                owned = dict(ledger.owned) if piece == ledger.owner else {}
                own = replace(ledger, owner=piece, owned=owned, used=dict(ledger.used))
                rows.append(await publisher.publish(point, direction, seen, file, own))
        except (InputError, UnitError, ConfigError) as error:
            for direction in job.directions[len(rows) :]:
                rows.append(await publisher.fail(point, direction, error))
        return rows
