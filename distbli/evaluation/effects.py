"""The effect of each swept setting, from configs that differ in nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from distbli.evaluation.aggregates import ByDirection, grouped, known_mean, shared_keys

METHOD = "method.name"

Settings = Mapping[str, str]


@dataclass(frozen=True)
class Effect:
    """The mean score for each value of one setting, while the other settings stay fixed."""

    fixed: dict[str, str]  # the other swept settings
    pairs: int  # the directions that these configs share
    means: dict[str, float]  # for each value of the setting


def swept_keys(configs: Mapping[str, Settings]) -> list[str]:
    """The keys whose values differ among the configs, unless only because their methods do."""
    everything = list(configs.values())
    kin = list(grouped(everything, lambda settings: settings[METHOD]).values())

    def varies(key: str) -> bool:
        groups = kin if key.startswith("method.") and key != METHOD else [everything]
        return any(len({settings.get(key) for settings in group}) > 1 for group in groups)

    return list(filter(varies, dict.fromkeys(key for settings in everything for key in settings)))


def effects(
    configs: Mapping[str, Settings], scores: Mapping[str, ByDirection]
) -> dict[str, list[Effect]]:
    """For each swept key, its `Effect` under each combination of the other swept keys."""
    configs = {config: settings for config, settings in configs.items() if config in scores}
    keys = swept_keys(configs)
    found: dict[str, list[Effect]] = {}
    for key in keys:
        families: dict[tuple[tuple[str, str], ...], dict[str, ByDirection]] = {}
        for config, settings in configs.items():
            fixed = tuple((other, settings.get(other, "")) for other in keys if other != key)
            families.setdefault(fixed, {})[settings.get(key, "")] = scores[config]
        for fixed, family in families.items():
            if len(family) > 1 and (shared := shared_keys(family.values())):
                means = {value: fmean(family[value][key] for key in shared) for value in family}
                found.setdefault(key, []).append(Effect(dict(fixed), len(shared), means))
    return found


def mean_effect(found: Sequence[Effect]) -> dict[str, float | None]:
    """For each value of a setting, in natural order: its mean over the effects that have all."""

    def natural(value: str) -> tuple[float, str]:
        try:
            return float(value), value
        except ValueError:
            return float("inf"), value

    values = sorted({value for effect in found for value in effect.means}, key=natural)
    complete = [effect for effect in found if len(effect.means) == len(values)]
    return {value: known_mean(effect.means[value] for effect in complete) for value in values}
