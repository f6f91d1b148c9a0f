"""Time `distbli report` on a run, and the opening of its overview in Chromium.

Exits with 1 if a target is missed. They are set for a run of 462 directions.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path
from statistics import median

from measure import measure
from playwright.sync_api import Browser, Playwright, sync_playwright

TARGETS = {"build, s": 60, "build, peak GB": 2, "overview drawn, s": 2}
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FIRST_SCREEN_DRAWN = """
performance.getEntriesByName("first-contentful-paint").length &&
[...document.querySelectorAll(".plot:not(.drawn)")]
    .every(plot => !plot.offsetParent || plot.getBoundingClientRect().top > innerHeight)
"""


def chromium(playwright: Playwright) -> Browser:
    path = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    return playwright.chromium.launch(executable_path=path, args=FLAGS.split())


def seconds_to_open(page: Path) -> float:
    """The median of three, each with an empty cache, until the first screen is complete."""
    times = []
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        for _ in range(3):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(page.resolve().as_uri())
            tab.wait_for_function(FIRST_SCREEN_DRAWN)
            times.append(time.perf_counter() - started)
            tab.close()
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="the out of a run")
    out = parser.parse_args().out
    usage = measure([sys.executable, "-m", "distbli", "report", str(out)])
    if usage.status:
        sys.exit(usage.status)
    files = list((out / "report").iterdir())
    print(
        f"{len(files):,} files, {sum(file.stat().st_size for file in files) / 1e6:,.0f} MB, {usage}"
    )
    measured = usage.wall_seconds, usage.peak_gb, seconds_to_open(out / "report/index.html")
    rows = list(zip(TARGETS.items(), measured, strict=True))
    for (name, target), value in rows:
        print(f"{name:<18} {value:8.2f}  target {target:,}{'  MISSED' * (value > target)}")
    sys.exit(any(value > target for (_, target), value in rows))


if __name__ == "__main__":
    main()
