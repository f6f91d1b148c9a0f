"""A result's verdict as one sentence: its route, its evidence and the thresholds."""

from collections.abc import Iterable

from distbli.pipeline.bridges import is_composed
from distbli.report.run_results import Result
from distbli.store.results import Row

_STARTS = {
    "identical": "from words that both languages spell alike",
    "numerals": "from numerals that both languages share",
    "seeds": "from the seed pairs",
    "anneal": "from the shapes of the two spaces alone",
    "greedy": "from the shapes of the two spaces alone",
    "lsa": "by LSA of parallel text",
    "links": "by word links in parallel text",
}


def verdict_sentence(result: Result, restarts: Iterable[Row] = ()) -> str:
    """Why a result that is no error is aligned or unaligned, and by which route.

    For an unaligned one it also names the other routes among its `restarts`.
    """
    if is_composed(result.row):
        return f"Through {' and '.join(result.row['via'])}: {result.row['reason']}."
    if result.status == "aligned":
        return f"Aligned {_route(result)}: {result.row['reason']}."
    others = sorted({name for row in restarts for name in row["via"]} - {*result.row["via"]})
    besides = f"; trying through {', '.join(others)} did not help" if others else ""
    return f"Not aligned, when tried {_route(result)}: {result.row['reason']}{besides}."


def _route(result: Result) -> str:
    start, via = result.row["start"], result.row["via"]
    if result.is_trusted("text") and not result.is_trusted("map"):  # its map may have failed
        start, via = "links", ()
    if via:
        roles = {"hub": "the hub ", "joined": "the hub ", "pivot": "the pivot "}
        role = roles.get(start, "") if len(via) == 1 else ""
        return f"through {role}{' → '.join(via)}"
    return f"directly, {_STARTS.get(start, f'from the start {start}')}" if start else "directly"
