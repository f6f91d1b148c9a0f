"""The analysis of parallel documents: one unit for each pair, and its tables."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from distbli.core.directions import Direction, expand_pairs
from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.execution import running
from distbli.execution.pool import Pool
from distbli.formats import locations
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.pipeline.document_tables import analysis_tables, query_table
from distbli.pipeline.inputs import find_texts
from distbli.pipeline.text_configs import DocumentsConfig
from distbli.pipeline.texts import Reading, Text, check_parallel
from distbli.pipeline.versions import unit_key
from distbli.store.analyses import ANALYSES, read_part, write_analysis
from distbli.store.folder import RunFolder
from distbli.store.results import Row
from distbli.store.schemas import Piece
from distbli.text.analysis import Analysis, analyse_pair
from distbli.text.document_lsa import find_term


@dataclass
class Study:
    """One direction of one config, and what has come of it."""

    config: DocumentsConfig
    source: Text
    target: Text
    translations: list[tuple[str, str]] | None
    warnings: list[str]
    error: str | None = None
    unknown_queries: dict[str, str] = field(default_factory=dict)  # each with its reason

    @property
    def piece(self) -> Piece:
        """Where its tables are stored."""
        config = self.config
        return Piece(config.config_id, config.seed, self.source.language, self.target.language)

    @property
    def arguments(self) -> tuple[object, ...]:
        """The arguments with which its unit calls `analyse_pair`."""
        return self.source, self.target, self.translations, self.config.lsa, self.config.seed

    @property
    def key(self) -> str:
        """The key of its unit."""
        return unit_key("documents", analyse_pair.__name__, *self.arguments)

    def check(self) -> None:
        """Refuse texts that do not match. Only learning translations needs them line for line."""
        check_parallel(self.source, self.target, by_line=self.translations is None)

    async def analyse(self, pool: Pool) -> Analysis:
        """Run its unit on the pool."""
        return (await pool.call("documents", analyse_pair, self.arguments))[0]


def plan_studies(config: DocumentsConfig) -> list[Study]:
    """A study for each direction that the config asks for."""
    data = config.data
    found = find_texts(data.given, config.out, config.pairs, encoding=data.encoding)
    directions = expand_pairs(config.pairs, found)
    reading = Reading(config.tokens, data.lowercase, data.encoding, data.max_documents)
    names = {name for direction in directions for name in direction}
    stamps = {name: found[name].stamp() for name in names}
    texts: dict[str, Text] = {}

    def text(name: str, partner: str) -> Text:
        made = Text(name, found[name], stamps[name], reading, found[partner])
        return texts.setdefault(made.fingerprint, made)

    studies = []
    for src, tgt in directions:
        translations, warnings = _translations(config, (src, tgt))
        studies.append(Study(config, text(src, tgt), text(tgt, src), translations, warnings))
    return studies


def _translations(
    config: DocumentsConfig, direction: Direction
) -> tuple[list[tuple[str, str]] | None, list[str]]:
    """The user's dictionary for this direction or its reverse, and the warnings of reading it."""
    data, reverse = config.data, (direction[1], direction[0])
    if data.translations is None:
        return None, []
    files = find_dictionaries(locations.absolute(data.translations), [direction, reverse], "seeds")
    if not files:
        name = "-".join(direction)
        raise InputError(f"{locations.public(data.translations)}: holds no {name}.txt")
    given = direction if direction in files else reverse
    read = read_dictionary(files[given], *given, lowercase=data.lowercase, encoding=data.encoding)
    return [(a, b) if given == direction else (b, a) for a, b in read.pairs], list(read.warnings)


def analyse_all(configs: Sequence[DocumentsConfig]) -> list[Study]:
    """Analyse and store every direction of the configs, and return how each one ended.

    One pair's error never stops the others. New queries or axes alone do not start Ray.
    """
    if len({(config.out, config.ray, config.queries, config.axes) for config in configs}) > 1:
        raise ConfigError("out, ray.*, queries and axes cannot be swept; write a list as [a,b]")
    folder, studies = RunFolder(configs[0].out), _distinct(configs)
    with folder.writing():
        missing = [
            study for study in studies if not folder.find_record("units", study.key, Analysis)
        ]
        for study in missing:
            try:
                study.check()
            except InputError as error:
                study.error = str(error)
        if sound := [study for study in missing if study.error is None]:
            work = partial(_analyse_on, folder, sound)
            running.run(configs[0].ray, work, is_single=len(sound) == 1)
        for study in studies:
            _publish(folder, study)
    return studies


def _distinct(configs: Sequence[DocumentsConfig]) -> list[Study]:
    studies: dict[Piece, Study] = {}
    for study in (study for config in configs for study in plan_studies(config)):
        if studies.setdefault(study.piece, study).config.data != study.config.data:
            raise ConfigError(
                "two points of the sweep differ in their files alone: give each a data.name"
            )
    return list(studies.values())


async def _analyse_on(folder: RunFolder, studies: list[Study], pool: Pool) -> None:
    async def analyse(study: Study) -> None:
        try:
            analysis = await study.analyse(pool)
        except (InputError, UnitError) as error:
            study.error = str(error)
        else:
            await asyncio.to_thread(folder.write_record, "units", study.key, analysis)

    await asyncio.gather(*map(analyse, studies))


def _publish(folder: RunFolder, study: Study) -> None:
    config, tables = study.config, {}
    if study.error and folder.is_whole(ANALYSES, study.piece.file_name):
        for earlier in read_part(folder, ANALYSES, study.piece).to_pylist():
            if earlier["error"] is None:
                marked = earlier | {"warning": f"it is out of date: {study.error}"}
                return write_analysis(folder, study.piece, marked, {})
    row: Row = {"config": json.dumps(config.identity), "axes": config.axes, "error": study.error}
    if study.error is None:
        analysis: Analysis = folder.read_record("units", study.key, Analysis)
        if max(config.axes) > (rank := len(analysis.space.singular_values)):
            raise ConfigError(f"axes: {study.piece.pair} has only {rank} dimensions")
        terms = []
        for query in config.queries:
            try:
                terms.append(find_term(analysis.space, query, config.tokens, config.data.lowercase))
            except InputError as error:
                study.unknown_queries[query] = str(error)
        tables = analysis_tables(analysis)
        tables["lsa_queries"] = query_table(analysis.space, list(dict.fromkeys(terms)))
        row["warning"] = analysis.warning
    return write_analysis(folder, study.piece, row, tables)
