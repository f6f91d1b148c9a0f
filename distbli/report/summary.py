"""The tables that end a run: one row for each direction, and the means by config."""

from collections import defaultdict
from functools import partial
from statistics import fmean

from rich.table import Table

from distbli.evaluation.aggregates import grouped
from distbli.report.advice import advice
from distbli.report.grids import Grid, plain_console, terminal_table
from distbli.store.results import Row, config_labels, is_out_of_date
from distbli.store.schemas import Piece

_SCORES = {"p_at_1": "P@1", "p_at_10": "P@10", "mrr": "MRR", "coverage": "coverage"}
_HONEST_SCORES = {"p_at_1_different": "P@1 other spelling", "copy_baseline": "copying"}


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def print_summary(rows: list[Row], out: str) -> None:
    """Print a line for each result, each config's means, and what to do about any failures."""
    console = plain_console()
    print_line = partial(console.print, soft_wrap=True)
    labels = config_labels(rows)
    is_sweep = len({(row["config_id"], row["seed"]) for row in rows}) > 1

    def point(row: Row) -> list[str]:
        return [f"{labels[row['config_id']]} seed={row['seed']}"] if is_sweep else []

    scored = any(row["p_at_1"] is not None for row in rows)
    scores = _SCORES if scored else {}
    routed = any(row["via"] for row in rows)
    left, cells = ["config"] * is_sweep + ["pair", "status"] + ["via"] * routed, []
    for row in rows:
        signal = "-" if row["signal"] is None else f"{row['signal']:.2f}"
        status = row["status"] + ", out of date" * is_out_of_date(row)
        names = [*point(row), Piece.of(row).pair, status, *[" ".join(row["via"])] * routed]
        cells.append([*names, signal, *(_percent(row[name]) for name in scores)])
    pairs = terminal_table(Grid("", [*left, "signal", *scores.values()], cells, len(left)))
    console.print(pairs, "", _means(rows, labels, scores | _HONEST_SCORES if scored else {}), "")
    unaligned = defaultdict(list)
    for row in rows:
        name = " ".join([Piece.of(row).pair, *(f"({label})" for label in point(row))])
        if row["status"] == "unaligned":
            unaligned[advice(row)].append(name)
        elif row["status"] == "error":
            print_line(f"{name} ended in an error: {row['error']}")
        if is_out_of_date(row):
            print_line(f"{name} keeps its earlier result, which is {row['error']}")
    for next_step, names in unaligned.items():
        verdict = "is unaligned, so do not use its dictionary"
        if len(names) > 1:
            verdict = "are unaligned, so do not use their dictionaries"
        print_line(f"{', '.join(names)} {verdict}: {next_step}.")
    print_line(f"Results are in {out}")


def _means(rows: list[Row], labels: dict[str, str], scores: dict[str, str]) -> Table:
    """Unaligned pairs count in the means. Errors have no score, and `scored` shows that."""
    header, cells = ["mean of", "id", "aligned", *["scored"] * bool(scores), *scores.values()], []
    for config_id, own in grouped(rows, lambda row: row["config_id"]).items():
        counts = [sum(row["status"] == "aligned" for row in own)]
        counts += [sum(row["p_at_1"] is not None for row in own)] * bool(scores)
        values = ([row[name] for row in own if row[name] is not None] for name in scores)
        means = (_percent(fmean(column) if column else None) for column in values)
        cells.append([labels[config_id], config_id, *(f"{n}/{len(own)}" for n in counts), *means])
    return terminal_table(Grid("", header, cells, names=2))
