"""Run the experiments of Aldarmaki et al. (2018) on their vectors, and print the figures.

DATA holds fr-en.txt, ar-en.txt and the folders fr-en-s, fr-en-d and ar-en-s of <lang>.vec.gz.
Each data set becomes a run under OUT with its report. Running again resumes.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import median

from distbli.report.build import write_diagnosis, write_report
from distbli.report.comparison import Comparison
from distbli.report.experiments import paper_experiments
from distbli.report.grids import Grid, markdown
from distbli.report.run_results import Result, Runs
from distbli.store.results import open_folder

DATA_SETS = ("fr-en-s", "fr-en-d", "ar-en-s")
BASELINE = {"method.seeds.count": "2000", "method.seeds.noise": "0.0"}
NEAR = 1.01  # a restart within this factor of the least loss has found the same basin


def restarts(greedy: dict[str, Result]) -> Grid:
    losses = {
        init: one.folder.read_piece("restarts", one.piece)["loss"].to_pylist()
        for init, one in greedy.items()
    }
    least = min(map(min, losses.values()))
    rows = [
        [
            init,
            f"{min(own):,.0f}",
            f"{median(own):,.0f}",
            f"{sum(loss <= NEAR * least for loss in own)} of {len(own)}",
        ]
        for init, own in losses.items()
    ]
    return Grid("Restarts", ["start", "least loss", "median loss", "within 1% of the least"], rows)


def describe(name: str, out: Path) -> None:
    folder = open_folder(out)
    runs = Runs([folder])
    greedy = {
        runs.settings[one.config]["method.greedy.init"]: one
        for one in runs.results
        if one.row["start"] == "greedy"
    }
    spectral = greedy["spectral"]
    grids = [curves.grid for views in paper_experiments(runs).values() for curves in views.values()]
    variants = [one.config for one in greedy.values()]
    variants += [config for config, own in runs.settings.items() if BASELINE.items() <= own.items()]
    grids += [Comparison(Runs([folder], variants), "p_at_1").grid("differences"), restarts(greedy)]
    print(f"## {name}\n", *map(markdown, grids), sep="\n")
    print(write_diagnosis(folder, spectral.piece.pair, config=spectral.piece.config_id))
    print(write_report(folder), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as ray.num_cpus=1")
    args = parser.parse_args()
    for name in DATA_SETS:
        settings = [
            "experiment=aldarmaki_starts,aldarmaki_seeds",
            f"data.vectors={args.data / name}",
            f"data.gold={args.data}",
            f"out={args.out / name}",
        ]
        command = [sys.executable, "-m", "distbli", "run", *settings, *args.overrides]
        if status := subprocess.run(command, stdout=sys.stderr).returncode:
            sys.exit(status)
        describe(name, args.out / name)


if __name__ == "__main__":
    main()
