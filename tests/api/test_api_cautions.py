"""Commands that are valid or nearly so, but not what the user meant."""

import pytest

from distbli import DistbliError, open_run
from distbli.store.folder import RunFolder


@pytest.fixture
def warnings(command, tmp_path):
    def of_dry_run(*overrides):
        done = command("run", "--dry-run", f"out={tmp_path / 'out'}", "pairs=[fr-en]", *overrides)
        assert done.status == 0
        return done.err

    return of_dry_run


def test_unused_and_missing_seeds(warnings, tmp_path):
    (tmp_path / "fr-en.txt").write_text("chien dog\n")
    seeds = f"data.seeds={tmp_path}"
    assert "method=auto leaves out data.seeds" in warnings(seeds, "method=auto")
    assert warnings(seeds) == ""
    assert "no dictionary for en-fr," in warnings(seeds, "method=supervised", "pairs=[fr-en,en-fr]")


def test_gold_that_scores_nothing(warnings, tmp_path):
    (tmp_path / "words.txt").write_text("chien dog\n")
    assert "such as fr-en.txt" in warnings(f"data.gold={tmp_path}")
    assert warnings() == ""


def test_resuming_without_the_gold(warnings, sample_run, tmp_path):
    resume = f"out={sample_run}", "method.anneal.words=1000"
    assert warnings(*resume) == ""
    assert "dropped" not in warnings(*resume, f"data.gold={tmp_path}")


@pytest.mark.parametrize("name", ["report", "compare", "export", "translate"])
def test_out_is_no_setting_of_the_reading_commands(command, capfdbinary, name):
    with pytest.raises(SystemExit, match="2"):
        command(name, "out=runs/demo", *["fr-en"] * (name == "translate"))
    assert b"without out=" in capfdbinary.readouterr().err


def test_a_pair_is_no_tuple(sample_run):
    with pytest.raises(DistbliError, match="such as 'fr-en'"):
        open_run(sample_run).pair(("fr", "en"))


def test_a_folder_of_document_analyses_is_not_waiting_for_results(command, tmp_path, monkeypatch):
    with RunFolder(tmp_path).writing():
        monkeypatch.setattr("distbli.store.analyses.read_analyses", lambda folder: [{}])
    for name, *more in (["compare"], ["export"], ["export", "lexicon"], ["translate", "fr-en"]):
        assert "holds analyses of documents" in command(name, tmp_path, *more).err
