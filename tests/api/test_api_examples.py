"""The docs' Python examples as the cells of a notebook that has started Ray."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ("README.md", "docs/api.md")

NOTEBOOK = """
import asyncio
import sys
from pathlib import Path

import distbli
from distbli.execution.connection import connected
from distbli.pipeline.run_config import SAMPLE
from distbli.execution.settings import RaySettings

async def cell():
    files = {name: SAMPLE / "vectors" / f"{name}.parquet" for name in ("es", "pt")}
    files["no"] = Path("manqué, = 1.vec")
    quick = ("data.max_words=1000", "method.contrastive=false", "method.pivots=false")
    return distbli.run(*quick, vectors=files, pairs=["es-*"], out=Path("été, = 2"))

with connected(RaySettings(num_cpus=1)):  # the notebook's own Ray, kept to this machine
    import ray

    kept = ray.put("the notebook's")
    run = asyncio.run(cell())
    assert ray.get(kept) == "the notebook's"
    assert ray.get(ray.remote(lambda: 7).remote(), timeout=60) == 7  # its core is free again
    for file in sys.argv[1:]:
        exec(compile(Path(file).read_text("utf-8"), file, "exec"), {"__name__": "__main__"})
print(*run.results["status"].to_pylist(), run.pair("es-pt").translate("mujer")[0].target)
"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """A page's blocks share their names, and keep their line numbers for a traceback."""
    files, folder = [], tmp_path_factory.mktemp("notebook")
    for page in PAGES:
        text, lines = (ROOT / page).read_text(encoding="utf-8"), []
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            lines += [""] * (text.count("\n", 0, block.start(1)) - len(lines))
            lines += block[1].splitlines()
        files.append(folder / Path(page).name)
        files[-1].write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-c", NOTEBOOK, *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done, folder


def test_every_python_block_runs(notebook):
    assert "maison house" in notebook[0].stdout


def test_a_running_loop_and_its_own_ray_are_left_as_they_were(notebook):
    done, folder = notebook
    assert done.stdout.splitlines()[-1] == "error aligned mulher"
    assert "es-no ended in an error" in done.stderr
    assert (folder / "été, = 2" / "results").is_dir()
