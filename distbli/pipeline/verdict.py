"""The verdict step: measure what the verdict on a finished map still needs, and judge it."""

from distbli.align import unshared, witnesses
from distbli.align.agreement import route_agreement
from distbli.align.projection import Alignment
from distbli.align.starts import spoiled_count
from distbli.align.verdict import Verdict, is_borderline, judge
from distbli.core.arrays import Pairs
from distbli.core.directions import Direction
from distbli.pipeline.run_config import Config
from distbli.pipeline.trial import Route
from distbli.pipeline.work import Work


async def verdict_on(
    work: Work,
    config: Config,
    pair: Direction,
    alignment: Alignment,
    seeds: Pairs,
    route: Route | None = None,
) -> Verdict:
    """The verdict on a map of the pair. A sound `route` that it came by may vouch for it."""
    signal, agreement, by_route = alignment.signal, alignment.agreement or 0.0, None
    if route and is_borderline(signal, agreement):
        _, by_route = await work.record(
            "verdict", "signal", route_agreement, alignment, route.legs, *route.tables
        )
    by_geometry = judge(signal, agreement, by_route)
    if not by_geometry.aligned:
        return by_geometry  # the words can only speak against a map
    source, target = await work.tables(pair)
    spoiled = spoiled_count(seeds.size, config.method.seeds)
    true_seeds = Pairs(seeds.source[spoiled:], seeds.target[spoiled:])
    _, contradiction = await work.record(
        "verdict", "check", witnesses.contradiction, source, target, alignment, true_seeds, pair
    )
    _, rest = await work.record("verdict", "check", unshared.measure, source, target, alignment)
    return judge(signal, agreement, by_route, contradiction, unshared=rest)


def same_table(first: str, second: str) -> str:
    """The warning for two languages whose words and vectors are the same."""
    return (
        f"{' and '.join(sorted((first, second)))} hold the same words and vectors, so one is "
        "probably a copy of the other: between them every word translates to itself"
    )
