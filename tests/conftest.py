"""Fixtures that all tests share."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from distbli import Vectors, read_sample
from distbli.cli.main import main
from distbli.core.language import Language
from distbli.execution import running
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors.vector_files import read_vectors
from distbli.pipeline.run_config import SAMPLE

# Those that start Ray take long, so they go first, and the short ones fill up behind them.
FIRST = ("api_aligning", "cluster", "embedded", "api_examples", "manual", "text_on_ray", "resume")


def pytest_collection_modifyitems(items):
    place = {f"test_{name}": at for at, name in enumerate(FIRST)}
    items.sort(key=lambda item: place.get(item.path.stem, len(FIRST)))


def run_units_here(patch):
    """Runs all units inline, on any number of cores. The list grows with each run that has any."""
    starts = []

    def run(settings, work, **_):
        starts.append(settings)
        return running.inline(work)

    patch.setattr(running, "run", run)
    return starts


@pytest.fixture
def ray_starts(monkeypatch):
    return run_units_here(monkeypatch)


@pytest.fixture(scope="session")
def without_ray():
    """Like `distbli`, but the command and its units run in this process."""

    def run(*arguments, check=True):
        with (
            pytest.MonkeyPatch.context() as patch,
            redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), "utf-8")),
            redirect_stderr(errors := io.TextIOWrapper(io.BytesIO(), "utf-8")),
        ):
            run_units_here(patch)
            status = main(list(map(str, arguments)))
        texts = [stream.detach().getvalue().decode() for stream in (out, errors)]
        assert not check or status == 0, texts[1]
        return subprocess.CompletedProcess(arguments, status, *texts)

    return run


@pytest.fixture(scope="session")
def test_data():
    """The folder of real data that may not be kept in this repository."""
    if not (folder := os.environ.get("DISTBLI_TEST_DATA")):
        pytest.skip("DISTBLI_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def narrow_sample():
    """narrow_sample(name, words): real vectors on their 100 principal axes.

    The decompositions of 300 dimensions are most of a small alignment's time.
    """

    def read(name, count):
        words, vectors = read_sample(name)
        vectors = vectors[:count]
        directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        axes = np.linalg.eigh(directions.T @ directions)[1][:, -100:]
        return Vectors(words[:count], vectors @ axes)

    return read


@pytest.fixture(scope="session")
def distbli():
    """Runs the command in a process of its own, as a user would."""

    def run(*arguments, check=True, **options):
        command = [sys.executable, "-m", "distbli", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sample_run(distbli, tmp_path_factory, worker_id):
    """A finished run of the real command, made once for all test processes that read one.

    Methods auto and unsupervised, both directions of es-fr and en-fr, the sample's gold.
    """
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "sample_run"
    sweep = "method=auto,unsupervised", "method.anneal.words=1000", "ray.num_cpus=1"
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            distbli("run", "pairs=[fr-en,en-fr,es-fr,fr-es]", *sweep, f"out={folder / 'out'}")
            (folder / "done").touch()
    return folder / "out"


@pytest.fixture(scope="session")
def language():
    """language(name, words): the most frequent words of the bundled sample."""

    def read(name, words=4000):
        table = read_vectors(SAMPLE / "vectors" / f"{name}.parquet", max_words=words)
        return Language.of(table.words, table.vectors)

    return read


@pytest.fixture(scope="session")
def gold():
    return lambda src, tgt: (
        read_dictionary(next((SAMPLE / "gold").glob(f"{src}-{tgt}.*")), src, tgt).pairs
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)
