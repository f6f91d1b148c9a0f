"""Runs for the report's tests: copies of the shared real one, and made-up results."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow as pa
import pytest

from distbli.align.verdict import judge
from distbli.cli.main import main
from distbli.core.language import Language
from distbli.evaluation.measures import CUTOFFS
from distbli.report.run_results import Runs
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import provenance_of, read_results
from distbli.store.schemas import Piece, encode_rows, encode_table


@pytest.fixture(scope="session")
def odd_words():
    """What some French words of the sample are renamed to."""
    return {
        "maison": "</script><script>window.broken=1</script>",
        "guerre": "<b>",
        "lundi": "الإثنين",
        "ville": "城市",
        "argent": '<img src="missing.png">&amp;',
    }


@pytest.fixture(scope="session")
def report(sample_run, odd_words, tmp_path_factory):
    """The report folder of the real run with odd words, and with diagnostics of fr-en."""
    out = tmp_path_factory.mktemp("report") / "odd <i>run"
    shutil.copytree(sample_run, out, ignore=shutil.ignore_patterns("units", "report"))
    folder = RunFolder(out)
    french = [row for row in read_results(folder) if row["src"] == "fr"]

    def renamed(words):
        return [odd_words.get(word, word) for word in words]

    for key in {provenance_of(row).vectors[0] for row in french}:
        language = folder.read_record("vectors", key, Language)
        folder.write_record("vectors", key, replace(language, words=renamed(language.words)))
    for piece in map(Piece.of, french):
        for name in ("dictionaries", "predictions"):
            table = folder.read_piece(name, piece)
            words = pa.array(renamed(table["source"].to_pylist()))
            table = table.set_column(table.column_names.index("source"), "source", words)
            folder.write_bytes(encode_table(table), name, piece.file_name)
    words = [odd_words[word] for word in ("maison", "guerre", "lundi", "ville")]
    arguments = ["--diagnose", "fr-en", "--config", "auto", "--words", *words, "eau=water"]
    assert main(["report", str(out), *arguments]) == 0
    return out / "report"


@pytest.fixture(scope="session")
def release_files(tmp_path_factory):
    """The inputs and the run of tests/released/: tiny languages, of which zz is noise."""
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(Path(__file__).parents[1] / "released/release-0.1.0.zip", folder)
    return folder


@pytest.fixture(scope="session")
def varied(release_files, without_ray):
    """The report of a real run with two seeds and every kind of result.

    aa-bb has gold, aa-cc has none, aa-zz is unaligned, aa-dd is out of date and aa-ee an error.
    xx-yy comes from parallel text, by both methods, and has an analysis of its documents.
    """
    folder, out = release_files, release_files / "varied"
    vectors = shutil.copytree(folder / "vectors", folder / "changing")
    (vectors / "ee.vec").write_text("200 12\n")
    common = f"data.gold={folder / 'gold'}", "data.name=tiny", f"out={out}"
    aligning = "run", f"data.vectors={vectors}", "method.anneal.restarts=1", "method.pivots=false"
    without_ray(*aligning, "pairs=[aa-*]", "seed=0,1", *common, check=False)
    (vectors / "dd.vec").write_text("200 12\n")
    without_ray(*aligning, "pairs=[aa-dd]", *common, check=False)
    text = f"data.text={folder / 'text'}", "method=lsa,parallel", "method.lsa.dimensions=20"
    without_ray("run", *text, "pairs=[xx-yy]", *common)
    for name in ("xx", "yy"):
        lines = (folder / f"text/{name}.txt").read_text().splitlines(keepends=True)
        (documents := folder / "documents" / name).mkdir(parents=True)
        for at in range(8):
            (documents / f"{at}.txt").write_text("".join(lines[at::8]))
    without_ray("lsa", f"data.text={folder / 'documents'}", "pairs=[xx-yy]", f"out={out}")
    without_ray("report", out)
    return out / "report"


@pytest.fixture(scope="session")
def page_of():
    """page_of(report, pair, method, seed): the path of a result's page."""

    def find(report, pair, method="auto", seed=0):
        results = Runs([RunFolder(report.parent)]).results
        [name] = [
            one.page
            for one in results
            if (one.piece.pair, one.row["method"], one.piece.seed) == (pair, method, seed)
        ]
        return report / name

    return find


@pytest.fixture
def made_up(tmp_path):
    """Writes a run of results (method, seed, pair, score). A score is P@1, None, or "error".

    A method is a name or its settings. With `ranks`, a dict by word, the result has predictions.
    """

    def write(results, name="run"):
        folder = RunFolder(tmp_path / name)
        with folder.writing():
            for method, seed, pair, score, *ranks in results:
                method = {"name": method} if isinstance(method, str) else method
                config = json.dumps({"data": {"name": "own"}, "method": method})
                config_id = "c" + fingerprint(config)[:9]
                piece = Piece(config_id, seed, *pair.split("-"))
                row = {"method": method["name"], "config": config, "via": []}
                if score == "error":
                    row |= {"status": "error", "error": "<i>fr.vec: line 3 is short"}
                else:
                    failed = score is not None and score < 0.05
                    signal = 1.1 if failed else 2.0 + seed
                    verdict = judge(signal, agreement=0.8)
                    row |= asdict(verdict) | {"status": verdict.status, "signal": signal}
                    row |= {f"p_at_{k}": score for k in CUTOFFS}
                    row |= {"n_src_words": 5000, "n_tgt_words": 5000}
                for by_word in ranks:
                    common = {"tested": True, "gold": [], "predicted": [], "confidence": 0.5}
                    words = [
                        common | {"source": word, "rank": rank, "frequency_rank": at}
                        for at, (word, rank) in enumerate(by_word.items(), 1)
                    ]
                    folder.write_bytes(
                        encode_rows("predictions", piece, words), "predictions", piece.file_name
                    )
                folder.write_bytes(encode_rows("results", piece, [row]), "results", piece.file_name)
        return tmp_path / name

    return write


@pytest.fixture
def command(capsys):
    """Runs the command in this process: its status, output and errors."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run
