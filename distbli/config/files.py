"""The YAML files of methods and experiments: the packaged ones and the user's."""

import hashlib
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from distbli.core.errors import ConfigError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds conf/ inside the package; a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def find_file(group: str, name: str, config_dir: str | None) -> Path:
    """The YAML file of a method or experiment: `name` as a path, in `config_dir`, or packaged."""
    folders = [CONF / group]
    if config_dir is not None:
        if not Path(config_dir).is_dir():
            raise ConfigError(f"--config-dir {config_dir}: no such folder")
        folders[:0] = [Path(config_dir, group), Path(config_dir)]
    candidates = [folder / f"{name}{ending}" for folder in folders for ending in (".yaml", ".yml")]
    if name.endswith((".yaml", ".yml")):
        candidates = [Path(name).expanduser(), *(folder / name for folder in folders)]
    for path in candidates:
        if path.is_file():
            return path
    known = sorted({path.stem for folder in folders for path in folder.glob("*.yaml")})
    raise ConfigError(f"{group}={name}: no such file, and not one of {', '.join(known)}")


def read_yaml(path: Path) -> dict[str, Any]:
    """A YAML file's keys and values. Anything else is refused with one line."""
    try:
        content = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, OmegaConfBaseException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())
        if "alias" in reason:
            reason = f'a pair with * must be quoted in YAML, as in "*-en" ({reason})'
        raise ConfigError(f"{path}: {reason}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: must hold keys and values, not a list")
    if content.get("defaults", []) is None:
        del content["defaults"]
    if not isinstance(content.get("defaults", []), list):
        raise ConfigError(f"{path}: defaults must be a list, as in defaults: [auto]")
    return content  # type: ignore[return-value]


def register(group: str, content: dict[str, Any], package: str) -> str:
    """Give `content` to Hydra, and return a name for it that no packaged file can shadow."""
    name = "own_" + hashlib.sha256(repr(content).encode()).hexdigest()[:16]
    ConfigStore.instance().store(name, content, group=group, package=package)
    return name
