"""Time `distbli report` on a run, and the opening of its overview in Chromium.

Exits with 1 if a target is missed. They are set for a run of 462 directions.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

TARGETS = {"build, s": 60, "build, peak MB": 2000, "overview drawn, s": 2}
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def seconds_to_open(page: Path) -> float:
    """The median of three, each with an empty cache, until the heat map is drawn."""
    times = []
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS.split())
        for _ in range(3):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(page.resolve().as_uri())
            tab.wait_for_function("document.querySelector('.plot.drawn')")
            times.append(time.perf_counter() - started)
            tab.close()
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="the out of a run")
    out = parser.parse_args().out
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "distbli", "report", out], check=True)
    seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    files = list((out / "report").iterdir())
    size = sum(file.stat().st_size for file in files) / 1e6
    print(
        f"{len(files):,} files, {size:,.0f} MB, {usage.ru_utime + usage.ru_stime:.1f} CPU seconds"
    )
    measured = seconds, usage.ru_maxrss * 1024 / 1e6, seconds_to_open(out / "report/index.html")
    rows = list(zip(TARGETS.items(), measured, strict=True))
    for (name, target), value in rows:
        print(f"{name:<18} {value:8.1f}  target {target:,}{'  MISSED' * (value > target)}")
    sys.exit(any(value > target for (_, target), value in rows))


if __name__ == "__main__":
    main()
