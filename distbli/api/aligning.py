"""Align two tables that are in memory: the stages of a run, in this process and without files."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from distbli.align.projection import Alignment
from distbli.align.retrieval import Translator
from distbli.align.stages import own_code_digest
from distbli.api.directions import Facts
from distbli.api.pair import MemoryPair, Pair
from distbli.api.tables import LOG, PairsLike, VectorsLike, unpack_vectors, warn, word_pairs
from distbli.config.compose import compose_sweep
from distbli.config.sweep import quoted
from distbli.core.arrays import Pairs
from distbli.core.errors import ConfigError
from distbli.core.language import Language
from distbli.engine.library import Table, as_language
from distbli.engine.settings import Config
from distbli.formats.vector_files import clean_table
from distbli.store.records import fingerprint
from distbli.store.schemas import Piece

if TYPE_CHECKING:
    from distbli.engine.units import Ledger

_SETTABLE = ("method", "seed", "data.max_words", "data.lowercase", "dictionary")


def align_vectors(
    source: VectorsLike,
    target: VectorsLike,
    *overrides: str,
    method: str | None = None,
    seeds: PairsLike | None = None,
    seed: int = 0,
    names: tuple[str, str] = ("source", "target"),
) -> Pair:
    """Align two tables, each `(words, matrix)` or gensim `KeyedVectors`, most frequent word first.

    `method` is `auto`, or `supervised` when there are `seeds`. `overrides` are written as for
    `distbli run`: "data.max_words=20000", "method.contrastive=false". Neither table is changed,
    and Ray is not used.
    """
    if len(names) != 2 or names[0] == names[1] or isinstance(names, str):
        raise ConfigError(f"names must be two different language names, not {names!r}")
    config = _configure(overrides, method, seed, seeds is not None)
    data, languages = config.data, {}
    for name, given in zip(names, (source, target), strict=True):
        words, matrix = unpack_vectors(given, name)
        table = clean_table(
            words, matrix, name=name, max_words=data.max_words, lowercase=data.lowercase
        )
        warn(table.warnings)
        languages[name] = as_language(table, name)
    known = None if seeds is None else word_pairs(seeds, "seeds", names, data.lowercase)

    # In a run's order, so that the same languages give the same dictionary here and there.
    is_turned = not config.method.directed and names[0] > names[1]
    alignment = _align(config, dict(reversed(languages.items())) if is_turned else languages, known)
    alignment = alignment.reversed() if is_turned else alignment
    first, second = languages.values()
    facts = Facts(
        *names,
        (len(first.words), len(second.words)),
        alignment.aligned,
        alignment.signal,
        data.lowercase,
        config.dictionary.top_k,
        config.dictionary.max_words or None,
    )
    if not facts.aligned:
        LOG.warning(f"{facts.name} is unaligned, so do not use its translations")
    translator = Translator(first, second, alignment, config.method.retrieval)
    return Pair(MemoryPair(facts, translator, (source, target)))


def _configure(overrides: Sequence[str], method: str | None, seed: int, seeded: bool) -> Config:
    for override in overrides:
        if not isinstance(override, str):
            raise ConfigError("overrides are strings such as 'seed=1'; give seeds as seeds=...")
        key = override.partition("=")[0].lstrip("+")
        if "=" in override and not any(f"{key}.".startswith(f"{own}.") for own in _SETTABLE):
            raise ConfigError(f"{key} cannot be set here; only {', '.join(_SETTABLE)} can")
    method = method or ("supervised" if seeded else "auto")
    configs = compose_sweep(Config, [f"method={quoted(str(method))}", f"seed={seed}", *overrides])
    if len(configs) > 1:
        raise ConfigError("align_vectors takes one value for each setting; distbli.run sweeps")
    chosen = configs[0].method
    if chosen.reads_text:
        raise ConfigError(f"method={chosen.name} reads parallel text: use distbli.run")
    if chosen.supervised != seeded:
        problem = "takes no seeds; use method='supervised'" if seeded else "needs seeds"
        raise ConfigError(f"method={chosen.name} {problem}")
    own_code_digest(chosen)  # refuses an unknown stage
    return configs[0]


def _align(
    config: Config, languages: dict[str, Language], known: list[tuple[str, str]] | None
) -> Alignment:
    # These load numba, which a refusal of the input should not wait for.
    from distbli.align.starts import seed_pairs
    from distbli.engine.driver import run_coroutine
    from distbli.engine.from_vectors import finish_trial
    from distbli.engine.pool import InlinePool
    from distbli.engine.routes import Router
    from distbli.engine.units import Ledger, Scheduler

    (src, source), (tgt, target) = languages.items()
    seeds: Pairs | None = None
    if known is not None:
        seeds = seed_pairs(source, target, known, config.method.seeds, config.seed)

    async def table(name: str, _: "Ledger") -> Table:
        return Table(fingerprint(name), len(languages[name].words), lambda: languages[name])

    async def work() -> Alignment:
        scheduler = Scheduler(InlinePool(), None, lambda _: None)
        ledger = Ledger(scheduler, Piece(config.config_id, config.seed, src, tgt), "")
        router = Router(config.method, config.seed, languages, [(src, tgt)], table)
        return (await finish_trial(await router.start(ledger, (src, tgt), seeds), seeds))[0]

    return run_coroutine(work())
