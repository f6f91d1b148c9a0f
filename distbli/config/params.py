"""`method.params` across a sweep, in which only some methods may have a use for one."""

from collections.abc import Sequence
from dataclasses import replace

from distbli.core.errors import ConfigError
from distbli.pipeline.run_config import Config


def without_idle_params(configs: Sequence[Config]) -> list[Config]:
    """The points, each with only those parameters that its plug-ins take.

    A baseline beside a swept plug-in thus stays one config. A parameter that no point takes is an
    error.
    """
    taken = [config.method.taken_params() for config in configs]
    used = {key for params in taken for key in params}
    if idle := [key for config in configs for key in config.method.params if key not in used]:
        key = idle[0]
        raise ConfigError(f"method.params.{key}: no plug-in of the method has an argument {key}")
    return [
        replace(config, method=replace(config.method, params=params))
        if params != config.method.params
        else config
        for config, params in zip(configs, taken, strict=True)
    ]
