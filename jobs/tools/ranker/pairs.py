"""The aligned pairs that the ranker is fitted on and measured on, as examples."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from examples import Examples, Gold, examine, joined_gold, letterless_gold, read_gold, some_of
from recipes import columns_of

from distbli import read_vectors
from distbli.config.compose import compose_sweep
from distbli.core.arrays import unit
from distbli.core.language import Language
from distbli.execution.encoders import encode
from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.job import align_in_memory
from distbli.pipeline.run_config import Config
from distbli.pipeline.sources import read_translator
from distbli.pipeline.stored import method_of
from distbli.rank.encoder_space import encoder_alignment, with_encoder
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator
from distbli.store.results import open_folder, provenance_of, read_results

ENGLISH = "en"
# Each language with its words, English's words, and the dimensions: users' tables have all sizes.
_CUT = """ca:6000:1000 de:6000:1000 el:6000:1000 es:6000:1000 fi:6000:1000 pt:6000:1000 sv:6000:1000
    de:1000:6000 fr:1000:6000 it:1000:6000 nl:1000:6000 no:1000:6000 ro:1000:6000 da:1000:1000
    lt:4000:4000 pl:4000:4000 de:6000:6000 ko:6000:6000 no:3000:14000 zh:3000:14000 pt:14000:3000
    sl:14000:3000 mk:2000:2000:100 ro:2000:2000:100 ca:8000:8000:100 ko:8000:8000:100"""
# Without English, and some so close that most shared words are the right translation.
_OTHERS = "ca-es da-no de-nl fi-pl hr-sl it-ro"
_OTHERS_WORDS = 10_000
_FIT_WORDS = {
    "spelling": 10_000,
    "geometry": 2000,
    "large": 2000,
    "encoder": 2000,
    "encoder_alone": 400,
}
_RULE_WORDS, _VECTORLESS_WORDS = 60, 200


@dataclass(frozen=True)
class Sources:
    """The folders that are read. Examples and encodings are kept in `cache`, and are pickles."""

    vectors: Path
    muse: Path
    muse_open: Path
    freedict: Path | None
    cache: Path


@dataclass(frozen=True)
class Direction:
    """One direction's examples for one set of weights, by part: "fit…" or a test's name."""

    kind: str  # the method, with what was done to its tables
    languages: tuple[str, str]
    parts: dict[str, Examples]
    is_fitted: bool


def stored_directions(sources: Sources, run: str, name: str, fitted: bool) -> Iterator[Direction]:
    """The examples for the set `name` from the aligned results of a run."""
    folder = open_folder(run)
    for row in read_results(folder):
        method, languages = method_of(row), (row["src"], row["tgt"])
        suits = bool(method.encoder) if name.startswith("encoder") else not method.encoder
        if row["status"] != "aligned" or not suits or (name == "spelling" and not method.spelling):
            continue
        kind = " + ".join(filter(None, [method.name, (method.encoder or "").rpartition("/")[2]]))
        if name == "large":
            kind += f" at {max(row['n_src_words'], row['n_tgt_words'])} words"
        file = sources.cache / f"{name} {kind} {provenance_of(row).map} {'-'.join(languages)}"
        if not file.exists():
            space = _space_of(read_translator(folder, row))
            space = replace(space, settings=replace(space.settings, spelling=name != "geometry"))
            found = [_direction(sources, name, kind, languages, space, method.supervised)]
            if space.encoder and fitted and zlib.crc32(file.name[-5:].encode()) % 3 == 0:
                found.append(
                    _direction(sources, name, f"{kind}, spoilt", languages, _spoilt(space))
                )
            file.write_bytes(pickle.dumps(found))
        for one in pickle.loads(file.read_bytes()):
            yield replace(one, is_fitted=fitted and not method.supervised)


def made_directions(
    sources: Sources, name: str, encoded: dict[str, np.ndarray]
) -> Iterator[Direction]:
    """The examples of small, unequal and English-free pairs, which are aligned here.

    `encoded` has, for the encoder's sets, each language's encodings.
    """
    entries = [] if name == "large" else _CUT.split()
    if name == "spelling":
        entries += [f"{pair}:{_OTHERS_WORDS}:{_OTHERS_WORDS}" for pair in _OTHERS.split()]
    for entry in entries:
        names, *sizes = entry.split(":")
        a, b = [*names.split("-"), ENGLISH][:2]
        if name.startswith("encoder") and not {a, b} <= encoded.keys():
            continue
        if not (file := sources.cache / f"{name} {entry}").exists():
            space = _aligned(sources, a, b, *map(int, sizes))
            found = _both_ways(sources, name, (a, b), space, encoded) if space else []
            file.write_bytes(pickle.dumps(found))
        yield from pickle.loads(file.read_bytes())


def _both_ways(
    sources: Sources, name: str, pair: tuple[str, str], space: Space, encoded: dict[str, np.ndarray]
) -> list[Direction]:
    (a, b), found = pair, []
    space = replace(space, settings=Retrieval(spelling=name != "geometry"))
    if name.startswith("encoder"):
        source, target = (
            encoded[a][: len(space.source.words)],
            encoded[b][: len(space.target.words)],
        )
        space = _with_encodings(space, source, target)
    for view, direction in ((space, (a, b)), (space.reversed(), (b, a))):
        is_lopsided = (len(view.source.words), len(view.target.words)) == (6000, 1000)
        kind = "6,000 words against 1,000" if is_lopsided else "other small tables"
        found.append(_direction(sources, name, kind if b == ENGLISH else "", direction, view))
    return found


@cache
def _table(folder: Path, name: str) -> tuple[list[str], np.ndarray]:
    table = read_vectors(find_vectors(folder)[name])
    return table.words, table.vectors


def _aligned(
    sources: Sources, a: str, b: str, first: int, second: int, width: int = 0
) -> Space | None:
    languages = {}
    for name, count in ((a, first), (b, second)):
        words, vectors = (part[:count] for part in _table(sources.vectors, name))
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -width:] if width else None  # type: ignore
        languages[name] = Language.of(words, vectors if axes is None else vectors @ axes)  # type: ignore[arg-type]
    if not (file := sources.cache / f"map {a}-{b} {first} {second} {width}").exists():
        (config,) = compose_sweep(Config, ["method.start=[identical]"])
        translator, outcome = align_in_memory(config, languages, None)
        file.write_bytes(pickle.dumps((_space_of(translator).alignment, outcome.verdict.aligned)))
    alignment, is_aligned = pickle.loads(file.read_bytes())
    return Space.of(languages[a], languages[b], alignment, Retrieval()) if is_aligned else None


def _space_of(translator: Translator) -> Space:
    assert translator.map
    return translator.map.space


def _with_encodings(space: Space, source: np.ndarray, target: np.ndarray) -> Space:
    translator = Translator(map=MapSource(space))
    found = encoder_alignment(translator, source, target)
    return _space_of(with_encoder(translator, source, target, found, partial(encode, "")))


def _spoilt(space: Space) -> Space:
    """With a poor encoder made of its good one, so that the fit sees more than one kind.

    It has fewer dimensions, and knows each word in part only by its letters.
    """
    assert space.encoder
    rng, tables = np.random.default_rng(0), []
    turn = rng.standard_normal((space.encoder.source.vectors.shape[1], 192), np.float32)
    pieces = rng.standard_normal((1 << 14, 192), np.float32)
    for side in (space.encoder.source, space.encoder.target):
        trigrams = ([f"<{w}>"[at : at + 3] for at in range(len(w))] for w in side.words)
        rows = ([zlib.crc32(one.encode()) % len(pieces) for one in own] for own in trigrams)
        letters = unit(np.array([pieces[own].sum(axis=0) for own in rows]))
        unknown = np.array([[zlib.crc32(w[::-1].encode()) % 80 / 100] for w in side.words], "f4")
        tables.append(unit((1 - unknown) * unit(side.vectors @ turn) + unknown * letters))
    bare = replace(space, encoder=None, settings=Retrieval(spelling=True))
    return _with_encodings(bare, tables[0], tables[1])


def _encodings(sources: Sources, model: str, words: list[str]) -> np.ndarray:
    file = sources.cache / f"encodings {model.rpartition('/')[2]}"
    known = pickle.loads(file.read_bytes()) if file.exists() else {}
    if new := [word for word in words if word not in known]:
        file.write_bytes(
            pickle.dumps(known := known | dict(zip(new, encode(model, new), strict=True)))
        )
    return np.stack([known[word] for word in words])


def _direction(
    sources: Sources,
    name: str,
    kind: str,
    pair: tuple[str, str],
    space: Space,
    seeded: bool = False,
) -> Direction:
    (a, b), known, targets = pair, space.source.language.rows, space.target.language.rows
    training = read_gold(sources.muse / f"{a}-{b}.0-5000.txt", a, b)
    closed = read_gold(sources.muse / f"{a}-{b}.5000-6500.txt", a, b)
    fit, test = (
        read_gold(sources.muse_open / part / f"{a}-{b}.tsv.gz", a, b) for part in ("fit", "test")
    )
    fit = fit if ENGLISH in pair else joined_gold(sources.muse_open / "fit", a, b, ENGLISH)
    if seeded:  # the map has seen its seeds, whichever way they run
        back = read_gold(sources.muse / f"{b}-{a}.0-5000.txt", b, a)
        seeds = training.keys() or set().union(*back.values())
        test = {word: own for word, own in test.items() if word not in seeds}
    testable = {word: own for word, own in closed.items() if own & targets.keys()}
    golds: dict[str, tuple[Gold, int | None]] = {
        "fit": (fit, _FIT_WORDS[name]),
        "fit by rule": (letterless_gold(known) if name != "geometry" else {}, _RULE_WORDS),
        "open": (test, 1000 if name == "encoder_alone" else None),
        "closed": ({} if name in ("encoder_alone", "large") else testable, None),
    }
    if sources.freedict and name == "spelling" and kind == "auto":
        free = read_gold(sources.freedict / f"{a}-{b}.tsv", a, b)
        golds["freedict"] = {word: own for word, own in free.items() if word in targets}, None
    parts, names = {}, columns_of(name)
    ranked_in = space.encoder if name == "encoder_alone" and space.encoder else space
    for part, (gold, most) in golds.items():
        if words := some_of(filter(known.__contains__, gold), most, a + b):
            queries = ranked_in.known([known[word] for word in words])
            parts[part] = examine(ranked_in, queries, gold, names, ENGLISH in pair)
    if name == "encoder_alone" and (model := space.settings.encoder):
        for part, gold, most in (
            ("fit without vector", training, _VECTORLESS_WORDS),
            ("vectorless", closed, None),
        ):
            if words := some_of((word for word in gold if word not in known), most, a + b):
                queries = ranked_in.unseen(words, _encodings(sources, model, words))
                parts[part] = examine(ranked_in, queries, gold, names)
    return Direction(kind, pair, parts, True)
