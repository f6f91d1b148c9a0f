"""An experiment file, composed with its defaults: plain settings, and the sweeps over them."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import OmegaConf

from distbli.config import files, sweep
from distbli.config.search_path import CHOSEN_METHODS, EXPERIMENT_BASE, compose_with
from distbli.core.errors import ConfigError


@dataclass
class Experiment:
    """Settings for all points, the `axes` that are combined, and further ones that stand alone."""

    body: dict[str, Any] = field(default_factory=dict)
    axes: sweep.Axes = field(default_factory=dict)
    variants: list[sweep.Axes] = field(default_factory=lambda: [{}])


def read_experiment(name: str, config_dir: str | None) -> Experiment:
    """The experiment of this name or path. Hydra must have been initialised."""
    path = files.find_file("experiment", name, config_dir)
    composed = compose_with(EXPERIMENT_BASE, "experiment", path, config_dir)
    body: dict[str, Any] = OmegaConf.to_container(composed)  # type: ignore[assignment]
    methods = list(body.pop(CHOSEN_METHODS, {}))
    if len(methods) > 1:
        raise ConfigError(f"{path}: defaults takes one method; several methods go under sweep")
    axes = {"method": [sweep.quoted(methods[0])]} if methods else {}
    # A null takes back the sweep of a file that this one builds on.
    swept = body.pop("sweep", None) or {}
    swept = {key: values for key, values in swept.items() if values is not None}
    variants = body.pop("variants", None)
    if variants is None:
        variants = [{}]
    if not isinstance(variants, list):
        raise ConfigError(f"experiment={name}: variants must be a list of sweeps")
    axes |= sweep.experiment_axes(swept)
    return Experiment(body, axes, list(map(sweep.experiment_axes, variants)))
