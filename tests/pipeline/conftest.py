"""Small real inputs, and two ways to run them: in this process, or on Ray."""

import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli.config.compose import compose_sweep
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline import run as driver
from distbli.pipeline.listener import Listener
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run_config import SAMPLE, Config

QUICK = (
    "method.contrastive=false",
    "method.rounds=[1000]",
    "method.anneal.words=200",
    "method.anneal.restarts=1",
    "dictionary.top_k=3",
)


@pytest.fixture(scope="session")
def vector_files(tmp_path_factory, narrow_sample):
    """The sample's first 1,000 words in four languages, and `xx`, which is noise."""
    folder = tmp_path_factory.mktemp("vector_files")
    for name in ("es", "fr", "it", "pt"):
        write_vectors(folder / f"{name}.vec", *(table := narrow_sample(name, 1000)))
    noise = np.random.default_rng(0).normal(size=table.vectors.shape)
    write_vectors(folder / "xx.vec", [f"w{row}" for row in range(len(noise))], noise)
    return folder


class Recorder(Listener):
    def __init__(self):
        self.stages = []

    def unit_done(self, timing):
        self.stages.append(timing.stage)


@pytest.fixture
def run_here(ray_starts):
    """The whole pipeline with its units in this process, which spares a start of Ray."""

    def run(*overrides):
        listener = Recorder()
        ray_starts.clear()
        plan = make_plan(compose_sweep(Config, [*QUICK, *overrides], None))
        rows = driver.carry_out(plan, listener)
        return SimpleNamespace(
            rows={f"{row['src']}-{row['tgt']}": row for row in rows},
            redone={"-".join(direction) for job in plan.jobs for direction in job.directions},
            stages=listener.stages,
            needed_ray=bool(ray_starts),
            settings=QUICK,
        )

    return run


@pytest.fixture(scope="session")
def small_job(vector_files):
    """The chaos script's job, on the narrow vectors."""
    from chaos import JOB

    return *JOB, f"data.vectors={vector_files}", f"data.gold={SAMPLE / 'gold'}", "data.name=narrow"


@pytest.fixture(scope="session")
def undisturbed(without_ray, small_job, tmp_path_factory):
    """That job with one unit after another, in one process."""
    without_ray("run", *small_job, f"out={(out := tmp_path_factory.mktemp('undisturbed'))}")
    return out


@pytest.fixture
def job(tmp_path, vector_files, run_here):
    vectors, out = tmp_path / "vectors", tmp_path / "out"
    vectors.mkdir()

    def add(*names):
        for name in names:
            shutil.copy(vector_files / f"{name}.vec", vectors)

    def run(pairs, *overrides):
        return run_here(f"data.vectors={vectors}", f"out={out}", f"pairs=[{pairs}]", *overrides)

    def files(pattern="[!.]*/*"):
        return {file: file.stat().st_mtime_ns for file in out.glob(pattern)}

    def table(name):
        return pq.read_table(out / name)

    add("es", "it", "pt")
    settings = *QUICK, f"data.vectors={vectors}", f"out={out}"
    return SimpleNamespace(
        settings=settings, vectors=vectors, out=out, add=add, run=run, files=files, table=table
    )
