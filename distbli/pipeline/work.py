"""How a step asks for units of work on behalf of one direction."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, get_type_hints

from distbli.core.language import Language
from distbli.execution.pool import Shared
from distbli.execution.units import Cache, Unit
from distbli.pipeline.versions import unit_keys
from distbli.store.records import Computed, Timing
from distbli.store.schemas import Piece

T = TypeVar("T")


class Table(Shared):
    """A language as a unit's input, wherever it is kept."""

    def __init__(self, key: str, words: int, load: Callable[[], Language]) -> None:
        super().__init__(key, load)
        self.words = words


@dataclass
class Work:
    """Asks for units, and notes the times of those that it used, and of those that it owns."""

    cache: Cache
    load: Callable[[str, "Work"], Awaitable[Table]]
    plug_ins: str = ""
    owner: Piece | None = None
    owned: dict[str, Timing] = field(default_factory=dict)
    used: dict[str, Timing] = field(default_factory=dict)

    def continued_for(self, owner: Piece) -> "Work":
        """A copy for one of the directions that the work so far serves."""
        owned = dict(self.owned) if owner == self.owner else {}
        return replace(self, owner=owner, owned=owned, used=dict(self.used))

    async def table(self, name: str) -> Table:
        """The language of this name."""
        return await self.load(name, self)

    async def unit(self, stage: str, function: Callable[..., T], *arguments: Any) -> T:
        """The result of a unit of the start step: computed now, by another pair, or earlier."""
        return (await self.kept("start", stage, function, *arguments))[1]

    async def kept(
        self, step: str, stage: str, function: Callable[..., Any], *arguments: Any, **unit: Any
    ) -> tuple[str, Any]:
        """The key and the result of a stored unit of any step. Keywords set fields of `Unit`."""
        keys = unit_keys(step, function.__name__, self.plug_ins, arguments)
        compute = partial(self.cache.pool.call, stage, function, arguments)
        unit = {"kind": get_type_hints(function)["return"], "compute": compute} | unit
        key, computed = await self.cache.result(Unit(keys, **unit), self.owner)
        return key, self.note(key, computed)

    async def unkept(
        self, stage: str, function: Callable[..., T], *arguments: Any, last: bool = False
    ) -> T:
        """The result of a unit that the caller stores itself. `last` is as in `Pool.call`."""
        value, timing = await self.cache.pool.call(stage, function, arguments, last)
        self.cache.on_unit(timing)
        return self.note(repr(timing), Computed(value, timing, self.owner))

    def note(self, key: str, computed: Computed[T]) -> T:
        """Count a unit's time, and return its value."""
        self.used[key] = computed.timing
        if computed.owner == self.owner:
            self.owned[key] = computed.timing
        return computed.value
