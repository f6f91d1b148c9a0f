"""`distbli compare --table pairs`: its figures against scipy, its cautions, and its formats."""

import re
import shutil
import subprocess
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

from distbli.evaluation.significance import holm, paired_p, randomisation_p
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.run_config import SAMPLE
from distbli.report.grids import latex_text

ODD = "a_b--c|<i>&50%[x]{y}$#~^\\"


def result(method, pair, right, seed=0, words=range(100)):
    """The first `right` of 100 words are right."""
    ranks = {f"w{at}": 1 if at < right else None for at in words}
    return method, seed, pair, np.mean([rank == 1 for rank in ranks.values()]), ranks


@pytest.fixture
def cells(command, tmp_path):
    def read(*arguments):
        file = tmp_path / "pairs.parquet"
        assert command("compare", *arguments, "--table", "pairs", "-o", file) == (0, "", "")
        table = pd.read_parquet(file)
        table["pair"] = (table["src"] + "-" + table["tgt"]).fillna("mean")
        return table.set_index(["config", "pair"])

    return read


@pytest.fixture
def three(made_up):
    scores = {"new": (70, 50), "near": (64, 50), "old": (40, 55)}
    pairs = "de-en", "fr-en"
    return made_up([result(m, pairs[at], own[at]) for m, own in scores.items() for at in (0, 1)])


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (6, 0), (5, 5), (40, 22), (300, 420)])
def test_right_or_wrong_words_get_mcnemars_exact_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert randomisation_p([1] * wins + [-1] * losses + [0] * 50) == pytest.approx(expected)


def test_other_gaps_get_the_test_of_all_their_sign_flips(rng):
    gaps = rng.choice([-1, -0.25, 0.1, 0.5, 0.75, 1], 14)
    theirs = stats.permutation_test([gaps], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert randomisation_p(gaps) == pytest.approx(theirs.pvalue)
    many = [1] * 2600 + [-1] * 2400
    assert randomisation_p(many) == pytest.approx(stats.binomtest(2600, 5000).pvalue, rel=0.1)


def test_repeated_evidence_does_not_count_twice():
    own, other = ({f"w{at}": float(at < right) for at in range(50)} for right in (30, 22))

    def p(*directions):
        return paired_p([(tuple(one), own, other) for one in directions], 0.16)

    assert p("ab", "ac") == p("ab") > 10 * p("ab", "cd")
    assert p("ab", "ba") > p("ab") / 2
    assert paired_p([(("a", "b"), own, other)], -0.1) == 1


def test_holm():
    assert holm([0.04, 0.01, 0.011, 0.5], 4) == pytest.approx([0.08, 0.04, 0.04, 0.5])
    assert holm([0.2, 0.01], 10) == pytest.approx([1, 0.1])


def test_each_score_is_tested_against_the_best_among_all_comparisons(three, cells, command):
    found = cells(three)
    assert found["value"]["old", "mean"] == pytest.approx(0.475)
    assert set(found.query("best == 1").index) == {
        ("new", "de-en"),
        ("old", "fr-en"),
        ("new", "mean"),
    }
    # Six words against none is significant alone, and not as one of nine comparisons.
    near = found.loc["near", "de-en"]
    assert (near["against"], near["p"]) == ("new", pytest.approx(2 / 64))
    assert near["p_holm"] > 0.05
    text = command("compare", three, "--table", "pairs", "--format", "markdown")[1]
    assert "| new | **70.0** | 50.0 | **60.0** |" in text
    assert "| near | 64.0 | 50.0 | 57.0 |" in text
    assert "| old | 40.0<sup>†</sup> | **55.0** | 47.5<sup>†</sup> |" in text
    assert "correction for 9 comparisons" in text


def test_a_baseline_stands_first_and_needs_fewer_comparisons(three, command):
    arguments = "compare", three, "--table", "pairs", "--baseline", "near", "--pairs", "de-*"
    text = command(*arguments, "--config", "old", "--config", "near", "--config", "new")[1]
    assert re.findall(r"^(\w+) +(\S+) *$", text, re.M) == [
        ("near", "64.0"),
        ("old", "40.0†"),
        ("new", "*70.0†"),
    ]
    assert "differs from near at p < 0.05 with Holm's correction for 2 comparisons" in text


def test_a_ragged_sweep_is_marked(made_up, cells, command):
    out = made_up(
        [result("a", pair, 60 + 10 * seed, seed) for pair in ("de-en", "fr-en") for seed in (0, 1)]
        + [result("a", "it-en", 90), ("a", 0, "xx-en", None), ("b", 0, "de-en", "error")]
        + [result("b", "fr-en", 1, words=range(50))]
    )
    found = cells(out)
    assert found["marks"]["b"].to_dict() == {"de-en": "en", "fr-en": "du", "mean": "denu"}
    assert found.loc[("a", "mean"), ["value", "seed_sd"]].tolist() == pytest.approx(
        [0.65, np.std([0.6, 0.7], ddof=1)]
    )
    assert not found["best"]["a", "it-en"]
    text = command("compare", out, "--table", "pairs")[1]
    assert "65.0±7.1" in text
    assert "directions that all configs have: de-en; fr-en." in text
    assert "Left out, without any score: 1 direction." in text


@pytest.fixture(scope="module")
def leaky(without_ray, narrow_sample, tmp_path_factory):
    """Two seeds of auto, and of supervised with a fifth of the gold's words among its seeds."""
    folder = tmp_path_factory.mktemp("leaky")
    for name in ("es", "pt"):
        write_vectors(folder / f"{name}.vec", *narrow_sample(name, 600))
    gold = pd.read_csv(SAMPLE / "gold/es-pt.tsv.gz", sep="\t", keep_default_na=False)
    (folder / "seeds").mkdir()
    seeds = gold[gold["source"].isin(gold["source"].unique()[::5])]
    seeds.to_csv(folder / "seeds/es-pt.tsv", sep="\t", index=False)
    data = f"data.vectors={folder}", f"data.gold={SAMPLE / 'gold'}", f"data.seeds={folder}/seeds"
    quick = "method.contrastive=false", "method.rounds=[600]", "dictionary.max_words=0"
    sweep = "pairs=[es-pt]", "method=auto,supervised", "seed=0,1"
    without_ray("run", *data, *quick, *sweep, f"out={folder / 'out'}")
    split = f"data.seeds={SAMPLE / 'gold'}", "method=supervised"
    without_ray("run", *data, *quick, *sweep, *split, f"out={folder / 'split'}")
    return folder / "out"


@pytest.mark.parametrize("name", ["pairs", "configs", "sources"])
def test_seeds_that_repeat_one_alignment_give_no_spread(leaky, command, name):
    text = command("compare", leaky, "--table", name)[1]
    assert not re.search(r"±|\b0\.0\b", text)
    assert "no sign of stability: auto (1 of 1 direction); supervised (1 of 1 direction)" in text


def test_seeds_that_hold_out_other_words_keep_their_spread(leaky, command):
    text = command("compare", leaky.parent / "split", "--table", "pairs")[1]
    assert "±" in text
    assert "stability" not in text
    assert "inflates" not in text


@pytest.mark.parametrize("name", ["pairs", "configs", "differences", "targets"])
def test_test_words_among_the_seeds_are_named_in_every_table(leaky, command, name):
    share = 100 * pq.read_table(leaky / "results").to_pandas()["seed_overlap"].max()
    text = command("compare", leaky, "--table", name, "--format", "markdown")[1]
    assert f"inflates the score: supervised (up to {share:.3g}%)" in text
    assert "Only some configs have a seed dictionary (supervised)" in text


def test_every_measure_is_tested_on_its_own_words(sample_run, cells):
    found = cells(sample_run, "--measure", "p_at_1_different,p_at_1_all,signal", "--pairs", "fr-en")
    results = pd.read_parquet(sample_run / "results").query("src == 'fr' and tgt == 'en'")
    words = pd.read_parquet(sample_run / "predictions").query("src == 'fr' and tgt == 'en'")
    differs = [word not in gold for word, gold in zip(words["source"], words["gold"], strict=True)]
    for measure, own in (("p_at_1_all", words), ("p_at_1_different", words[differs])):
        rows = found[found["measure"] == measure]
        assert sorted(rows["value"]) == sorted(results[measure])
        right = own.pivot(index="source", columns="config_id", values="rank").eq(1).astype(int)
        gaps = right.iloc[:, 0] - right.iloc[:, 1]
        expected = stats.binomtest((gaps > 0).sum(), (gaps != 0).sum()).pvalue
        assert rows["p"].dropna().item() == pytest.approx(expected, abs=1e-11)
    assert found[found["measure"] == "signal"]["p"].isna().all()


@pytest.fixture
def wide(made_up, command):
    pairs = [f"{a}-{b}" for a, b in permutations(["de", "en", "es", "fr", "pt_BR", "no"], 2)]
    names = ODD, "a long name=" * 4, "[plain]"
    out = made_up(
        result(name, pair, 30 * at + seed + 1, seed)
        for at, name in enumerate(names)
        for pair in pairs
        for seed in (0, 1)
    )
    return lambda kind: command("compare", out, "--table", "pairs", "--format", kind)[1]


def test_names_stay_text_and_no_column_is_lost(wide):
    assert r"| a_b--c\|\<i\>\&50%\[x\]{y}\$#\~^\\ | 1.5 ±0.7<sup>†u</sup> |" in wide("markdown")
    latex = wide("latex")
    assert latex_text(ODD) in latex
    assert f"a (1) is {'a long name=' * 4}." in latex
    assert latex_text("a--b 1–2") == "a-{}-b 1--2"
    assert latex.count(r"\textbf{61.5}") == 31
    assert latex.count(r"\begin{table}") > 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_the_latex_compiles_and_fits_an_articles_page(wide, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(preamble + wide("latex") + r"\end{document}")
    command = "pdflatex", "-halt-on-error", "paper.tex"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--table pairs --baseline zzz", "must name one config"),
        ("--baseline old", "goes with --table pairs"),
        ("--table pairs --measure p_at_1,p_at_2", "'p_at_2' is none of"),
        ("--pairs fr-xx", "unknown language 'xx'"),
        ("--pairs en-fr", "no result is of en-fr"),
    ],
)
def test_bad_arguments_get_one_line(three, command, arguments, message):
    status, _, error = command("compare", three, *arguments.split())
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
