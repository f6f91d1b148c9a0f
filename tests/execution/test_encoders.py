"""Which weights a model's name stands for, and that none of its code is run."""

import json
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from distbli.core.errors import ConfigError
from distbli.execution import encoders

pytest.importorskip("huggingface_hub", reason="the extra [encoder] is not installed")


@pytest.fixture
def hub(monkeypatch):
    """A stand-in whose `main` can move. It has one model."""
    state = SimpleNamespace(main="aaa")

    def download(repository, file, revision):
        if repository != "sentence-transformers/small":
            raise OSError(f"{repository} not found")
        return f"/cache/snapshots/{revision or state.main}/{file}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    encoders.pinned.cache_clear()
    yield state
    encoders.pinned.cache_clear()
    encoders._load.cache_clear()


def test_a_name_is_resolved_once_and_again_by_the_next_process(hub):
    assert encoders.pinned("small") == "sentence-transformers/small@aaa"
    hub.main = "bbb"
    assert encoders.pinned("small") == "sentence-transformers/small@aaa"
    encoders.pinned.cache_clear()
    assert encoders.pinned("small") == "sentence-transformers/small@bbb"
    assert encoders.pinned("small@aaa") == "sentence-transformers/small@aaa"
    with pytest.raises(ConfigError, match="cannot load nobody/small: nobody/small not found"):
        encoders.pinned("nobody/small")


def test_a_look_up_loads_the_stored_revision(hub, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "sentence_transformers", library := Mock())
    monkeypatch.setitem(sys.modules, "transformers.utils.logging", Mock())
    monkeypatch.setattr(encoders, "find_spec", Mock())
    stored, hub.main = encoders.pinned("small"), "bbb"
    encoders._load(encoders.as_stored("small", stored))
    library.SentenceTransformer.assert_called_once_with(
        "sentence-transformers/small", revision="aaa", trust_remote_code=False
    )
    assert encoders.as_stored(str(tmp_path), "a stamp of its files") == str(tmp_path)


def test_a_release_that_trusts_folders_is_refused(hub, monkeypatch, tmp_path):
    monkeypatch.setattr(encoders, "version", lambda _: "5.1.2")
    with pytest.raises(ConfigError, match="6 or later"):
        encoders.encode(str(tmp_path), ["a"])


def test_the_code_in_a_folder_is_not_run(tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: ...")
    module = {"idx": 0, "name": "0", "path": "", "type": "mine.Module"}
    (tmp_path / "modules.json").write_text(json.dumps([module]))
    # In a fresh process, so that the real library meets nothing that other tests have left.
    script = f"from distbli.execution.encoders import encode; encode({str(tmp_path)!r}, ['a'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ConfigError: method.encoder: cannot load" in done.stderr
    assert not (tmp_path / "ran").exists()
