"""Carry out a plan: a bounded number of jobs at a time on Ray, and then the lexicons."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import msgspec

from distbli.evaluation.aggregates import grouped
from distbli.execution import running
from distbli.execution.pool import Pool, in_flight
from distbli.execution.units import Cache
from distbli.formats import locations
from distbli.formats.encoder_models import encode, require_library
from distbli.pipeline.checks import fail_jobs, refuse_early
from distbli.pipeline.lexicon import update_lexicon
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Plan, Point
from distbli.pipeline.spellings import complete_spellings
from distbli.pipeline.versions import VERSIONS
from distbli.rank import weights
from distbli.store.inventory import check_files
from distbli.store.records import DamagedFile
from distbli.store.results import Row, index_results
from distbli.store.schemas import Piece

_JOBS_PER_WORKER = 3
_STEPS = "distbli.pipeline.job"  # which takes a second to import


def carry_out(plan: Plan, listener: Listener) -> list[Row]:
    """The result of every direction of the plan. With nothing left to do, Ray is not started."""
    warn = cache(listener.warning)  # once, though a file is both checked and read
    doomed = refuse_early(plan, listener, warn)
    rows = list(plan.done)
    with plan.folder.writing():
        for point in plan.points:
            _write_provenance(plan, point)
        if plan.jobs:
            written = fail_jobs(plan, doomed, listener)
            if sound := [job for job in plan.jobs if id(job) not in doomed]:
                written += _run_jobs(replace(plan, jobs=sound), listener, warn)
            rows += written
            index_results(plan.folder, written)
            check_files(plan.folder, remember=True)
        complete_spellings(plan, rows)
        by_point = grouped((*rows, *plan.others), lambda row: (row["config_id"], row["seed"]))
        for key in ((point.config.config_id, point.config.seed) for point in plan.points):
            try:
                update_lexicon(plan.folder, *key, by_point.get(key, []))
            except DamagedFile as error:  # of a direction that was not asked for
                listener.warning(f"the lexicon stays as it was: {error}")
    return sorted(rows, key=Piece.of)


def _run_jobs(plan: Plan, listener: Listener, warn: Callable[[str], None]) -> list[Row]:
    library = Library(plan.folder, warn)
    rows: list[Row] = []
    models = sorted({job.point.config.method.encoder or "" for job in plan.jobs} - {""})
    if models:
        require_library()

    async def work(pool: Pool) -> None:
        steps = await asyncio.to_thread(import_module, _STEPS)  # while the actors start
        for model in models:  # a wrong name ends the run before any alignment
            await pool.call("encode", encode, (model, ["a"]), gpu=True)
        runner = steps.JobRunner(Cache(pool, plan.folder, listener.unit_done), library)
        each = map(runner.run, plan.jobs)
        async for finished in in_flight(each, lambda: _JOBS_PER_WORKER * pool.workers):
            for row in finished:
                rows.append(row)
                listener.result(row)

    try:
        for job in plan.jobs:  # read while Ray starts
            if job.step == "start" and not job.point.config.method.reads_text:
                for name in job.pair:
                    library.request(job.point, name, job.point.piece(job.directions[0]))
        running.on_ray(
            plan.points[0].config.ray, work, [_STEPS, "distbli.search.rounded"], bool(models)
        )
    finally:
        library.close()
    return rows


def _write_provenance(plan: Plan, point: Point) -> None:
    def public(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: public(item) for key, item in value.items()}
        return locations.public(value) if isinstance(value, str) else value

    config = point.config
    file = "provenance", f"{config.config_id}_{config.seed}.json"
    if plan.folder.is_whole(*file) and not any(job.point is point for job in plan.jobs):
        return
    record = {
        "config_id": config.config_id,
        "config": public(msgspec.to_builtins(config)),
        "versions": {name: version(name) for name in ("distbli", "numpy", "numba", "ray")},
        "steps": VERSIONS,
        "weights": weights.described(config.method),
        "languages": {
            name: {"file": locations.public(file), "fingerprint": point.language_keys[name]}
            for name, file in point.inputs.languages.items()
        },
    }
    plan.folder.write_json(record, *file)
