from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def awkward():
    return Path(__file__).parent / "awkward"


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes exactly as given, and returns the path."""

    def save(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
