"""The tables that end a run: one row for each direction, and the means by config."""

from collections import defaultdict
from collections.abc import Iterator

from distbli.evaluation.aggregates import grouped, known_mean
from distbli.report.advice import advice
from distbli.report.grids import Grid, plain_console, print_grids
from distbli.report.wording import decimal, percent
from distbli.store.results import Row, config_labels, is_out_of_date, is_weak
from distbli.store.schemas import Piece

_SCORES = {"p_at_1": "P@1", "p_at_10": "P@10", "mrr": "MRR", "coverage": "coverage"}
_MEAN_SCORES = _SCORES | {"p_at_1_different": "P@1 other spelling", "copy_baseline": "copying"}


def print_summary(rows: list[Row], out: str) -> None:
    """Print a line for each result, each config's means, and what to do about any failures."""
    labels = config_labels(rows)
    points = [f"{labels[row['config_id']]} seed={row['seed']}" for row in rows]
    is_sweep = len({(row["config_id"], row["seed"]) for row in rows}) > 1
    is_scored = any(row["p_at_1"] is not None for row in rows)
    columns = {"config": points} if is_sweep else {}
    columns["pair"] = [Piece.of(row).pair for row in rows]
    columns["status"] = [
        f"{row['status']}, out of date" if is_out_of_date(row) else row["status"] for row in rows
    ]
    if any(row["via"] for row in rows):
        columns["via"] = [" ".join(row["via"]) for row in rows]
    text_columns = len(columns)
    columns["signal"] = [decimal(row["signal"], missing="-") for row in rows]
    if is_scored:
        for score, title in _SCORES.items():
            columns[title] = [percent(row[score], missing="-") for row in rows]
    print_grids([Grid.of_columns("", columns, names=text_columns), _means(rows, is_scored)])

    names = columns["pair"]
    if is_sweep:
        names = [f"{pair} ({point})" for pair, point in zip(names, points, strict=True)]
    console = plain_console()
    for line in (*_failures(rows, names), f"Results are in {out}"):
        console.print(line, soft_wrap=True)


def _means(rows: list[Row], is_scored: bool) -> Grid:
    """Unaligned pairs count in the means. Errors have no score, and `scored` shows that."""
    labels, cells = config_labels(rows), []
    for config_id, results in grouped(rows, lambda row: row["config_id"]).items():
        aligned = sum(row["status"] == "aligned" for row in results)
        line = [labels[config_id], config_id, f"{aligned}/{len(results)}"]
        if is_scored:
            line.append(f"{sum(row['p_at_1'] is not None for row in results)}/{len(results)}")
            means = (known_mean(row[score] for row in results) for score in _MEAN_SCORES)
            line += [percent(mean, missing="-") for mean in means]
        cells.append(line)
    scores = ["scored", *_MEAN_SCORES.values()] if is_scored else []
    return Grid("", ["mean of", "id", "aligned", *scores], cells, names=2)


def _failures(rows: list[Row], names: list[str]) -> Iterator[str]:
    unaligned = defaultdict(list)
    for row, name in zip(rows, names, strict=True):
        if row["status"] == "unaligned":
            unaligned[advice(row)].append(name)
        elif row["status"] == "error":
            yield f"{name} ended in an error: {row['error']}"
        elif is_weak(row):
            yield f"{name} has only a weak map: {row['reason']}."
        if is_out_of_date(row):
            yield f"{name} keeps its earlier result, which is {row['error']}"
    for next_step, failed in unaligned.items():
        verdict = "is unaligned, so do not use its dictionary"
        if len(failed) > 1:
            verdict = "are unaligned, so do not use their dictionaries"
        yield f"{', '.join(failed)} {verdict}: {next_step}."
