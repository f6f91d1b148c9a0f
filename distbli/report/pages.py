"""Writing the report's pages: escaping templates, and the files that all pages share."""

from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import msgspec

from distbli.core.messages import counted
from distbli.report.terms import anchor, terms_in
from distbli.report.wording import count, decimal, duration, percent
from distbli.store.folder import RunFolder
from distbli.store.schemas import FORMAT_VERSION

REPORT = "report"
OVERVIEW = "index.html"
Link = tuple[str, str]  # a page's title and file name
_SCRIPTS = ("common", "figures", "results", "word_lists", "term_list")  # loaded as one file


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
    filters = percent, decimal, count, counted, duration, anchor, terms_in
    environment.filters |= {function.__name__: function for function in filters}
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
    static = files("distbli.report") / "static"
    plotly = files("plotly") / "package_data" / "plotly.min.js"
    scripts = b"\n".join((static / f"{name}.js").read_bytes() for name in _SCRIPTS)
    folder.write_bytes(scripts, REPORT, "report.js")
    for asset in (static / "report.css", plotly):
        folder.write_bytes(asset.read_bytes(), REPORT, asset.name)
