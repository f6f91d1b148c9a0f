"""Take the README's picture of a report: its overview beside the page of one pair."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from bench_report import FIRST_SCREEN_DRAWN, chromium

WIDTHS, HEIGHT = (560, 760), 730


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="a run with a report and fr-en")
    parser.add_argument("picture", type=Path, metavar="PNG")
    args = parser.parse_args()
    report = args.out.resolve() / "report"
    pages = report / "index.html", min(report.glob("c*_fr~en.html"))
    frames = "".join(
        f'<iframe src="{page.as_uri()}" width="{width}" height="{HEIGHT}" scrolling="no"'
        ' style="flex: none; border: 1px solid #9ca3af; box-sizing: border-box"></iframe>'
        for page, width in zip(pages, WIDTHS, strict=True)
    )
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        both = Path(folder, "both.html")
        both.write_text(f'<body style="margin: 0; display: flex; gap: 12px">{frames}')
        browser = chromium(playwright)
        tab = browser.new_page(viewport={"width": sum(WIDTHS) + 12, "height": HEIGHT})
        tab.set_default_timeout(120_000)
        tab.goto(both.as_uri())
        for frame in tab.frames[1:]:
            frame.wait_for_function(FIRST_SCREEN_DRAWN)
        tab.screenshot(path=args.picture)


if __name__ == "__main__":
    main()
