"""The YAML files of methods and experiments: the packaged ones and the user's."""

import re
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from distbli.core.errors import ConfigError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds conf/ inside the package; a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
ENDINGS = (".yaml", ".yml")
_HEADER = re.compile(r"(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)")


def find_file(group: str, name: str, config_dir: str | None) -> Path:
    """The YAML file of a method or experiment: `name` as a path, in `config_dir`, or packaged."""
    folders = [CONF / group]
    if config_dir is not None:
        if not Path(config_dir).is_dir():
            raise ConfigError(f"--config-dir {config_dir}: no such folder")
        folders[:0] = [Path(config_dir, group), Path(config_dir)]
    candidates = [folder / f"{name}{ending}" for folder in folders for ending in ENDINGS]
    if name.endswith(ENDINGS):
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


def nested(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """The `content` of the file `path`, with each dotted key such as `data.gold` spelt out."""
    dotted = [key for key in content if isinstance(key, str) and "." in key]
    tree = {key: value for key, value in content.items() if key not in dotted}
    for key in dotted:
        *groups, last = key.lstrip("+").split(".")
        branch = tree
        for group in groups:
            if branch.get(group) is None:
                branch[group] = {}
            if not isinstance(branch := branch[group], dict):
                raise ConfigError(f"{path}: {key}: {group} is set too, and holds no keys")
        if isinstance(value := content[key], dict) and isinstance(branch.get(last), dict):
            value = OmegaConf.to_container(OmegaConf.merge(branch[last], value))
        branch[last] = value
    return tree


def package_of(path: Path) -> str | None:
    """Where a file's `# @package` header puts its keys, if it has one."""
    header = _HEADER.match(path.read_text("utf-8-sig", "replace"))
    return header[1] if header else None
