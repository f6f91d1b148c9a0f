"""Puts a user's folders on Hydra's search path, so that Hydra composes their `defaults` lists.

A user's file may lie anywhere, needs no `# @package` header, and may have dotted keys.
"""

import posixpath
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import MissingConfigException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf

from distbli.config import files, hydra_keys
from distbli.config.sweep import quoted
from distbli.core.errors import ConfigError
from distbli.store.results import flat_settings

# While an experiment is composed, a method is only named: {CHOSEN_METHODS: {"lsa": True}}.
CHOSEN_METHODS = "_methods_"
EXPERIMENT_BASE = "_experiment_"  # the primary config meanwhile
_PACKAGED = "packaged/"  # leads to a packaged file, even if the user has one of that name


@dataclass(frozen=True)
class _Choice:
    """A method's or an experiment's file, around which other files are sought."""

    primary: str
    group: str
    file: Path
    config_dir: str | None

    def places(self, config_path: str) -> list[Path]:
        """Where a name such as "experiment/base" or "data/wiki" may be, the first place first."""
        if config_path.startswith(_PACKAGED):
            return [files.CONF / config_path.removeprefix(_PACKAGED)]
        beside = self.file.absolute().parent
        if config_path.startswith(f"{self.group}/"):
            nearest = beside / config_path.removeprefix(f"{self.group}/")
        else:
            nearest = (beside.parent if beside.name == self.group else beside) / config_path
        folders = [Path(self.config_dir), files.CONF] if self.config_dir else [files.CONF]
        return [nearest, *(folder / config_path for folder in folders)]

    def find(self, config_path: str) -> Path | None:
        endings = [""] if config_path.endswith(files.ENDINGS) else files.ENDINGS
        paths = (Path(f"{place}{end}") for place in self.places(config_path) for end in endings)
        return next(filter(Path.is_file, paths), None)

    def stand_in(self, config_path: str) -> dict[str, Any] | None:
        """What an experiment gets in place of the configs that are composed later."""
        if self.group != "experiment":
            return None
        if config_path == EXPERIMENT_BASE:
            return {"defaults": [{"method": None}, "_self_"]}
        if config_path.startswith("method/"):
            return {CHOSEN_METHODS: {config_path.removeprefix("method/"): True}}
        if config_path not in ("config", "experiment/config"):
            return None
        return {} if self.find(config_path) in (None, files.CONF / "config.yaml") else None


_CHOICE: ContextVar[_Choice | None] = ContextVar("choice", default=None)


def compose_with(primary: str, group: str, file: Path, config_dir: str | None) -> DictConfig:
    """The `primary` config with this `file` as its method or experiment. Hydra must be set up."""
    choice = _Choice(primary, group, file, config_dir)
    token = _CHOICE.set(choice)
    key = "+experiment" if group == "experiment" else group
    try:
        return compose(primary, [f"{key}={quoted(file.name)}"])
    except MissingConfigException as error:
        name = error.missing_cfg_file or ""
        places = ", ".join(str(place) for place in choice.places(name)[:-1])
        raise ConfigError(
            f"{file}: a defaults list names {name}, which is not at {places}"
        ) from None
    except ValueError as error:  # how Hydra refuses an entry of a wrong form
        raise ConfigError(f"{file}: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise ConfigError(f"{file}: the defaults lists run in a circle") from None
    finally:
        _CHOICE.reset(token)


class _UserFiles(ConfigSource):
    """The files around the current choice. At any other time it has none."""

    @staticmethod
    def scheme() -> str:
        return "distbli"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        choice = _CHOICE.get()
        if choice is None or hydra_keys.is_hydras(config_path):
            return False
        if choice.group == "method" and config_path == choice.primary:
            return False  # a config.yaml beside the method must not replace the packaged one
        return choice.stand_in(config_path) is not None or choice.find(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        choice = _CHOICE.get()
        return choice is not None and any(map(Path.is_dir, choice.places(f"{config_path}/")))

    def load_config(self, config_path: str) -> ConfigResult:
        choice = _CHOICE.get()
        assert choice
        content, package = choice.stand_in(config_path), "_global_"
        if content is None:
            path = choice.find(config_path)
            assert path
            package = files.package_of(path) or _usual_package(config_path)
            content = _read(path, package)
        header: dict[str, str | None] = {"package": package}
        return ConfigResult(self.provider, self.path, OmegaConf.create(content), header)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []  # Hydra asks only to word its errors


def _usual_package(config_path: str) -> Any:
    """An experiment's keys go at the top, and a method's under `method`. None is Hydra's rule."""
    folder = posixpath.dirname(config_path.removeprefix(_PACKAGED))
    group, _, rest = folder.partition("/")
    if rest and not rest.startswith("."):
        return None
    return {"experiment": "_global_", "": "_global_", "method": "method"}.get(group)


def _read(path: Path, package: str | None) -> dict[str, Any]:
    """A file's content, as Hydra would have it written."""
    content = files.read_yaml(path)
    defaults = _without_hydras(content.pop("defaults", []))
    defaults = [_packaged_if_meant(entry, path, package) for entry in defaults]
    if package == "_global_" and isinstance(content.get("method"), str):
        defaults.append({"override /method": content.pop("method")})
    content = files.nested(content, path)
    if package == "method":
        content.setdefault("name", path.stem)
    elif package == "_global_":
        _gather_sweep(content, path)
    return content | {"defaults": defaults}


def _packaged_if_meant(entry: Any, path: Path, package: str | None) -> Any:
    """In a method's defaults, `auto` is the packaged one. So is an experiment's own name."""
    group = "method" if package == "method" else "experiment"
    packaged = [file.stem for file in (files.CONF / group).glob("*.yaml")]
    is_meant = entry in packaged and (group == "method" or entry == path.stem)
    return f"/{_PACKAGED}{group}/{entry}" if is_meant else entry


def _without_hydras(defaults: Sequence[Any]) -> list[Any]:
    """Entries such as `override /hydra/launcher: joblib` are refused, or dropped with a warning."""
    others = []
    for entry in defaults:
        pairs = entry.items() if isinstance(entry, dict) else ()
        groups = {str(key).split()[-1].lstrip("/"): choice for key, choice in pairs}
        if any(map(hydra_keys.is_hydras, groups)):
            hydra_keys.check(groups)
        else:
            others.append(entry)
    return others


def _gather_sweep(content: dict[str, Any], path: Path) -> None:
    """Move `hydra.sweeper.params` to `sweep`, so that a later file replaces either spelling."""
    hydra = content.pop("hydra", None) or {}
    sweeper = (hydra.get("sweeper") or {}) if isinstance(hydra, dict) else None
    if not isinstance(sweeper, dict) or not isinstance(sweeper.get("params") or {}, dict):
        raise ConfigError(f"{path}: hydra must hold keys, as hydra.sweeper.params")
    params, sweep = sweeper.pop("params", None) or {}, content.get("sweep") or {}
    hydra_keys.check(flat_settings({"hydra": hydra}))
    if not isinstance(sweep, dict) or not all(isinstance(key, str) for key in params | sweep):
        raise ConfigError(f"{path}: sweep must map each key to a list of values")
    if params or sweep:
        content["sweep"] = {key.lstrip("+"): values for key, values in (params | sweep).items()}


class _UserFilesFirst(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.prepend("distbli", f"{_UserFiles.scheme()}://")


Plugins.instance().register(_UserFiles)
Plugins.instance().register(_UserFilesFirst)
