"""Compose every point of a sweep with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import cache, partial
from typing import Any, TypeVar

import msgspec
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from distbli.config import files, hydra_keys, sweep
from distbli.config.experiments import Experiment, read_experiment
from distbli.config.params import without_idle_params
from distbli.config.search_path import compose_with
from distbli.config.validation import to_settings
from distbli.core.errors import ConfigError
from distbli.pipeline.run_config import Config

T = TypeVar("T")


def compose_sweep(
    kind: type[T], overrides: Sequence[str], config_dir: str | None = None, name: str = "config"
) -> list[T]:
    """Turn command-line `overrides` into one `kind` of settings for each point of their sweep.

    The command line beats an experiment, which beats conf/NAME.yaml.
    """
    given = sweep.parse_axes(overrides)
    chosen = [str(_value(value)) for value in given.pop("experiment", [])]
    given = _without_hydras(given)
    points = []
    with _fresh_hydra():
        experiments = [read_experiment(choice, config_dir) for choice in chosen]
        for experiment in experiments or [Experiment()]:
            axes, *variants = map(_without_hydras, (experiment.axes, *experiment.variants))
            layers = [axes | variant | given for variant in variants]
            # Hydra takes a fifth of a second, so it composes the files once for each method.
            composed = cache(partial(_compose, name, experiment.body, config_dir))
            for point in sweep.points(layers):
                method = point.pop("method", None)
                config = _overridden(composed(method), point)
                is_named = method is not None or "name" in (experiment.body.get("method") or {})
                if kind is Config and not is_named and _has_text_or_seeds(config):
                    config = _overridden(composed("mixed"), point)
                points.append(config)
        configs: list[Any] = [to_settings(values, kind) for values in _resolved(points)]
    return without_idle_params(configs) if kind is Config else configs  # type: ignore[return-value]


def _has_text_or_seeds(config: DictConfig) -> bool:
    given = OmegaConf.to_container(config).get("data")  # type: ignore[union-attr]
    return isinstance(given, dict) and bool(given.get("text") or given.get("seeds"))


def as_yaml(configs: Sequence[object]) -> str:
    """Every setting of these points, as one YAML document for each."""
    return "---\n".join(msgspec.yaml.encode(config).decode() for config in configs)


@contextmanager
def _fresh_hydra() -> Iterator[None]:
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


def _without_hydras(axes: sweep.Axes) -> sweep.Axes:
    hydras = [key for key in axes if hydra_keys.is_hydras(key)]
    hydra_keys.check({key: ",".join(str(_value(text)) for text in axes[key]) for key in hydras})
    return {key: values for key, values in axes.items() if key not in hydras}


def _compose(
    name: str, body: dict[str, Any], config_dir: str | None, method: str | None
) -> DictConfig:
    """conf/NAME.yaml with this `method`, and an experiment's `body` over it."""
    if method is None:
        config = compose(name)
    else:
        path = files.find_file("method", str(_value(method)), config_dir)
        config = compose_with(name, "method", path, config_dir)
    OmegaConf.set_struct(config, False)  # `to_settings` refuses unknown keys, with advice
    config.merge_with(body)
    return config


def _overridden(base: DictConfig, values: dict[str, str]) -> DictConfig:
    config = deepcopy(base)
    for key, text in values.items():
        try:
            OmegaConf.update(config, key, _value(text), force_add=True)
        except (ValueError, TypeError):
            raise ConfigError(f"{key}={text}: no such setting, or not one of this kind") from None
    return config


def _resolved(points: Sequence[DictConfig]) -> Iterator[Any]:
    """Each point as plain values. An interpolation such as ${now:%H-%M} is the same in all."""
    previous = points[0]
    for point in points:
        OmegaConf.copy_cache(previous, point)
        previous = point
        yield OmegaConf.to_container(point, resolve=True, throw_on_missing=True)
