"""`distbli lsa`, its page in the report and `distbli.analyse_documents`."""

import shutil

import pyarrow.parquet as pq
import pytest

from distbli import analyse_documents
from distbli.cli.main import main
from distbli.core.errors import InputError
from distbli.report.document_page import document_map, term_map
from distbli.store.schemas import FORMAT_VERSION, VERSION_KEY, Piece

TABLES = ("analyses", "dimensions", "documents", "terms", "queries", "symmetry")
HOSTILE = "<img src=x onerror=alert(1)>.txt"


@pytest.fixture(scope="module")
def text(tmp_path_factory, write_text, parallel_lines):
    names = [HOSTILE, *(f"d{n}.txt" for n in range(1, 8))]
    files = {}
    for side, lines in zip("xy", parallel_lines, strict=True):
        for n, name in enumerate(names):
            topic = [f"{side}pêche"] * {2: 9, 5: 2}.get(n, 0)
            own = lines[100 * n : 100 * n + 100]
            files[f"{side}/{name}"] = [f"{side}the " * 300, "Ottawa", *topic, *own]
    return write_text(tmp_path_factory.mktemp("documents") / "text", files)


@pytest.fixture(scope="module")
def finished(without_ray, text):
    settings = ("pairs=[x-y]", "queries=[xpêche, Ypêche]")
    return without_ray("lsa", f"data.text={text}", f"out={text.parent / 'out'}", *settings)


@pytest.fixture
def out(finished, text, tmp_path):
    return shutil.copytree(text.parent / "out", tmp_path / "out")


def read(out, table):
    return pq.read_table(out / f"lsa_{table}")


def lsa(text, out, *overrides):
    return main(["lsa", f"data.text={text}", f"out={out}", "pairs=[x-y]", *overrides])


def test_the_tables_hold_maps_queries_and_symmetry(finished, out):
    for table in TABLES:
        assert read(out, table).schema.metadata[VERSION_KEY.encode()] == b"%d" % FORMAT_VERSION
    assert len(read(out, "documents")) == 16
    assert max(read(out, "dimensions")["language_separation"].to_pylist()[:2]) == 1
    assert [row["term"] for row in read(out, "terms").to_pylist() if row["cognate"]] == ["ottawa"]
    best = [row for row in read(out, "queries").to_pylist() if row["rank"] == 1]
    assert [(row["term"], row["language"], row["document"], row["count"]) for row in best] == [
        ("xpêche", "x", "d2.txt", 9),
        ("ypêche", "y", "d2.txt", 9),
    ]
    learned = read(out, "symmetry").to_pylist()
    assert sum(row["source"][1:] == row["target"][1:] for row in learned) > 100
    assert learned[0]["symmetry"] == min(row["symmetry"] for row in learned)
    assert "Query: xpêche" in finished.stdout and "Least symmetric terms" in finished.stdout


def test_new_queries_need_no_ray_and_an_unknown_one_loses_nothing(text, out, ray_starts, capsys):
    assert lsa(text, out, "queries=[xpeche,ottawa]", "axes=[3,2]") == 1
    assert "'xpeche' is not a term of the analysed documents; did" in capsys.readouterr().err
    assert set(read(out, "queries")["term"].to_pylist()) == {"ottawa"}
    assert read(out, "analyses")["axes"].to_pylist() == [[3, 2]]
    assert not ray_starts


def test_the_report_links_the_page_and_keeps_names_as_text(out):
    assert main(["report", str(out)]) == 0
    (page,) = (out / "report").glob("documents-*.html")
    assert page.name in (out / "report/index.html").read_text("utf-8")
    html = page.read_text("utf-8")
    assert "Query: ypêche" in html and "Least symmetric terms" in html
    assert "<img" not in html and "&lt;img" in html


def test_the_maps_show_the_chosen_dimensions(out):
    piece, documents, terms = Piece("", 0, "x", "y"), read(out, "documents"), read(out, "terms")
    _, _, second = document_map(documents, piece, [3, 2])["data"]
    stored = documents["coordinates"].to_pylist()[8:]
    assert second["name"] == "y"
    assert second["x"] == pytest.approx([point[2] for point in stored], rel=1e-4, abs=1e-9)
    own, _, cognates = term_map(terms, piece, [1, 2])["data"]
    assert cognates["hovertext"] == ["ottawa"] and {word[0] for word in own["hovertext"]} == {"x"}


def test_a_broken_pair_names_both_files_and_keeps_its_analysis(text, out, ray_starts, capsys):
    copy = shutil.copytree(text, out.parent / "text")
    (copy / "y/d3.txt").write_text("one line\n")
    assert lsa(copy, out) == 1
    assert f"{copy}/x/d3.txt has 102 lines but {copy}/y/d3.txt has 1" in capsys.readouterr().err
    (copy / "y/d3.txt").unlink()
    assert lsa(copy, out) == 1
    assert f"{copy}/x/d3.txt has no partner {copy}/y/d3.txt" in capsys.readouterr().err
    assert len(read(out, "documents")) == 16 and not ray_starts
    assert "out of date" in read(out, "analyses")["warning"][0].as_py()
    assert main(["report", str(out)]) == 0


def test_an_analysis_cut_short_is_done_again(text, tmp_path, ray_starts):
    lsa(text, tmp_path)
    documents = read(tmp_path, "documents")
    (unit,) = tmp_path.glob("units/*")
    unit.write_bytes(b"")
    assert lsa(text, tmp_path) == 0
    assert read(tmp_path, "documents") == documents


def test_a_sweep_keeps_each_point(text, tmp_path, ray_starts):
    assert lsa(text, tmp_path, "lsa.dimensions=2,4", "data.max_documents=3") == 0
    assert len(read(tmp_path, "analyses")) == 2 and len(read(tmp_path, "dimensions")) == 2 + 4
    assert len(read(tmp_path, "documents")) == 2 * 6


def test_the_api_gives_the_commands_tables(text, out):
    analysis = analyse_documents(text, "x-y")
    for name in ("dimensions", "documents", "terms", "symmetry"):
        stored = read(out, name).drop_columns(list(Piece._fields))
        assert getattr(analysis, name).to_pylist() == stored.to_pylist()
    assert analysis.query("Xpêche")["count"].to_pylist()[:2] == [9, 2]
    assert analysis.compare("xpêche", "ypêche")["symmetry"] > 0.9
    with pytest.raises(InputError, match="must occur in x"):
        analysis.compare("ypêche", "xpêche")


def test_given_translations_need_no_matching_lines(text, tmp_path, write_text):
    copy = shutil.copytree(text, tmp_path / "text")
    write_text(tmp_path, {"text/y/d3.txt": ["ya yb"], "own/y-x.txt": ["ypêche xpêche", "ya xb"]})
    analysis = analyse_documents(copy, "x-y", f"data.translations={tmp_path / 'own'}")
    assert analysis.symmetry["source"].to_pylist() == ["xb", "xpêche"]


def test_too_few_lines_to_learn_translations_still_give_the_maps(tmp_path, write_text, caplog):
    files = {f"{side}/{n}": [f"{side}a " * n + f"{side}b"] for side in "xy" for n in range(4)}
    analysis = analyse_documents(write_text(tmp_path, files), "x-y")
    assert len(analysis.documents) == 8 and len(analysis.symmetry) == 0
    assert "needs data.translations" in caplog.text


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("axes=[1,1]", "two different dimensions"),
        ("axes=[1,31]", "axes must lie between 1 and 30"),
        ("axes=[1,29]", "x-y has only 16 dimensions"),
        ("data.max_documents=2", "data.max_documents must lie between 3"),
    ],
)
def test_a_bad_setting_is_one_line(text, out, capsys, ray_starts, setting, message):
    assert lsa(text, out, setting) == 2
    assert message in capsys.readouterr().err
