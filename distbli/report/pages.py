"""Writing the report's pages: escaping templates, and the files that all pages share."""

from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import msgspec

from distbli.report.terms import anchor, terms_in
from distbli.store.folder import RunFolder
from distbli.store.schemas import FORMAT_VERSION

REPORT = "report"
OVERVIEW = "index.html"
_SCRIPTS = ("common", "figures", "results", "word_lists")  # a page loads them as one file


def percent(value: float | None) -> str:
    """A fraction as a percentage with one decimal and no sign, or a dash for None."""
    return "–" if value is None else f"{100 * value:.1f}"


def decimal(value: float | None) -> str:
    """A number with two decimals, or a dash for None."""
    return "–" if value is None else f"{value:.2f}"


def count(value: float | None) -> str:
    """A whole number with commas between its thousands, or a dash for None."""
    return "–" if value is None else f"{value:,.0f}"


def plural(number: int, noun: str) -> str:
    """The number and the noun, as in "1 word" and "2,000 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """A time in seconds, minutes or hours, whichever suits its length."""
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("distbli.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = percent, decimal, count, plural, duration, anchor, terms_in
    environment.filters |= {one.__name__: one for one in filters}
    environment.globals |= {"version": version("distbli"), "format_version": FORMAT_VERSION}
    environment.policies["json.dumps_function"] = lambda v, **_: msgspec.json.encode(v).decode()
    return environment


def write_page(folder: RunFolder, name: str, template: str, /, **values: Any) -> None:
    """Render a template that extends base.html, as OUT/report/NAME.

    It needs a `title`, and the `topics` that choose among the senses of its terms.
    """
    text = _templates().get_template(template).render(values)
    folder.write_bytes(text.encode(), REPORT, name)


def write_assets(folder: RunFolder) -> None:
    """Copy the style, the script and plotly.js beside the pages, so that they need no network."""
    own = files("distbli.report") / "static"
    plotly = files("plotly") / "package_data" / "plotly.min.js"
    scripts = b"\n".join((own / f"{name}.js").read_bytes() for name in _SCRIPTS)
    folder.write_bytes(scripts, REPORT, "report.js")
    for asset in (own / "report.css", plotly):
        folder.write_bytes(asset.read_bytes(), REPORT, asset.name)
