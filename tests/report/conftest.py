"""Runs for the report's tests: copies of the shared real one, and made-up results."""

import json
import shutil
from dataclasses import replace

import pyarrow as pa
import pytest

from distbli.cli.main import main
from distbli.core.language import Language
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
                    row |= {"status": "unaligned" if failed else "aligned", "p_at_1": score}
                    row |= {"signal": 1.1 if failed else 2.0 + seed}
                    row |= {"n_src_words": 5000, "n_tgt_words": 5000}
                for own in ranks:
                    words = [
                        {"source": word, "tested": True, "rank": rank} for word, rank in own.items()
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
