"""The user's dictionaries: the gold that scores a direction, and the seeds that start it."""

import asyncio
from collections.abc import Callable

from distbli.align.starts import seed_pairs
from distbli.core.arrays import Pairs
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.engine.library import Table
from distbli.engine.plan import Point
from distbli.engine.units import Ledger
from distbli.evaluation.scores import WordPair, split_by_source


class KnownPairs:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn

    async def gold(self, point: Point, direction: Direction) -> list[WordPair]:
        return await asyncio.to_thread(self._read, point, direction, "gold")

    async def seeds(
        self, point: Point, pair: Direction, source: Table, target: Table, ledger: Ledger
    ) -> Pairs | None:
        config = point.config
        if not config.method.supervised:
            return None
        if pair not in point.inputs.seeds:
            raise InputError(f"data.seeds holds no dictionary for {'-'.join(pair)}")
        words = await asyncio.to_thread(self._read, point, pair, "seeds")
        return await ledger.unit(
            "seeds", seed_pairs, source, target, words, config.method.seeds, config.seed
        )

    def _read(self, point: Point, direction: Direction, role: str) -> list[WordPair]:
        """The gold or the seeds; where they are the same, its test or its training part."""
        inputs, config = point.inputs, point.config
        read = inputs.read_pairs(
            (inputs.gold if role == "gold" else inputs.seeds)[direction], direction
        )
        for warning in read.warnings:
            self._warn(warning)
        if not inputs.seeds_are_gold(direction):
            return read.pairs
        training, test = split_by_source(read.pairs, config.method.seeds.test_share, config.seed)
        return test if role == "gold" else training
