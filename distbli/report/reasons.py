"""A result's verdict as one sentence: its route, its evidence and the thresholds."""

from collections.abc import Iterable

from distbli.align.settings import ALIGNED_SIGNAL, BORDERLINE_SIGNAL
from distbli.align.verdict import MIN_AGREEMENT, MIN_ROUTE_AGREEMENT
from distbli.report.run_results import Result
from distbli.store.results import Row, provenance_of
from distbli.text.text_settings import PAIRED_SIGNAL

_STARTS = {
    "identical": "from words that both languages spell alike",
    "numerals": "from numerals that both languages share",
    "seeds": "from the seed pairs",
    "anneal": "from the shapes of the two spaces alone",
    "greedy": "from the shapes of the two spaces alone",
    "lsa": "by LSA of parallel text",
    "links": "by word links and LSA of parallel text",
}


def verdict_sentence(result: Result, restarts: Iterable[Row] = ()) -> str:
    """Why a result that is no error is aligned or unaligned, and by which route.

    For an unaligned one it also names the other routes among its `restarts`.
    """
    if result.status == "aligned":
        return f"Aligned {_route(result)}: {_evidence(result)}."
    others = sorted({name for row in restarts for name in row["via"]} - {*result.row["via"]})
    besides = f"; trying through {', '.join(others)} did not help" if others else ""
    return f"Not aligned, when tried {_route(result)}: {_evidence(result)}{besides}."


def _route(result: Result) -> str:
    start, via = result.row["start"], result.row["via"]
    if via:
        role = f"the {start} " if start in ("hub", "pivot") and len(via) == 1 else ""
        return f"through {role}{' → '.join(via)}"
    return f"directly, {_STARTS.get(start, f'from the start {start}')}" if start else "directly"


def _evidence(result: Result) -> str:
    row = result.row
    signal, agreement = row["signal"], row["agreement"]
    if result.reads_text:
        share = "the share of held-out lines that find their translation"
        return f"its signal, {share}, {_against(signal, PAIRED_SIGNAL)}"
    made = row["provenance"] and provenance_of(row)
    text = f"its signal {_against(signal, ALIGNED_SIGNAL)}"
    if made and made.route_agreement is not None:
        match = _against(made.route_agreement, MIN_ROUTE_AGREEMENT, "%")
        text += (
            f", but from {BORDERLINE_SIGNAL} up a route can vouch for a pair, and the route "
            f"agreement {match}"
        )
    elif agreement is not None and signal >= ALIGNED_SIGNAL:
        joint = "and" if agreement >= MIN_AGREEMENT else "but"
        text += f", {joint} its agreement {_against(agreement, MIN_AGREEMENT, '%')}"
    elif signal >= BORDERLINE_SIGNAL and result.status == "unaligned":
        text += ", and no route vouched for it"
    if made and made.contradiction:
        return f"the words contradict the map, although {text}"
    return text


def _against(value: float, threshold: float, kind: str = "f") -> str:
    """With as many digits as it takes to show that a value is under its threshold."""
    usual = 0 if kind == "%" else 2
    needed = f"{threshold:.{usual}{kind}}"
    if value >= threshold:
        return f"is {value:.{usual}{kind}}, where {needed} is enough"
    forms = ((f"{value:.{n}{kind}}", f"{threshold:.{n}{kind}}") for n in range(usual, 18))
    return f"is {next(own for own, other in forms if own != other)}, under the {needed} needed"
