"""Fit the ranker's weights, and report on them with each language left out of the fit.

Only MUSE-OPEN/fit and MUSE's 0-5000 files are fitted on. MUSE-OPEN/test, the 5000-6500 files and
FreeDict are measured on. `make ranker` makes the runs and calls this.
"""

import argparse
import json
import pickle
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from measures import print_report
from pairs import ENGLISH, Direction, Sources, made_directions, stored_directions
from recipes import RECIPES, fit_set

from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.stored import method_of, read_encodings
from distbli.rank import weights
from distbli.store.results import open_folder, provenance_of, read_results

_VERSION = 2
_FITTED_ON = (
    "MUSE's dictionaries (Conneau et al. 2018) between English and {count} languages: their "
    "training words only, on the vectors of spaCy's models"
)
# MUSE gives it in traditional characters and the vectors have simplified ones, so that right
# answers would be taught as wrong. It is still measured.
_MISLABELLED = {("en", "zh")}


def _fitted(
    name: str, directions: list[Direction], without: Collection[str], base: list[weights.Weights]
) -> dict[str, Any]:
    used = [one for one in directions if one.is_fitted and not set(one.languages) & set(without)]
    used = [one for one in used if one.languages not in _MISLABELLED]
    parts = [own for one in used for part, own in one.parts.items() if part.startswith("fit")]
    count = len({language for one in used for language in one.languages}) - 1
    about = {
        "version": _VERSION,
        "fitted_on": _FITTED_ON.format(count=count),
        "licence": "CC BY-NC 4.0",
    }
    return {"about": about} | fit_set(name, parts, base)


def _encoded_languages(runs: list[str]) -> dict[str, np.ndarray]:
    found = {}
    for folder in map(open_folder, runs):
        for row in read_results(folder):
            if row["status"] == "aligned" and method_of(row).encoder and row["src"] not in found:
                files = provenance_of(row).encoded
                found[row["src"]] = read_encodings(folder, files.source if files else [])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    for name in ("vectors", "muse", "muse_open", "cache"):
        add(name, type=Path)
    add("--fit", nargs="+", required=True, metavar="RUN", help="runs to fit on and to measure")
    add("--check", nargs="*", default=[], metavar="RUN", help="runs only to measure")
    add(
        "--sets",
        nargs="+",
        choices=sorted(RECIPES.keys() - {"mixed", "weak", "bridges"}),
        default=["spelling", "geometry"],
    )
    add("--freedict", type=Path, help="a folder of en-<lang>.tsv")
    add("--folds", type=int, default=7, help="groups of languages to leave out in turn")
    add("--holds-with", nargs="*", default=[], help="encoders that the report bears out")
    args = parser.parse_args()
    sources = Sources(args.vectors, args.muse, args.muse_open, args.freedict, args.cache)
    sources.cache.mkdir(parents=True, exist_ok=True)
    with_gold = {file.name.partition("-")[0] for file in args.muse_open.glob("fit/*")}
    languages = sorted(with_gold & find_vectors(args.vectors).keys() - {ENGLISH})
    folds = [languages[at :: args.folds] for at in range(args.folds)]

    for name in args.sets:
        encoded = _encoded_languages(args.fit) if name.startswith("encoder") else {}
        directions = list(made_directions(sources, name, encoded))
        for run in args.fit + args.check:
            directions += stored_directions(sources, run, name, run in args.fit)
        held_out = []
        for without in [*folds, []]:
            # A set that builds on another takes the one that has not seen these languages either,
            # if that was fitted in this cache, and else the shipped one.
            file = sources.cache / f"without {' '.join(without)}"
            sets = pickle.loads(file.read_bytes()) if file.exists() else {}
            base = [sets.get(one) or weights.load(one) for one in [RECIPES[name].base] if one]
            stored = _fitted(name, directions, without, base)
            file.write_bytes(pickle.dumps(sets := sets | {name: weights.Weights.of(stored)}))
            tested = (one for one in directions if set(one.languages) & set(without))
            held_out += [(one, [*base, sets[name]]) for one in tested]
        print_report(name, held_out, args.muse)
        if name.startswith("encoder"):
            stored["about"]["holds_with"] = args.holds_with
        text = json.dumps(stored, separators=(",", ":"))
        Path(weights.__file__).with_name(f"{name}.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
