"""`distbli embed` and `distbli.embed`."""

import gzip
import os

import pytest

from distbli import embed
from distbli.cli.main import main
from distbli.core.errors import ConfigError, InputError, StoreError
from distbli.formats.vectors.vector_files import read_vectors
from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.embedding import embed_all
from distbli.pipeline.listener import Listener
from distbli.pipeline.text_configs import EmbedConfig, TextData
from distbli.text import skipgram
from distbli.text.text_settings import EmbedSettings

SMALL = ("embed.dimensions=8", "embed.epochs=1")


@pytest.fixture
def text(tmp_path, write_text, parallel_lines):
    return write_text(tmp_path / "text", {"no.txt": parallel_lines[0][:600]})


def test_every_language_is_trained_whatever_the_others_errors(
    without_ray, text, write_text, parallel_lines, tmp_path, encode, ray_starts
):
    write_text(text, {"tiny.txt": ["one two"], "empty.txt": [], "y/a.txt": parallel_lines[1][:99]})
    (text / "y/b.txt.gz").write_bytes(gzip.compress("\n".join(parallel_lines[1][99:]).encode()))
    (text / "latin.txt").write_bytes("été".encode("latin-1"))
    out = tmp_path / "vectors"
    done = without_ray("embed", f"data.text={text}", f"out={out}", *SMALL, check=False)

    assert done.returncode == 1
    for said in (
        "tiny is too small",
        "empty is empty",
        "latin.txt, line 1: is not utf-8",
        "y: 1 of 1 steps",
    ):
        assert said in done.stderr
    files = find_vectors(out)
    assert list(files) == ["no", "y"]
    table = read_vectors(files["y"], max_words=1000)
    assert table.words == encode("y", parallel_lines[1]).words and table.vectors.shape == (120, 8)

    embed(text, tmp_path / "alone", "languages=[no]", *SMALL)
    assert (tmp_path / "alone/no.vec").read_bytes() == (out / "no.vec").read_bytes()


class Steps(Listener):
    def __init__(self, stop_at=None):
        self.seen, self.stop_at = [], stop_at

    def training(self, language, steps_done, steps):
        self.seen.append(steps_done)
        if steps_done == self.stop_at:
            raise InterruptedError


def test_a_stopped_training_resumes_to_the_same_file(text, tmp_path, ray_starts, monkeypatch):
    monkeypatch.setattr(skipgram, "_STEP_TOKENS", 1500)
    monkeypatch.setattr(skipgram, "_STEP_TOKENS_PER_WORD", 1)

    def train(out, listener):
        settings = EmbedSettings(dimensions=8, epochs=1)
        embed_all(EmbedConfig(str(tmp_path / out), TextData(str(text)), embed=settings), listener)
        return listener.seen

    assert train("whole", Steps()) == [0, 1, 2, 3]
    with pytest.raises(InterruptedError):
        train("stopped", Steps(stop_at=2))
    assert find_vectors(tmp_path / "stopped") == {}
    assert train("stopped", Steps()) == [2, 3]
    assert (tmp_path / "stopped/no.vec").read_bytes() == (tmp_path / "whole/no.vec").read_bytes()
    assert not list((tmp_path / "stopped").rglob("*.npz"))


def test_only_a_change_of_text_or_settings_trains_again(text, ray_starts):
    out = text / "vectors"  # which must not be taken for a language
    file = out / "no.vec"
    assert embed(text, out, *SMALL) == embed(text, out, *SMALL) == {"no": str(file)}
    assert len(ray_starts) == 1
    written, first = file.stat().st_mtime_ns, file.read_bytes()
    os.utime(text / "no.txt", (1, 1))
    embed(text, out, *SMALL)
    assert file.stat().st_mtime_ns == written

    embed(text, out, *SMALL, "seed=1")
    assert file.read_bytes() != first
    with (text / "no.txt").open("a") as stream:
        stream.write("new " * 5)
    embed(text, out, *SMALL, "seed=1")
    assert "new" in read_vectors(file, max_words=1000).words


def test_the_users_own_vectors_are_never_replaced(text, tmp_path, write_text, ray_starts):
    embed(text, tmp_path / "edited", *SMALL)
    for name in ("edited", "theirs"):
        out = write_text(tmp_path / name, {"no.vec": ["mine 1 2"]})
        with pytest.raises(StoreError, match=r"no\.vec was not written by"):
            embed(text, out, *SMALL, "seed=1")
        assert (out / "no.vec").read_text() == "mine 1 2\n"


def test_missing_gensim_is_said_before_ray_starts(text, tmp_path, ray_starts, monkeypatch):
    monkeypatch.setattr(skipgram, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r"extra distbli\[text\]"):
        embed(text, tmp_path / "out")
    assert not ray_starts


def test_the_api_raises_a_languages_error(text, tmp_path, ray_starts):
    with pytest.raises(InputError, match="no is too small"):
        embed(text, tmp_path / "out", "embed.min_count=1000")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.text=null", "data.text must name a folder"),
        ("languages=[sv]", "no text of 'sv'; found no"),
        ("embed.epochs=0", "embed.epochs must lie between"),
        ("embed.epoch=2", "did you mean embed.epochs"),
        ("seed=0,1", "cannot sweep"),
    ],
)
def test_a_bad_setting_is_one_line(text, tmp_path, capsys, ray_starts, setting, message):
    assert main(["embed", f"data.text={text}", f"out={tmp_path / 'out'}", setting]) == 2
    assert message in capsys.readouterr().err and not ray_starts
