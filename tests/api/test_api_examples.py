"""The docs' Python examples and a notebook, each in a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ("README.md", "docs/api.md")

EXAMPLES = """
import sys
for file in sys.argv[1:]:
    exec(compile(open(file, encoding="utf-8").read(), file, "exec"), {"__name__": "__main__"})
"""

NOTEBOOK = """
import asyncio
from pathlib import Path

import distbli
from distbli.engine.connection import connected
from distbli.engine.settings import SAMPLE, RaySettings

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
print(*run.results["status"].to_pylist(), run.pair("es-pt").translate("mujer")[0].target)
"""


def python(script, *arguments, cwd):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_every_python_block_runs(tmp_path):
    """A page's blocks share their names, and keep their line numbers for a traceback."""
    files = []
    for page in PAGES:
        text, lines = (ROOT / page).read_text(encoding="utf-8"), []
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            lines += [""] * (text.count("\n", 0, block.start(1)) - len(lines))
            lines += block[1].splitlines()
        files.append(tmp_path / Path(page).name)
        files[-1].write_text("\n".join(lines), encoding="utf-8")
    assert "house" in python(EXAMPLES, *files, cwd=tmp_path).stdout


def test_a_notebook_with_a_running_loop_and_its_own_ray(tmp_path):
    done = python(NOTEBOOK, cwd=tmp_path)
    assert done.stdout.split() == ["error", "aligned", "mulher"]
    assert "es-no ended in an error" in done.stderr
    assert (tmp_path / "été, = 2" / "results").is_dir()
