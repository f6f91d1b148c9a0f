"""Align two tables that are in memory: the steps of a run, in this process and without files."""

from collections.abc import Sequence
from functools import partial

from distbli.config.compose import compose_sweep
from distbli.config.sweep import quoted
from distbli.core.errors import ConfigError
from distbli.core.messages import warn
from distbli.evaluation.sides import right_way_round
from distbli.execution.encoders import encode
from distbli.formats.vectors.vector_files import clean_table
from distbli.lookup.given import PairsLike, VectorsLike, unpack_vectors, word_pairs
from distbli.lookup.pair import Pair
from distbli.lookup.results import Facts, MemoryResult
from distbli.lookup.translator import LookupTranslator
from distbli.lookup.unseen import WholeTable
from distbli.pipeline.load import as_language
from distbli.pipeline.run_config import Config
from distbli.pipeline.ways import uses_index
from distbli.rank import weights
from distbli.rank.encoder_space import encoder_alignment, with_encoder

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
    first, second = languages.values()
    if known:
        known = right_way_round(known, first.rows, second.rows, names, "seeds")

    from distbli.pipeline.job import align_in_memory  # not before the input has been accepted

    translator, outcome = align_in_memory(config, languages, known)
    facts = Facts(
        src=names[0],
        tgt=names[1],
        aligned=outcome.verdict.aligned,
        signal=outcome.signal,
        reason=outcome.verdict.reason,
        lowercase=data.lowercase,
        top_k=config.dictionary.top_k,
        max_words=config.dictionary.max_words or None,
    )
    warn([facts.warning, config.method.confidence_caveat])
    if outcome.verdict.measured_trust:
        warn([f"{facts.name} has only a weak map: {facts.reason}"])
    if model := config.method.encoder:
        warn([weights.caveat("encoder", model)])
        with_model = partial(encode, config.method.ranking.encoder or model)
        encoded_source, encoded_target = with_model(first.words), with_model(second.words)
        is_indexed = uses_index(config.method, min(len(first.words), len(second.words)))
        found = encoder_alignment(translator, encoded_source, encoded_target, is_indexed)
        translator = with_encoder(translator, encoded_source, encoded_target, found, with_model)
    whole = (
        WholeTable(source, facts.src, data.lowercase),
        WholeTable(target, facts.tgt, data.lowercase),
    )
    return Pair(MemoryResult(facts, LookupTranslator(translator, whole, model)))


def _configure(overrides: Sequence[str], method: str | None, seed: int, seeded: bool) -> Config:
    for override in overrides:
        if not isinstance(override, str):
            raise ConfigError("overrides are strings such as 'seed=1'; give seeds as seeds=...")
        key = override.partition("=")[0].lstrip("+")
        if "=" in override and not any(f"{key}.".startswith(f"{name}.") for name in _SETTABLE):
            raise ConfigError(f"{key} cannot be set here; only {', '.join(_SETTABLE)} can")
    method = method or ("supervised" if seeded else "auto")
    configs = compose_sweep(Config, [f"method={quoted(str(method))}", f"seed={seed}", *overrides])
    if len(configs) > 1:
        raise ConfigError("align_vectors takes one value for each setting; distbli.run sweeps")
    chosen = configs[0].method
    if chosen.reads_text:
        raise ConfigError(f"method={chosen.name} reads parallel text: use distbli.run")
    if chosen.supervised != seeded and (seeded or not chosen.optional_seeds):
        problem = "takes no seeds; use method='supervised'" if seeded else "needs seeds"
        raise ConfigError(f"method={chosen.name} {problem}")
    if chosen.encoder:
        encode(chosen.encoder, ["a"])  # refuses a wrong name before any alignment
    chosen.plug_ins()  # refuses an unknown stage
    return configs[0]
