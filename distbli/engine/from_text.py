"""Learn a pair's alignment from its parallel text."""

import asyncio
from dataclasses import dataclass

from distbli.core.directions import Direction
from distbli.core.language import Language
from distbli.engine.learned import Learned
from distbli.engine.library import Loaded, keep_language, kept_table
from distbli.engine.plan import Point
from distbli.engine.texts import Reading, Text, check_parallel
from distbli.engine.units import Ledger, Once
from distbli.store.folder import RunFolder
from distbli.store.records import Computed
from distbli.text.dictionary import shared_alignment
from distbli.text.paired import PairedSpace, paired_lsa


@dataclass(frozen=True)
class _KeptSpace:
    """A `PairedSpace` whose two tables are under vectors/, like any other language."""

    source: Loaded
    target: Loaded
    signal: float


class TextLearner:
    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._once = folder, Once()
        self._texts: list[Text] = []  # so that each is read once for all its pairs

    async def learn(self, point: Point, pair: Direction, ledger: Ledger) -> Learned:
        space = await self._space(point, pair, ledger)
        source, target = (kept_table(self._folder, side) for side in (space.source, space.target))
        arguments = (source, target, space.signal)
        alignment = await ledger.unit("finish", shared_alignment, *arguments, place="maps")
        restart = {"restart": 0, "start": "lsa", "signal": space.signal}
        restarts = [restart | {"via": [], "selected": True}]
        key = ledger.key(shared_alignment, *arguments)
        return Learned(source, target, alignment, key, restarts)

    async def _space(self, point: Point, pair: Direction, ledger: Ledger) -> _KeptSpace:
        config, inputs, folder = point.config, point.inputs, self._folder
        reading = Reading(config.method.tokens, config.data.lowercase, config.data.encoding)
        texts = [
            Text(name, inputs.languages[name], inputs.stamp(inputs.languages[name]) or "", reading)
            for name in pair
        ]
        self._texts += texts
        arguments = (*texts, config.method.lsa, config.seed, config.data.max_words)
        key = ledger.key(paired_lsa, *arguments)

        async def fetch_or_compute() -> Computed[_KeptSpace]:
            if known := await asyncio.to_thread(self._stored, key):
                return known
            await asyncio.to_thread(check_parallel, *texts)
            space, timing = await ledger.scheduler.pool.call("lsa", paired_lsa, arguments)
            computed = Computed(await asyncio.to_thread(self._keep, space), timing, ledger.owner)
            await asyncio.to_thread(folder.write_record, "units", key, computed)
            ledger.scheduler.on_unit(timing)
            return computed

        computed = await self._once(key, fetch_or_compute)
        ledger.note(key, computed.timing, computed.owner)
        for text in texts:
            if text.timing:
                ledger.note(text.fingerprint, text.timing, ledger.owner)
        return computed.value

    def _stored(self, key: str) -> Computed[_KeptSpace] | None:
        folder = self._folder
        known = folder.find_record("units", key, Computed[_KeptSpace])
        if known is None:
            return None
        sides = known.value.source, known.value.target
        return known if all(folder.has_record("vectors", side.key) for side in sides) else None

    def _keep(self, space: PairedSpace) -> _KeptSpace:
        source, target = (
            keep_language(self._folder, Language.of(side.words, side.vectors))
            for side in (space.source, space.target)
        )
        return _KeptSpace(source, target, space.signal)
