"""Hand a user's YAML file to Hydra, with all the files that its `defaults` list names.

Hydra composes them. It is given them by name, since its own search would prefer a packaged file,
and knows neither dotted keys nor `method: NAME`.
"""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distbli.config import files, hydra_keys
from distbli.core.errors import ConfigError
from distbli.store.results import flat_settings

CHOSEN_METHOD = "_method_"  # holds an experiment's `method: NAME`, beside its `method` keys
_PACKAGES = {"experiment": "_global_", "method": "method"}
_GROUP_ENTRY = re.compile(r"((?:(?:override|optional) +)*)([^@]*)(.*)", re.DOTALL)


def register_file(path: Path, group: str, config_dir: str | None) -> str:
    """The name by which Hydra finds the method or experiment in `path`, as a choice of `group`."""
    return _File(path, group, config_dir, _PACKAGES[group]).register()


@dataclass(frozen=True)
class _File:
    path: Path
    group: str  # as Hydra spells it: "experiment", "data/big", or "" at the top
    config_dir: str | None
    package: str | None  # None leaves it to Hydra
    includers: tuple[Path, ...] = ()

    def register(self) -> str:
        content = files.read_yaml(self.path)
        entries = content.pop("defaults", [])
        if self.package == "_global_" and isinstance(content.get("method"), str):
            content[CHOSEN_METHOD] = content.pop("method")
        content = files.nested(content, self.path)
        if self.group == "method":
            content = {"name": self.path.stem} | content
        elif self.package == "_global_":
            content = self._as_experiment(content)
        defaults, methods = [], []
        for entry in entries:
            if (method := self._method_in(entry)) is not None:
                methods.append(method)
            elif (rewritten := self._rewritten(entry)) is not None:
                defaults.append(rewritten)
        if methods and CHOSEN_METHOD not in content:
            # Like an override, it beats what the files of the list choose, wherever they stand.
            chosen = files.register("", {CHOSEN_METHOD: methods[-1]}, "_global_")
            at = next((at for at, one in enumerate(defaults) if _overrides(one)), len(defaults))
            defaults.insert(at, f"/{chosen}")
        content["defaults"] = defaults + ["_self_"] * ("_self_" not in defaults)
        return files.register(self.group, content, self.package, self.path.stem)

    def _as_experiment(self, content: dict[str, Any]) -> dict[str, Any]:
        """With one spelling of the sweep, so that a later file replaces its values."""
        hydra = content.pop("hydra", None) or {}
        sweeper = (hydra.get("sweeper") or {}) if isinstance(hydra, dict) else None
        if not isinstance(sweeper, dict) or not isinstance(sweeper.get("params") or {}, dict):
            raise self._error("hydra must hold keys, as hydra.sweeper.params")
        swept, own = sweeper.pop("params", None) or {}, content.get("sweep") or {}
        hydra_keys.check(flat_settings({"hydra": hydra}))
        if not isinstance(own, dict) or not all(isinstance(key, str) for key in swept | own):
            raise self._error("sweep must map each key to a list of values")
        if swept or own:
            content["sweep"] = {key.lstrip("+"): one for key, one in (swept | own).items()}
        return content

    def _method_in(self, entry: Any) -> str | None:
        """The method that an entry of an experiment chooses, in any of Hydra's spellings."""
        if self.group.partition("/")[0] == "method":
            return None
        if isinstance(entry, str):
            return entry.removeprefix("/method/") if entry.startswith("/method/") else None
        for key, choice in entry.items() if isinstance(entry, dict) and len(entry) == 1 else ():
            if re.fullmatch(r"(override +)?/?method(@(_global_\.)?method)?", str(key)):
                if not isinstance(choice, str):
                    raise self._error(f"{key} takes one name; several methods go under sweep")
                return choice
        return None

    def _rewritten(self, entry: Any) -> Any:
        """The entry with registered names in place of files; None if it is to be left out."""
        if "${" in str(entry):
            raise self._error(f"{entry}: interpolation is not supported in a defaults list")
        if entry == "_self_":
            return entry
        if isinstance(entry, str):
            return self._config_entry(entry)
        if not isinstance(entry, dict) or len(entry) != 1:
            raise self._error(f"{entry} in defaults is neither a name nor one `group: name`")
        ((key, choice),) = entry.items()
        words, group, package = _GROUP_ENTRY.fullmatch(str(key)).groups()  # type: ignore[union-attr]
        if hydra_keys.is_hydras(group.lstrip("/")):
            hydra_keys.check({group.lstrip("/"): choice})
            return None
        if choice is None:
            return entry
        names = []
        for name in choice if isinstance(choice, list) else [choice]:
            if path := self._find(group, str(name)):
                names.append(self._include(path, self._hydra_group(group), bool(package)))
            elif "optional" not in words:
                return self._missing(entry, group, str(name))
        return {key: names if isinstance(choice, list) else next(iter(names), None)}

    def _config_entry(self, entry: str) -> str | None:
        location, at, package = entry.partition("@")
        folder, name = posixpath.split(location)
        path = self._find(folder, name)
        if location in ("config", "/config") and path in (None, files.CONF / "config.yaml"):
            return None  # every run begins with it
        if path is None:
            return self._missing(entry, folder, name)
        if path.parent == files.CONF / "method" and self.group == "method":
            return entry
        if folder.startswith("/"):
            name = self._include(path, self._hydra_group(folder), bool(at))
            return posixpath.join(folder, name) + at + package
        return self._include(path, self.group, bool(at)) + at + package

    def _missing(self, entry: Any, folder: str, name: str) -> Any:
        if self.group == "method":
            return entry  # Hydra may have it on a search path, and else refuses it
        places = ", ".join(
            str(one) for one in self._folders(folder) if files.CONF not in one.parents
        )
        raise self._error(f"defaults names {name}, but there is no {name}.yaml in {places}")

    def _hydra_group(self, folder: str) -> str:
        return posixpath.join(self.group, folder).strip("/")

    def _folders(self, folder: str) -> list[Path]:
        """Where the files of `folder` are sought, which is relative unless it begins with /."""
        here, group = self.path.parent, self._hydra_group(folder)
        if folder.startswith("/"):
            is_in_tree = self.group and here.absolute().match(self.group)
            top = here.absolute().parents[self.group.count("/")] if is_in_tree else here
            folders = [top / group]
        else:
            folders = [here / folder]
        folders += [Path(self.config_dir, group)] if self.config_dir else []
        # `defaults: [auto]` builds on the packaged method, whatever lies beside the file.
        is_packaged_first = self.group == "method" and not folder
        folders.insert(0 if is_packaged_first else len(folders), files.CONF / group)
        return list(dict.fromkeys(folders))

    def _find(self, folder: str, name: str) -> Path | None:
        """A file that shares its name with a packaged one can build on that."""
        endings = [""] if name.endswith(files.ENDINGS) else files.ENDINGS
        paths = (one / f"{name}{ending}" for one in self._folders(folder) for ending in endings)
        found = [path for path in paths if path.is_file()]
        return min(found, key=self.path.samefile, default=None)

    def _include(self, path: Path, group: str, is_placed: bool) -> str:
        chain = (*self.includers, self.path)
        if any(map(path.samefile, chain)):
            circle = " includes ".join(one.name for one in (*chain, path))
            raise self._error(f"the defaults lists run in a circle: {circle}")
        package = files.package_of(path) or (None if is_placed else _PACKAGES.get(group))
        if package is None and not group and not is_placed:
            package = self.package
        return _File(path, group, self.config_dir, package, chain).register()

    def _error(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.path}: {problem}")


def _overrides(entry: Any) -> bool:
    return isinstance(entry, dict) and str(next(iter(entry))).startswith("override ")
