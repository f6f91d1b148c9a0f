import shutil

import numpy as np
import pytest

from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.run_config import SAMPLE


@pytest.fixture(scope="session")
def inputs(tmp_path_factory, without_ray, narrow_sample):
    """A folder with what the manual's placeholders stand for, such as DIR and GOLD."""
    folder = tmp_path_factory.mktemp("examples")
    without_ray("run", "pairs=[fr-en,es-en]", f"out={folder / 'runs/demo'}")
    (folder / "DIR").mkdir()
    for name in ("en", "fr"):
        write_vectors(folder / f"DIR/{name}.vec", *narrow_sample(name, 1500))
    shutil.copytree(SAMPLE / "gold", folder / "GOLD")
    (folder / "terms.txt").write_text("price\nhouse\n")
    english = ["aboriginals", *(f"en{a}{b}" for a in "abcdefgh" for b in "abcdefgh")]
    french = ["autochtones", *(word.replace("en", "fr", 1) for word in english[1:])]
    debates = np.random.default_rng(0).integers(len(english), size=(30, 20, 6))
    for name, words in ("en", english), ("fr", french):
        (folder / "data/hansard" / name).mkdir(parents=True)
        for number, debate in enumerate(debates):
            text = "".join(" ".join(words[at] for at in line) + "\n" for line in debate)
            (folder / "data/hansard" / name / f"{number}.txt").write_text(text)
    return folder
