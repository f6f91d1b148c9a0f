"""Print the accuracy tables of docs/benchmarks.md from finished runs, as Markdown.

python jobs/benchmarks/accuracy_tables.py OUT [OUT ...]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_labels, open_folder, read_results
from distbli.store.schemas import Piece

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)
MEASURES = ("p_at_1", "p_at_10", "mrr", "coverage", "p_at_1_all", "p_at_1_different")
Config = tuple[str, RunFolder, list[Row]]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def percent(values: Iterable[float | None]) -> str:
    """Their mean. A pair that ended in an error counts as 0."""
    return f"{100 * np.mean([value or 0 for value in values]):.1f}"


def cell(row: Row | None) -> str:
    if row is None or row["status"] == "error":
        return "error" if row else ""
    via = f" via {' '.join(row['via'])}" if row["via"] else ""
    return percent([row["p_at_1"]]) + ("" if row["status"] == "aligned" else " †") + via


def print_pairs(configs: list[Config]) -> None:
    columns = [{Piece.of(row).pair: row for row in rows} for _, _, rows in configs]
    pairs = sorted({pair for column in columns for pair in column})
    body = [[pair, *(cell(column.get(pair)) for column in columns)] for pair in pairs]
    for name in (*MEASURES, "copy_baseline", "seed_overlap"):
        body.append([name, *(percent(row[name] for row in rows) for _, _, rows in configs)])
    aligned = (sum(row["status"] == "aligned" for row in rows) for _, _, rows in configs)
    body.append(["aligned", *map(str, aligned)])
    print_table(["† unaligned", *(label for label, _, _ in configs)], body)


def confidence_row(folder: RunFolder, rows: list[Row]) -> list[str]:
    """Precision of the more confident half, then share kept and precision at each threshold."""
    confidences, rights, halves = [], [], []
    for row in rows:
        words = folder.read_piece("predictions", Piece.of(row)).to_pylist()
        words = sorted((w for w in words if w["tested"]), key=lambda word: -word["confidence"])
        confidences += [word["confidence"] for word in words]
        rights += (right := [word["rank"] == 1 for word in words])
        halves.append(float(np.mean(right[: len(right) // 2])) if words else 0.0)
    kept = [np.array(confidences) >= threshold for threshold in THRESHOLDS]
    cells = [f"{percent(np.array(rights)[k])} of {percent(k)}" if k.any() else "" for k in kept]
    return [percent(halves), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+")
    configs: list[Config] = []
    for folder in map(open_folder, parser.parse_args().runs):
        rows = [row for row in read_results(folder) if row["n_test"] or row["status"] == "error"]
        by_label, labels = defaultdict(list), config_labels(rows)
        for row in rows:
            by_label[labels[row["config_id"]]].append(row)
        configs += [(label, folder, own) for label, own in sorted(by_label.items())]
    print_pairs(configs)
    print_table(
        ["% right of % kept", "more confident half", *(f"≥ {cut}" for cut in THRESHOLDS)],
        ([label, *confidence_row(folder, rows)] for label, folder, rows in configs),
    )


if __name__ == "__main__":
    main()
