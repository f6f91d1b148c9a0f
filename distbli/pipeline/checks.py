"""A look at a plan's files before any work: small ones whole, and the head of each large one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.language import require_enough_words
from distbli.core.messages import LOG
from distbli.core.words import normalise_word
from distbli.evaluation.sides import right_way_round, turned_notice
from distbli.formats import locations
from distbli.formats.text import text_files
from distbli.formats.vectors.frequencies import read_frequency_list
from distbli.formats.vectors.vector_files import read_vectors
from distbli.pipeline.inputs import Inputs
from distbli.pipeline.listener import Listener
from distbli.pipeline.plan import Job, Plan, Point
from distbli.store.results import Row

# Such a file is read in milliseconds.
SMALL_BYTES = 1 << 20
_HEAD_LINES = 100
# Reading thousands of dictionaries would keep all workers waiting. A few show a wrong encoding.
MANY_DIRECTIONS, _DICTIONARIES_OF_MANY = 100, 10


@dataclass
class Findings:
    """What was understood of each file, and what is wrong."""

    understood: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doomed: dict[Job, InputError] = field(default_factory=dict)
    bad_gold: tuple[Job, Direction, InputError] | None = None  # which stops the whole run


def check_inputs(plan: Plan, also_done: bool = False) -> Findings:
    """Check the files that the plan's jobs need; with `also_done`, those of finished work too.

    Without it, a plan of many directions has only its first gold and seed files checked.
    """
    is_thorough = also_done or plan.pending <= MANY_DIRECTIONS
    checker = _Checker(most_dictionaries=math.inf if is_thorough else _DICTIONARIES_OF_MANY)
    found = checker.found
    found.warnings += dict.fromkeys(plan.notices)
    for job in plan.jobs:
        if (error := next(checker.errors(job), None)) is not None:
            found.doomed[job] = error
        for direction in job.directions:
            if not found.bad_gold and (error := checker.dictionary(job.point, direction, "gold")):
                found.bad_gold = job, direction, error
    for point in plan.points if also_done else ():
        for direction in point.inputs.directions:
            job = Job(point, "start", point.aligned_as(direction), [direction])
            next(checker.errors(job), None)
            checker.dictionary(point, direction, "gold")
    return found


def refuse_early(plan: Plan, warn: Callable[[str], None]) -> dict[Job, InputError]:
    """Report the `Findings`, and return the doomed jobs. A malformed gold file is an error."""
    found = check_inputs(plan)
    for line in found.understood:
        LOG.info(line)
    for warning in found.warnings:
        warn(warning)
    if found.bad_gold:
        job, direction, error = found.bad_gold
        if direction in job.finished:
            with plan.folder.writing():
                _publish_error(plan, job, direction, error)
        raise error
    for cause in dict.fromkeys(map(str, found.doomed.values())):
        warn(f"{cause}; the pairs that need it fail")
    return found.doomed


def fail_jobs(plan: Plan, doomed: dict[Job, InputError], listener: Listener) -> list[Row]:
    """Store the error of each direction of the `doomed` jobs, and return their rows."""
    rows = []
    for job, error in doomed.items():
        for direction in job.directions:
            rows.append(_publish_error(plan, job, direction, error))
            listener.result(rows[-1])
    return rows


def _publish_error(plan: Plan, job: Job, direction: Direction, error: InputError) -> Row:
    from distbli.pipeline.publish import publish_error  # which loads the algorithms

    return publish_error(plan.folder, job, job.point.piece(direction), error).rows[0]


class _Words(NamedTuple):
    """A language's vocabulary, as far as it was read."""

    words: set[str]
    is_complete: bool


class _Checker:
    """Checks each file once, however many jobs and points share it."""

    def __init__(self, most_dictionaries: float) -> None:
        self.found, self._dictionaries_left = Findings(), most_dictionaries
        self._errors: dict[object, InputError | None] = {}
        self._words: dict[object, _Words] = {}

    def errors(self, job: Job) -> Iterator[InputError]:
        if job.step != "start":
            return iter(())
        errors = [] if job.bridges else self._of_languages(job.point, job.pair)
        if seeded := job.point.seeded_as(job.pair):
            errors.append(self.dictionary(job.point, seeded, "seeds"))
        return filter(None, errors)

    def _of_languages(self, point: Point, pair: Direction) -> list[InputError | None]:
        inputs, errors = point.inputs, []
        if inputs.has_text(pair) or point.config.method.reads_text:
            errors = [self._once(self._text, inputs, name) for name in pair]
            errors.append(None if any(errors) else self._once(self._parallel, inputs, pair))
        if inputs.has_vectors(pair):
            errors += [self._once(self._vectors, inputs, name) for name in pair]
        if not inputs.has_evidence(pair):
            errors.append(_nothing_in_common(point, pair))
        return errors

    def dictionary(self, point: Point, direction: Direction, role: str) -> InputError | None:
        return self._once(self._dictionary, point.inputs, (direction, role))

    def _once(
        self, check: Callable[..., None], inputs: Inputs, subject: object
    ) -> InputError | None:
        if (key := (check.__name__, inputs.files_key, subject)) not in self._errors:
            try:
                check(inputs, subject)
                self._errors[key] = None
            except InputError as error:
                self._errors[key] = error
        return self._errors[key]

    def _say(self, subject: str, file: str, layout: str) -> None:
        self.found.understood.append(f"{subject}: {locations.public(file)}: {layout}")

    def _vectors(self, inputs: Inputs, name: str) -> None:
        data, file, order = inputs.data, inputs.vectors[name], inputs.frequencies.get(name)
        if order:
            listed = read_frequency_list(order, data.encoding, head_only=not _is_small(order))
            self._say(f"{name} frequencies", order, listed.layout)
        head = inputs.head(name)
        words = [normalise_word(word, data.lowercase, name) for word in head.words]
        self._say(f"{name} vectors", file, head.layout)
        is_small = _is_small(file) and (not order or _is_small(order))
        if is_small:
            table = read_vectors(
                file,
                max_words=data.max_words,
                lowercase=data.lowercase,
                encoding=data.encoding,
                frequencies=order,
                language=name,
            )
            self.found.warnings += table.warnings
            words = table.words
            require_enough_words(name, words)
        self._words[inputs.files_key, name] = _Words(set(words), is_complete=is_small)

    def _text(self, inputs: Inputs, name: str) -> None:
        text = inputs.texts[name]
        # A corpus that cannot be opened fails its own pairs only.
        readable = [document for document in text.published if inputs.stamp(document.location)]
        probed = readable or text.documents()
        self._say(f"{name} text", text.location, text.describe(probed[0], inputs.data.encoding))

    def _parallel(self, inputs: Inputs, pair: Direction) -> None:
        source, target = (inputs.texts[name] for name in pair)
        pairs = text_files.pair_documents(source.documents(target), target.documents(source))
        sizes = (locations.size(document.location) for both in pairs for document in both)
        if len(pairs) <= _HEAD_LINES and sum(sizes) <= 2 * SMALL_BYTES:
            text_files.check_line_counts(pairs, inputs.data.encoding)

    def _dictionary(self, inputs: Inputs, subject: tuple[Direction, str]) -> None:
        direction, role = subject
        if (file := getattr(inputs, role).get(direction)) is None or not self._dictionaries_left:
            return
        self._dictionaries_left -= 1
        read = inputs.read_pairs(file, direction)
        self._say(
            f"{'-'.join(direction)} {role}", file, f"{len(read.pairs):,} pairs; {read.layout}"
        )
        self.found.warnings += read.warnings
        source, target = (self._words.get((inputs.files_key, name)) for name in direction)
        if source is None or target is None:
            return
        name = locations.public(file)
        try:
            pairs = right_way_round(read.pairs, source.words, target.words, direction, name)
            if pairs != read.pairs:
                self.found.warnings.append(turned_notice(direction, name))
        except InputError:
            if source.is_complete and target.is_complete:  # or else the loaded languages decide
                raise


def _nothing_in_common(point: Point, pair: Direction) -> InputError:
    lack = f"{pair[0]} and {pair[1]} have neither a text nor vectors in common"
    if point.composes:
        return InputError(f"{lack}, and no third language is aligned with both")
    return InputError(f"{lack} (method=mixed composes such a pair through a third language)")


def _is_small(file: str) -> bool:
    return locations.is_file(file) and locations.size(file) <= SMALL_BYTES
