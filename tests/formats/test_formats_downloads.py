"""`distbli download`, against a server on loopback that has the publisher's paths."""

import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from distbli.cli.main import main
from distbli.formats import downloads
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.vectors.vector_files import read_vectors
from distbli.formats.vectors.vector_names import find_vectors

CRAWL = "/fasttext/vectors-crawl/cc.fr.300.vec.gz"
WIKI = "/fasttext/vectors-wiki/wiki.fr.vec"
MUSE = "/arrival/dictionaries/fr-en"
VECTORS = "5 2\nle 1 2 \nLe 3 4 \nété 5 6 \nchat 7 8 \nchien 9 1 \n".encode()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = self.server.files.get(self.path)
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + (10**10 if fault == "endless" else 0)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
            while fault == "endless":
                self.wfile.write(b"more 1 2 \n" * 1000)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "RETRY_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.faults = [], []
        server.files = {
            CRAWL: gzip.compress(VECTORS),
            WIKI: VECTORS,
            f"{MUSE}.txt": b"chat cat\nchien dog\n",
            f"{MUSE}.0-5000.txt": b"chat cat\n",
            f"{MUSE}.5000-6500.txt": b"chien dog\n",
        }
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    mirror = f"http://127.0.0.1:{server.server_port}"
    return lambda *arguments: main(["download", *arguments, "--mirror", mirror])


@pytest.mark.parametrize("collection", ["crawl", "wiki"])
def test_vectors_stop_after_the_words_asked_for(download, tmp_path, capsys, collection):
    assert download(collection, "fr", "--max-words", "3") == 0
    printed, folder = capsys.readouterr(), tmp_path / "distbli" / collection
    assert printed.out == f"{folder}\n" and "CC BY-SA 3.0" in printed.err and "100%" in printed.err
    assert "CC BY-SA 3.0" in (folder / f"LICENCE-{collection}.md").read_text()
    table = read_vectors(find_vectors(folder)["fr"], max_words=99)
    assert (table.words, table.warnings) == (["le", "été", "chat"], ())
    assert np.array_equal(table.vectors, [[1, 2], [5, 6], [7, 8]])


def test_the_rest_of_a_huge_file_is_not_fetched(download, server):
    server.files[WIKI], server.faults = b"99999999" + VECTORS[1:], ["endless"]
    assert download("wiki", "fr", "--max-words", "4") == 0


def test_the_cache_is_used_unless_more_words_are_asked_for(download, server):
    for words, requests in [("3", 1), ("2", 1), ("50", 2), ("5000", 2)]:
        assert download("wiki", "fr", "--max-words", words) == 0
        assert len(server.requests) == requests


def test_muse_files_serve_as_gold_and_seeds(download, server, tmp_path, capsys):
    folder = tmp_path / "gold"
    assert [download("muse", "fr-en", "--to", str(folder)) for _ in range(2)] == [0, 0]
    assert len(server.requests) == 3 and "non-commercial" in capsys.readouterr().err
    for role, pair in [("gold", ("chien", "dog")), ("seeds", ("chat", "cat"))]:
        file = find_dictionaries(folder, [("fr", "en")], role)["fr", "en"]
        assert read_dictionary(file, "fr", "en").pairs == [pair]


@pytest.mark.parametrize(
    ("arguments", "name", "content"),
    [
        (("crawl", "fr"), "cc.fr.300.vec", VECTORS),
        (("wiki", "fr"), "wiki.fr.vec", VECTORS),
        (("muse", "fr-en"), "fr-en.5000-6500.txt", b"chien dog\n"),
    ],
)
def test_failures_are_retried_and_leave_no_file(
    download, server, tmp_path, capsys, arguments, name, content
):
    server.faults = ["cut"] * 3
    assert download(*arguments) == 2
    assert "gave up after 3 tries: the transfer was cut off" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.*"))
    server.faults = [503, "cut"]
    assert download(*arguments) == 0
    assert (tmp_path / "distbli" / arguments[0] / name).read_bytes() == content


def test_a_missing_language_is_not_retried_and_costs_no_other(download, server, tmp_path, capsys):
    assert download("wiki", "xx", "fr") == 2
    assert "wiki.xx.vec: not available (HTTP 404)" in capsys.readouterr().err
    assert len(server.requests) == 2 and list(find_vectors(tmp_path / "distbli/wiki")) == ["fr"]


@pytest.mark.parametrize("arguments", [("wiki", "fr"), ("muse", "fr-en")])
def test_a_login_page_is_not_kept(download, server, tmp_path, capsys, arguments):
    server.files = dict.fromkeys(server.files, b"<!DOCTYPE html>\n<p>Sign in")
    assert download(*arguments) == 2
    assert "sent something other than" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.parametrize("downloaded_before", [False, True])
def test_the_users_own_file_is_never_replaced(download, write, capsys, downloaded_before):
    if downloaded_before:
        assert download("wiki", "fr", "--max-words", "2") == 0
    own = write("distbli/wiki/wiki.fr.vec", "mine 1 2\n")
    assert download("wiki", "fr") == 2
    assert "move it away" in capsys.readouterr().err and own.read_text() == "mine 1 2\n"


@pytest.mark.parametrize("arguments", [("wiki", "../fr"), ("crawl", "fr-en"), ("muse", "fr")])
def test_a_bad_name_is_refused_before_any_request(download, server, capsys, arguments):
    assert download(*arguments) == 2
    assert "is not a language" in capsys.readouterr().err and not server.requests
