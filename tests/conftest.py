"""Fixtures that all tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from distbli import Vectors, read_sample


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
def shared_run(distbli, tmp_path_factory, worker_id):
    """The folder of a run that is made once for all test processes."""
    base = tmp_path_factory.getbasetemp()

    def run(name, *overrides):
        folder = (base if worker_id == "master" else base.parent) / name
        with FileLock(f"{folder}.lock"):
            if not (folder / "done").exists():
                distbli("run", *overrides, f"out={folder / 'out'}")
                (folder / "done").touch()
        return folder / "out"

    return run


@pytest.fixture(scope="session")
def sample_run(shared_run):
    """A finished run on a real embedded Ray, for tests that only read one.

    Methods auto and unsupervised, both directions of es-fr and en-fr, the sample's gold.
    """
    sweep = "method=auto,unsupervised", "method.anneal.words=1000"
    return shared_run("sample_run", "pairs=[fr-en,en-fr,es-fr,fr-es]", *sweep)
