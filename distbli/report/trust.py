"""A page's section on how far to trust a dictionary, at each cut-off of the confidence."""

from collections.abc import Iterator
from typing import Any

from distbli.evaluation.confidence_cuts import STEPS, WANTED, Trust
from distbli.rank import weights
from distbli.report import plots
from distbli.report.run_results import Result
from distbli.store.results import provenance_of

_LISTED_STEPS = (0, 30, 50, 70, 80, 90, 95, 99)


def trust_section(trust: Trust, result: Result) -> dict[str, Any]:
    """What trust.html shows."""
    steps = sorted({*_LISTED_STEPS, trust.described_step, trust.refuted_step or 0})
    return {
        "trust": trust,
        "wanted": f"{WANTED:.0%}",
        "steps": [step for step in steps if trust.leading.kept[step]],
        "trust_figure": _figure(trust),
        "doubts": list(_confidence_doubts(result)) if result.row["provenance"] else [],
    }


def _figure(trust: Trust) -> plots.Figure:
    curves = {
        "expected to be right": trust.expected and trust.expected.precision,
        "kept": trust.leading.share,
        "test words right": trust.measured and trust.measured.precision,
    }
    common = {"x0": 0, "dx": 1 / STEPS, "mode": "lines", "hovertemplate": "%{y:.1%}"}
    traces = [
        common | {"name": name, "y": values, "line": {"color": colour, "dash": dash}}
        for (name, values), colour, dash in zip(
            curves.items(), plots.COLOURS, ("solid", "dash", "dashdot"), strict=False
        )
        if values is not None
    ]
    dotted = {"type": "line", "line": plots.DOTTED}
    shapes = [dotted | {"x0": 0, "x1": 1, "y0": WANTED, "y1": WANTED}]
    if trust.step:
        cut_off = trust.step / STEPS
        shapes.append(dotted | {"x0": cut_off, "x1": cut_off, "y0": 0, "y1": 1})
    x = {"title": "cut-off", "range": [0, 1], "hoverformat": ".2f"}
    y = plots.percent_axis("")
    return plots.figure(traces, x=x, y=y, height=300, shapes=shapes, hovermode="x unified")


def _confidence_doubts(result: Result) -> Iterator[str]:
    """Sentences on why a result's confidences may not be chances, if there is a reason."""
    method, made = result.method, provenance_of(result.row)
    # The weights alone: a plug-in's fingerprint would need its module here.
    installed = {name: about["fingerprint"] for name, about in weights.described(method).items()}
    if not installed.items() <= made.ranker.items():
        yield (
            "Another version of distbli gave these confidences, so the expected figures may be "
            "off. Running the same command again renews them."
        )
    of_encoder = method.encoder and weights.caveat("encoder", method.encoder)
    for caveat in filter(None, [of_encoder, method.confidence_caveat]):
        yield f"{caveat[0].upper()}{caveat[1:]}."
