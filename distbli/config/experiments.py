"""An experiment file, composed with its defaults: plain settings, and the sweeps over them."""

from dataclasses import dataclass, field
from typing import Any

from hydra import compose
from omegaconf import OmegaConf

from distbli.config import files, sweep
from distbli.config.defaults_lists import CHOSEN_METHOD, register_file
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
    composed = compose(None, [f"+experiment={register_file(path, 'experiment', config_dir)}"])
    body: dict[str, Any] = OmegaConf.to_container(composed)  # type: ignore[assignment]
    method = body.pop(CHOSEN_METHOD, None)
    axes = {} if method is None else {"method": [sweep.quoted(method)]}
    # A null takes back the sweep of a file that this one builds on.
    swept = {key: one for key, one in (body.pop("sweep", None) or {}).items() if one is not None}
    variants = body.pop("variants", None)
    if not isinstance(variants := [{}] if variants is None else variants, list):
        raise ConfigError(f"experiment={name}: variants must be a list of sweeps")
    axes |= sweep.experiment_axes(swept)
    return Experiment(body, axes, list(map(sweep.experiment_axes, variants)))
