"""What a run records in its folder of its settings and inputs, beside its results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import msgspec

from distbli.core.errors import StoreError
from distbli.formats import locations
from distbli.pipeline.plan import Plan, Point
from distbli.pipeline.versions import VERSIONS
from distbli.rank import weights
from distbli.store.results import read_point_record


@contextmanager
def recording(plan: Plan) -> Iterator[None]:
    """Hold the plan's folder for writing, and record what its results are made from."""
    with plan.folder.writing():
        for point in plan.points:
            _write_provenance(plan, point)
        plan.data_sets.save()
        try:
            yield
        finally:
            with suppress(StoreError):  # they only save time, and must not hide another error
                plan.stamps.save()


def _write_provenance(plan: Plan, point: Point) -> None:
    config, inputs, folder = point.config, point.inputs, plan.folder
    file_name = f"{config.config_id}_{config.seed}.json"
    earlier = read_point_record(folder, file_name)
    languages = {name: {"file": locations.public(path)} for name, path in inputs.languages.items()}
    files = {
        "languages": earlier.get("languages", {}) | languages,
        "input_files": sorted(
            {*earlier.get("input_files", []), *map(locations.public, inputs.files)}
        ),
    }
    if earlier and not any(job.point is point for job in plan.jobs):
        record = earlier | files  # the inputs may have moved, but the results are as they were
    else:
        record = files | {
            "config_id": config.config_id,
            "config": _without_credentials(msgspec.to_builtins(config)),
            "versions": {name: version(name) for name in ("distbli", "numpy", "numba", "ray")},
            "steps": VERSIONS,
            "weights": weights.described(config.method, config.method.optional_text),
        }
    if record != earlier:
        folder.write_json(record, "provenance", file_name)


def _without_credentials(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_credentials(item) for key, item in value.items()}
    return locations.public(value) if isinstance(value, str) else value
