"""Compose every point of a sweep with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

import msgspec
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from distbli.config import files, sweep
from distbli.config.validation import to_settings
from distbli.core.errors import ConfigError

T = TypeVar("T")


@dataclass
class _Experiment:
    body: dict[str, Any] = field(default_factory=dict)
    axes: sweep.Axes = field(default_factory=dict)
    variants: list[sweep.Axes] = field(default_factory=lambda: [{}])


def compose_sweep(
    kind: type[T], overrides: Sequence[str], config_dir: str | None = None, name: str = "config"
) -> list[T]:
    """Turn command-line `overrides` into one `kind` of settings for each point of their sweep.

    The command line beats an experiment, which beats conf/NAME.yaml.
    """
    given = sweep.parse_axes(overrides)
    chosen = [str(_value(value)) for value in given.pop("experiment", [])]
    experiments = [_read_experiment(one, config_dir) for one in chosen] or [_Experiment()]
    configs = []
    with _own_hydra():
        for experiment in experiments:
            layers = [experiment.axes | variant | given for variant in experiment.variants]
            # Hydra takes a fifth of a second, so it composes the files once for each method.
            composed = cache(partial(_compose, name, experiment.body, config_dir))
            for point in sweep.points(layers):
                hydras = [key for key in point if key.startswith("hydra.")]
                own = [f"++{key}={point.pop(key)}" for key in hydras]
                base = composed(point.pop("method", None), *own)
                configs.append(to_settings(_overridden(base, point), kind))
    return configs


def as_yaml(configs: Sequence[object]) -> str:
    """Every setting of these points, as one YAML document for each."""
    return "---\n".join(msgspec.yaml.encode(config).decode() for config in configs)


@contextmanager
def _own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(files.CONF), version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException) as error:
        lines = str(error.__cause__ or error).strip().splitlines() or [type(error).__name__]
        raise ConfigError(lines[0]) from None
    finally:
        GlobalHydra.instance().hydra = theirs


def _value(text: str) -> Any:
    return OverridesParser.create().parse_override(f"key={text}").value()


def _read_experiment(name: str, config_dir: str | None) -> _Experiment:
    body = files.read_yaml(files.find_file("experiment", name, config_dir))
    hydra_sweep = body.pop("hydra", None) or {}
    for key in ("sweeper", "params"):
        if not isinstance(hydra_sweep, dict):
            raise ConfigError(f"experiment={name}: hydra must hold keys, as hydra.sweeper.params")
        hydra_sweep = hydra_sweep.get(key) or {}
    axes = {}
    for entry in body.pop("defaults", []):  # Hydra's own way to choose the method
        for group, choice in entry.items() if isinstance(entry, dict) else ():
            key = str(group).rpartition("/")[2].removeprefix("override ")
            axes[key] = [sweep.as_override(choice)]
    if isinstance(body.get("method"), str):
        axes["method"] = [sweep.quoted(body.pop("method"))]
    axes |= sweep.experiment_axes(hydra_sweep) | sweep.experiment_axes(body.pop("sweep", {}))
    variants = body.pop("variants", [{}])
    if not isinstance(variants, list):
        raise ConfigError(f"experiment={name}: variants must be a list of sweeps")
    for key in [key for key in body if "." in str(key)]:
        axes.setdefault(key, [sweep.as_override(body.pop(key))])
    return _Experiment(body, axes, [sweep.experiment_axes(variant) for variant in variants])


def _compose(
    name: str, body: dict[str, Any], config_dir: str | None, method: str | None, *for_hydra: str
) -> DictConfig:
    overrides = list(for_hydra)
    if method is not None:
        path = files.find_file("method", str(_value(method)), config_dir)
        choice = path.stem
        if path.parent != files.CONF / "method":
            content: dict[str, Any] = {"name": path.stem} | files.read_yaml(path)
            if "_self_" not in content.get("defaults", ["_self_"]):
                content["defaults"].append("_self_")
            choice = files.register("method", content, "method")
        overrides.append(f"method={choice}")
    if body:
        overrides.append(f"+experiment={files.register('experiment', body, '_global_')}")
    return compose(name, overrides)


def _overridden(base: DictConfig, values: dict[str, str]) -> dict[str, Any]:
    config = deepcopy(base)
    for key, text in values.items():
        try:
            OmegaConf.update(config, key, _value(text), force_add=True)
        except (ValueError, TypeError):
            raise ConfigError(f"{key}={text}: no such setting, or not one of this kind") from None
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[return-value]
