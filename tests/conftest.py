"""Fixtures that all tests share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of real data that may not be kept in this repository."""
    if not (folder := os.environ.get("DISTBLI_TEST_DATA")):
        pytest.skip("DISTBLI_TEST_DATA is not set")
    return Path(folder)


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
def sample_run(distbli, tmp_path_factory):
    """A finished run on a real embedded Ray, for tests that only read one.

    Methods auto and unsupervised, both directions of es-fr and en-fr, the sample's gold.
    """
    out = tmp_path_factory.mktemp("sample_run") / "out"
    distbli("run", f"out={out}", "pairs=[fr-en,en-fr,es-fr,fr-es]", "method=auto,unsupervised")
    return out
