"""`distbli compare` against independent queries, and its formats."""

import io
from itertools import permutations
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from distbli.evaluation.bootstrap import cluster_interval, share_interval, stratified_interval
from distbli.store.folder import RunFolder

QUERY = Path(__file__).parents[2] / "docs" / "means.sql"
PAIRS = [f"{a}-{b}" for a, b in permutations(["de", "en", "es", "fr", "no"], 2)]


@pytest.fixture
def sweep(made_up):
    """Ragged on purpose: errors, failures, a pair without gold, and missing pairs and seeds."""
    rng, results = np.random.default_rng(0), []
    for at, method in enumerate(["a", "b", "c"]):
        for seed in range(3 - at):
            for pair in PAIRS[at : len(PAIRS) - seed]:
                score = rng.choice([rng.uniform(0.3, 0.9), 0.01, -1], p=[0.8, 0.1, 0.1])
                score = "error" if score < 0 else None if pair == "es-fr" else float(score)
                results.append((method, seed, pair, score))
    return made_up([*results, ("a", 0, "xx-en", "error")])


@pytest.fixture
def table(command, tmp_path):
    def read(*arguments):
        assert command("compare", *arguments, "-o", tmp_path / "t.parquet") == (0, "", "")
        return pd.read_parquet(tmp_path / "t.parquet")

    return read


def documented_means(out):
    return duckdb.sql(QUERY.read_text().replace("OUT/", f"{out}/")).df()


def assert_same(ours, theirs):
    ours = ours[list(theirs)].reset_index(drop=True)
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-9)


def test_means_equal_the_documented_query(sweep, table):
    theirs = documented_means(sweep)
    assert theirs["errors"].sum() > 0
    assert (theirs["mean"] != theirs["shared_mean"]).any()
    assert_same(table(sweep), theirs)


def test_means_of_a_real_run_equal_the_documented_query(sample_run, table):
    assert_same(table(sample_run), documented_means(sample_run))


def scores_by_pandas(out):
    rows = pd.read_parquet(out / "results")
    scorable = rows.groupby(["src", "tgt"])["p_at_1"].transform("count") > 0
    rows.loc[scorable & (rows["status"] == "error"), "p_at_1"] = 0
    return rows.dropna(subset="p_at_1")


@pytest.mark.parametrize(("name", "side"), [("sources", "src"), ("targets", "tgt")])
def test_language_means_equal_pandas(sweep, table, name, side):
    directions = scores_by_pandas(sweep).groupby(["method", "src", "tgt"])["p_at_1"].mean()
    theirs = directions.groupby(["method", side]).mean().to_dict()
    ours = table(sweep, "--table", name).set_index(["config", side])["mean"].dropna().to_dict()
    assert ours == pytest.approx(theirs)


def test_seed_spread_and_differences_equal_pandas(sweep, table):
    rows = scores_by_pandas(sweep)
    spread = table(sweep).set_index("config")["seed_sd"]
    for method in "ab":
        own = rows[rows["method"] == method].pivot(
            index=["src", "tgt"], columns="seed", values="p_at_1"
        )
        assert spread[method] == pytest.approx(own.dropna().mean().std())
    assert np.isnan(spread["c"])

    scores = rows.pivot_table(index=["src", "tgt"], columns="method", values="p_at_1")
    found = table(sweep, "--table", "differences")
    assert len(found) == 3
    for row in found.itertuples():
        gaps = (scores[row.config] - scores[row.other]).dropna()
        assert (row.pairs, row.difference) == (len(gaps), pytest.approx(gaps.mean()))
        assert row.low < row.difference < row.high
        assert (row.resampled, row.n_resampled) == (
            "language pairs",
            len(set(map(frozenset, gaps.index))),
        )


def test_a_config_does_not_win_by_skipping_or_failing_hard_pairs(made_up, table, command):
    out = made_up(
        [("thorough", 0, pair, score) for pair, score in [("fr-en", 0.8), ("zh-en", 0.2)]]
        + [("skips", 0, "fr-en", 0.7), ("fails", 0, "fr-en", 0.75), ("fails", 0, "zh-en", "error")]
        + [("fails", 0, "xx-en", "error")]
    )
    found = table(out)
    assert list(found["config"]) == ["thorough", "fails", "skips"]
    assert list(found["mean"]) == pytest.approx([0.5, 0.375, 0.7])
    text = command("compare", out)[1]
    assert "Counted as 0: 1 result" in text
    assert "In no mean: 1 result" in text


def test_few_pairs_are_compared_on_the_words_that_both_were_tested_on(made_up, table):
    everything = {f"w{at}": 1 if at < 60 else None for at in range(100)}
    held_out = {f"w{at}": 1 if at < 30 else 4 for at in range(20, 60)}
    out = made_up([("a", 0, "fr-en", 0.6, everything), ("b", 0, "fr-en", 0.25, held_out)])
    row = table(out, "--table", "differences").iloc[0]
    assert (row["difference"], row["resampled"], row["n_resampled"]) == (0.75, "words", 40)
    assert (row["low"], row["high"]) == pytest.approx((0.615, 0.875), abs=0.026)


@pytest.mark.parametrize("measure", ["p_at_1_all", "p_at_1_different"])
def test_every_measure_of_words_gets_an_interval_from_them(sample_run, table, measure):
    arguments = "--table", "differences", "--measure", measure, "--pairs", "fr-en"
    row = table(sample_run, *arguments).iloc[0]
    assert row["resampled"] == "words" and row["low"] <= row["difference"] <= row["high"]


def test_parts_of_a_config_are_merged_and_repeats_kept_apart(made_up, table):
    first = made_up([("a", 0, "fr-en", 0.8), ("b", 0, "fr-en", 0.5)], "first")
    second = made_up([("a", 0, "de-en", 0.6), ("b", 0, "fr-en", 0.4)], "second")
    found = table(first, second, first).set_index("config")["mean"].to_dict()
    assert found == pytest.approx({"a": 0.7, f"b in {first}": 0.5, f"b in {second}": 0.4})
    assert list(table(first, second, "--config", "a")["config"]) == ["a"]


def test_the_signal_stands_in_without_gold(made_up, table):
    row = table(made_up([("a", seed, "fr-en", None) for seed in (0, 1)])).iloc[0]
    assert (row["measure"], row["mean"]) == ("signal", 2.5)


def test_names_stay_text_in_every_format(made_up, command, tmp_path):
    out = made_up([("=a_b|<i>&50%[red]", 0, "fr-en", 0.5)])

    def written(*more):
        return command("compare", out, "--table", "configs", *more)[1]

    assert "=a_b|<i>&50%[red]" in written()
    assert r"| =a_b\|\<i\>\&50%\[red\] | 50.0 | 1/1 | 100.0% | 0 |" in written("--format=markdown")
    assert r"=a\_b\textbar{}\textless{}i\textgreater{}\&50\%{[}red] & 50.0 &" in written(
        "--format=latex"
    )
    row = pd.read_csv(io.StringIO(written("--format=csv"))).iloc[0]
    assert (row["config"], row["mean"]) == ("'=a_b|<i>&50%[red]", 0.5)
    written("-o", tmp_path / "t.tex")
    assert (tmp_path / "t.tex").read_text() == written("--format=latex")
    written("-o", tmp_path / "t.parquet")
    assert b"distbli_format_version" in pq.read_schema(tmp_path / "t.parquet").metadata


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--measure", "p_at_2"], "is none of p_at_1"),
        (["--measure", "mrr"], "no result has mrr"),
        (["--config", "zzz"], "choose among"),
        (["--format", "parquet"], "needs --output"),
        (["-o", "table.xlsx"], "must end in"),
    ],
)
def test_bad_arguments_get_one_line(made_up, command, arguments, message):
    status, _, error = command("compare", made_up([("a", 0, "fr-en", 0.5)]), *arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error


def test_the_output_cannot_land_among_the_runs_tables(made_up, command, tmp_path):
    out = made_up([("a", 0, "fr-en", 0.5)])
    assert "belongs to the run" in command("compare", out, "-o", out / "results/t.parquet")[2]
    assert "is a folder" in command("compare", out, "--format=csv", "-o", tmp_path)[2]
    assert command("compare", out, "-o", out / "t.parquet")[0] == 0
    assert len(list((out / "results").glob("t.*"))) == 0


@pytest.mark.parametrize("name", ["sheet.csv", "gold/fr-en.csv"])
def test_the_output_replaces_a_review_or_an_input_only_by_force(made_up, command, tmp_path, name):
    out, file = made_up([("a", 0, "fr-en", 0.5)]), tmp_path / name
    record = {"input_files": [str(tmp_path / "gold/fr-en.csv")]}
    RunFolder(out).write_json(record, "provenance", "a.json")
    file.parent.mkdir(exist_ok=True)
    text = "fr,en,en_status\nmaison,house,approved\n" if name == "sheet.csv" else "eau,water\n"
    file.write_text(text)
    status, _, error = command("compare", out, "-o", file)
    assert (status, "--force" in error, file.read_text()) == (2, True, text)
    assert command("compare", out, "-o", file, "--force")[0] == 0
    assert list(pd.read_csv(file)["mean"]) == [0.5]


@pytest.mark.parametrize("ending", ["csv", "parquet", "md", "tex"])
def test_its_own_output_is_replaced_without_force(made_up, command, tmp_path, ending):
    out = made_up([("a", 0, "fr-en", 0.5), ("b", 0, "fr-en", 0.4)])
    for table in ("pairs", "sources", "differences", "configs", "pairs"):
        assert command("compare", out, "--table", table, "-o", tmp_path / f"t.{ending}")[0] == 0


def test_runs_without_scores(made_up, command, tmp_path):
    assert "is not a run" in command("compare", tmp_path)[2]
    assert "no results yet" in command("compare", made_up([], "empty"))[2]
    status, text, _ = command("compare", made_up([("a", 0, "fr-en", "error")]))
    assert status == 0
    assert "In no mean: 1 result" in text


def test_intervals_agree_with_the_normal_approximation():
    values = np.random.default_rng(1).normal(2, 3, 200)
    expected = values.mean() + np.array([-1.96, 1.96]) * values.std() / len(values) ** 0.5
    assert cluster_interval([[v] for v in values]) == pytest.approx(expected, abs=0.03)
    # The reverse directions repeat the evidence, and must not narrow the interval.
    assert cluster_interval([[v, v] for v in values]) == pytest.approx(expected, abs=0.03)
    assert stratified_interval([values, [0.0] * 9]) == pytest.approx(expected / 2, abs=0.02)
    assert share_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
