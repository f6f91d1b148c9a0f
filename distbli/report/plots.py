"""Figures as plotly.js takes them. The browser draws them, so every script gets its own font."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from distbli.evaluation.measures import CUTOFFS

Figure = dict[str, Any]

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B7280")
BLUE, GREY = COLOURS[0], COLOURS[-1]
DOTTED = {"color": GREY, "dash": "dot", "width": 1}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")
SCALE = "Viridis"
_AXIS = {"automargin": True, "zeroline": False, "gridcolor": "#e5e7eb", "fixedrange": True}
_HALO = "0 0 2px white, 0 0 2px white, 0 0 3px white"
_LABEL_CELLS = (7, 16)  # of a plot's width and height, each holding one label at most


def figure(
    traces: Sequence[dict[str, Any]],
    *,
    x: str | dict[str, Any] = "",
    y: str | dict[str, Any] = "",
    height: int = 320,
    zoom: bool = False,
    **layout: Any,
) -> Figure:
    """A plot of `traces` in the report's style, as JSON values. An axis is a title or a dict.

    Every string is shown as it is, and a line break in it as one.
    """

    def axis(given: str | dict[str, Any]) -> dict[str, Any]:
        own = {"title": given} if isinstance(given, str) else given
        title = {"text": own.get("title", ""), "standoff": 8}
        return _AXIS | {"fixedrange": not zoom} | own | {"title": title}

    defaults = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1f2937"},
        "colorway": COLOURS,
        "hovermode": "closest",
        "dragmode": "zoom" if zoom else False,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": axis(x),
        "yaxis": axis(y),
    }
    return _plain({"data": traces, "layout": defaults | layout})


def _plain(value: Any) -> Any:
    """As JSON values. Plotly reads tags in any text, so all text is escaped."""
    if isinstance(value, str):
        return html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":  # far quicker than one by one
        scale = np.abs(value[(is_finite := np.isfinite(value))]).max(initial=1e-30)
        digits = value.astype(float).round(5 - math.floor(math.log10(scale)))
        return np.where(is_finite, digits, None).tolist()  # type: ignore[call-overload]
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def style(at: int) -> dict[str, Any]:
    """The marker and line of the series numbered `at`. Shapes differ as well as colours."""
    colour = COLOURS[at % len(COLOURS)]
    marker = {"color": colour, "symbol": SYMBOLS[at % len(SYMBOLS)], "size": 8}
    return {"marker": marker, "line": {"color": colour}}


def hover(texts: Sequence[Any]) -> dict[str, Any]:
    """The part of a trace that shows `texts[i]` when the pointer is on point i."""
    return {"hovertext": texts, "hoverinfo": "text"}


def named_axis(names: Sequence[str], title: str = "", **more: Any) -> dict[str, Any]:
    """An axis on which position i is called names[i], even if names repeat or look like numbers."""
    return {"title": title, "tickvals": range(len(names)), "ticktext": names} | more


def percent_axis(title: str) -> dict[str, Any]:
    """An axis that shows fractions as 0% to 100%."""
    return {"title": title, "range": [0, 1.06], "tickformat": ".0%"}


def spaced(points: np.ndarray) -> list[int]:
    """The positions of those (n, 2) points that have room for a label, earlier ones first."""
    cells = (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12) * _LABEL_CELLS
    chosen: list[int] = []
    for at, cell in enumerate(cells):
        if (np.abs(cells[chosen] - cell) >= 1).any(axis=1).all():
            chosen.append(at)
    return chosen


def bars(values: Sequence[float | None], texts: Sequence[str]) -> dict[str, Any]:
    """A trace of horizontal bars, each labelled with its text."""
    labels = {"text": texts, "textangle": 0, "constraintext": "none", "cliponaxis": False}
    trace = {"type": "bar", "orientation": "h", "x": values, "y": range(len(values))}
    return trace | labels | {"hoverinfo": "skip"}


def precision_curves(curves: dict[str, list[float]]) -> Figure:
    """A plot of each named curve's precision at CUTOFFS. A single curve shows its values."""
    traces = [
        {"x": range(len(CUTOFFS)), "y": values, "name": name, "cliponaxis": False}
        | {"mode": "lines+markers" + "+text" * (len(curves) == 1), "textposition": "top center"}
        | {"text": [f"{100 * value:.1f}" for value in values]}
        | hover([f"{name}\nP@{k} {value:.1%}" for k, value in zip(CUTOFFS, values, strict=True)])
        | style(at)
        for at, (name, values) in enumerate(curves.items())
    ]
    x = named_axis([str(k) for k in CUTOFFS], "k", range=[-0.4, len(CUTOFFS) - 0.6])
    height = 280 if len(curves) == 1 else 380
    return figure(traces, x=x, y=percent_axis("precision at k"), height=height)


def links(points: np.ndarray) -> dict[str, Any]:
    """A trace of grey lines, each from `points[0, i]` to `points[1, i]`."""
    x, y = np.stack([*points, np.full_like(points[0], np.nan)], axis=1).reshape(-1, 2).T
    line = {"color": "#c4c9d1", "width": 1}
    return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def linked_words(
    languages: Sequence[str],
    words: Sequence[Sequence[str]],
    points: Sequence[np.ndarray],
    linked: bool = True,
) -> Figure:
    """A plot of two languages' words at `points`. If `linked`, lines join those of one index.

    The browser names as many as fit, and more on zooming in.
    """
    traces = [links(np.round(points, 4))] if linked else []
    both = [f"{a} → {b}" for a, b in zip(*words, strict=False)]
    for side, language in enumerate(languages):
        x, y = points[side].round(4).T
        traces.append(
            {"x": x, "y": y, "name": language, "mode": "markers+text", "cliponaxis": False}
            | {"meta": {"labels": words[side]}}
            | {"textposition": ("top center", "bottom center")[side]}
            | {"textfont": {"color": (BLUE, "#9a5b00")[side], "size": 12, "shadow": _HALO}}
            | {"marker": style(side)["marker"] | {"size": 6, "opacity": 0.7}}
            | hover(both if linked else words[side])
        )
    axis = {"showticklabels": False, "showgrid": False}
    return figure(traces, x=axis, y=axis, height=520, zoom=True, plot_bgcolor="#fafbfc")
