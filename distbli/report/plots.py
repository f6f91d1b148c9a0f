"""Figures as plotly.js takes them. The browser draws them, so every script gets its own font."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from distbli.evaluation.measures import CUTOFFS
from distbli.report.wording import percent

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B7280")
BLUE, GREY = COLOURS[0], COLOURS[-1]
DOTTED = {"color": GREY, "dash": "dot", "width": 1}
FAINT = {"color": "#c4c9d1", "width": 1}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")
SCALE = "Viridis"
_AXIS = {"automargin": True, "zeroline": False, "gridcolor": "#e5e7eb"}
_HALO = "0 0 2px white, 0 0 2px white, 0 0 3px white"
_TEXT_COLOURS = (BLUE, "#9a5b00", "#00694d")  # of the first styles, dark enough to read


def figure(
    traces: Sequence[Trace],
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
        settings = {"title": given} if isinstance(given, str) else given
        title = {"text": settings.get("title", ""), "standoff": 8}
        return {**_AXIS, "fixedrange": not zoom, **settings, "title": title}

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


def series(
    points: Sequence[tuple[float, float | None]] | np.ndarray,
    *,
    style: int = 0,
    mode: str = "lines+markers",
    size: int = 8,
    labels: Sequence[str] | None = None,
    hover: Sequence[str] | None = None,
    **more: Any,
) -> Trace:
    """A trace of (x, y) `points`, with `labels` above them and `hover` texts under the pointer.

    Each `style` has its own shape as well as its own colour. `more` goes to plotly as it is.
    """
    x, y = np.array(points, float).reshape(-1, 2).T
    colour = COLOURS[style % len(COLOURS)]
    marker = {"color": colour, "symbol": _SYMBOLS[style % len(_SYMBOLS)], "size": size}
    trace = {"x": x, "y": y, "mode": mode, "marker": marker, "line": {"color": colour}}
    trace |= {"cliponaxis": False, "textposition": "top center", "hoverinfo": "skip"}
    if labels is not None:
        trace |= {"mode": f"{mode}+text", "text": labels}
    if hover is not None:
        trace |= {"hoverinfo": "text", "hovertext": hover}
    return trace | more


def named_axis(names: Sequence[str], title: str = "", **more: Any) -> dict[str, Any]:
    """An axis on which position i is called names[i], even if names repeat or look like numbers."""
    return {"title": title, "tickvals": range(len(names)), "ticktext": names} | more


def percent_axis(title: str) -> dict[str, Any]:
    """An axis that shows fractions as 0% to 100%."""
    return {"title": title, "range": [0, 1.06], "tickformat": ".0%"}


def precision_curves(curves: dict[str, list[float]]) -> Figure:
    """A plot of each named curve's precision at CUTOFFS. A single curve shows its values."""
    traces, is_single = [], len(curves) == 1
    for style, (name, values) in enumerate(curves.items()):
        texts = [f"{name}\nP@{k} {value:.1%}" for k, value in zip(CUTOFFS, values, strict=True)]
        labels = list(map(percent, values)) if is_single else None
        points = list(enumerate(values))
        traces.append(series(points, style=style, name=name, labels=labels, hover=texts))
    x = named_axis([str(k) for k in CUTOFFS], "k", range=[-0.4, len(CUTOFFS) - 0.6])
    return figure(traces, x=x, y=percent_axis("precision at k"), height=280 if is_single else 380)


def links(starts: np.ndarray, ends: np.ndarray) -> Trace:
    """A trace of grey lines, each from `starts[i]` to `ends[i]`."""
    points = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1)
    return series(points, mode="lines", line=FAINT, showlegend=False)


def words_at(points: np.ndarray, words: Sequence[str], *, style: int, **more: Any) -> Trace:
    """A trace of `words` at `points`. The browser names as many as fit, and more on zooming in."""
    font = {"color": _TEXT_COLOURS[style], "size": 12, "shadow": _HALO}
    more |= {"meta": {"labels": words}, "textfont": font}
    return series(points.round(4), style=style, mode="markers+text", size=6, **more)


def linked_words(
    languages: Sequence[str],
    words: Sequence[Sequence[str]],
    points: Sequence[np.ndarray],
    linked: bool = True,
) -> Figure:
    """A plot of two languages' words at `points`. If `linked`, lines join those of one index."""
    traces = [links(points[0].round(4), points[1].round(4))] if linked else []
    both = [f"{source} → {target}" for source, target in zip(words[0], words[1], strict=False)]
    for side, position in enumerate(("top center", "bottom center")):
        texts = both if linked else words[side]
        trace = words_at(points[side], words[side], style=side, hover=texts)
        traces.append(trace | {"name": languages[side], "textposition": position})
    axis = {"showticklabels": False, "showgrid": False}
    return figure(traces, x=axis, y=axis, height=520, zoom=True, plot_bgcolor="#fafbfc")
