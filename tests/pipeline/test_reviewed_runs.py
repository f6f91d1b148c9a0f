"""What a run keeps and takes for the sake of glossaries: capitals, and seeds for some pairs."""

import json
import shutil

import pytest

import distbli
from distbli.formats.tables.writers import write_vectors
from distbli.formats.vectors.vector_files import read_vectors


def test_capitals_are_kept_beside_the_words_and_realign_nothing(run_here, vector_files, tmp_path):
    folder, out = shutil.copytree(vector_files, tmp_path / "vectors"), tmp_path / "out"
    job = f"data.vectors={folder}", "pairs=[es-pt]", f"out={out}"
    made = json.loads(run_here(*job).rows["es-pt"]["provenance"])
    words, vectors = distbli.read_vectors(folder / "pt.vec")
    write_vectors(folder / "pt.vec", [word.replace("mulher", "Mulher") for word in words], vectors)
    again = run_here(*job)
    assert not {"start", "restart", "finish"} & set(again.stages)
    assert json.loads(again.rows["es-pt"]["provenance"])["vectors"] == made["vectors"]

    def printed():
        return distbli.open_run(out).term_sheet(["MUJER"], ["es-pt"])["pt"].to_pylist()

    assert printed() == ["Mulher"]
    assert distbli.open_run(out).pair("es-pt").translate("mujer")[0].target == "mulher"
    shutil.rmtree(out / "spellings")
    assert printed() == ["mulher"]
    assert "finish" not in run_here(*job).stages
    shutil.rmtree(folder)
    assert printed() == ["Mulher"]


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_a_words_first_spelling_is_its_usual_one(tmp_path, gap):
    words = ["der", "Preis", "Der", "preis", "Paris", "Rom"]
    (file := tmp_path / "de.vec").write_text("".join(f"{w}{gap}1{gap}2\n" for w in words))
    (order := tmp_path / "order.txt").write_text("Rom\nder\nPreis\n")
    assert read_vectors(file, max_words=3).spellings == ["Preis", "Paris"]
    assert read_vectors(file, max_words=3, frequencies=order).spellings == ["Rom", "Preis"]


def test_mixed_takes_seeds_where_there_are_some_and_is_auto_elsewhere(
    run_here, vector_files, gold, tmp_path
):
    (seeds := tmp_path / "seeds").mkdir()
    rows = "".join(f"{a},{b},approved\n" for a, b in gold("es", "pt"))
    (seeds / "es-pt.csv").write_text(f"es,pt,status\n{rows}")
    (seeds / "es-it.csv").write_text("es,it\ntarjeta regalo,carta regalo\n")
    job = f"data.vectors={vector_files}", "pairs=[es-pt,pt-es,es-it]", f"out={tmp_path / 'out'}"
    auto = run_here(*job).rows
    mixed = run_here(*job, "method=mixed", f"data.seeds={seeds}").rows
    starts = {"es-it": "identical", "es-pt": "seeds", "pt-es": "seeds"}
    assert {pair: row["start"] for pair, row in mixed.items()} == starts
    maps = [json.loads(rows["es-it"]["provenance"])["map"] for rows in (auto, mixed)]
    assert maps[0] == maps[1]
    sheet = seeds / "es-pt.csv"
    both = run_here(*job, "method=mixed", f"data.seeds={sheet}").rows
    assert {pair: row["start"] for pair, row in both.items()} == starts
