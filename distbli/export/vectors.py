"""Aligned vectors as word2vec text: each pair in its own space, or all languages in one."""

from collections.abc import Sequence

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG, listed
from distbli.export.destination import Written, file_name
from distbli.export.replacing import Guard
from distbli.formats import locations
from distbli.formats.locations import Location
from distbli.formats.tables.writers import write_vectors
from distbli.lookup.given import Vectors
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult
from distbli.lookup.runs import Selection, languages_of
from distbli.lookup.translator import NO_VECTORS
from distbli.store.results import provenance_of


def export_vectors(
    selection: Selection,
    to: Location | None,
    pairs: Sequence[str] | None,
    guard: Guard,
    *,
    shared: bool,
    unaligned: bool,
) -> Written:
    """Write `to/<src>-<tgt>/<language>.vec` for each pair, or if `shared` `to/<language>.vec`."""
    if to is None or to == "-" or locations.is_file(to) or str(to).endswith(".vec"):
        raise ConfigError("vectors are a file for each language: name a folder to export them to")
    if shared and unaligned:
        raise ConfigError("a shared space takes aligned pairs only: leave out --unaligned")
    folder, results = guard.watch(to), selection.directions(pairs, unaligned)
    unmapped = [result.facts.name for result in results if not provenance_of(result.row).map]
    if not (results := [result for result in results if result.facts.name not in unmapped]):
        raise ConfigError(NO_VECTORS)
    if unmapped:
        LOG.warning(f"left out: {listed(unmapped)}, without a map of vectors")
    return _in_one_space(results, folder, guard) if shared else _by_pair(results, folder, guard)


def _by_pair(results: Sequence[StoredResult], folder: str, guard: Guard) -> Written:
    spaces: dict[tuple[str | None, frozenset[str]], StoredResult] = {}
    for result in results:
        languages = frozenset((result.facts.src, result.facts.tgt))
        spaces.setdefault((provenance_of(result.row).map, languages), result)
    if len(spaces) < len(results):
        LOG.warning("a pair's two directions share their vectors, which are written once")
    files = {
        result.facts.name: _checked_files(
            locations.join(folder, file_name(result.facts.name)),
            [result.facts.src, result.facts.tgt],
            guard,
        )
        for result in spaces.values()
    }
    written = Written()
    for result in spaces.values():
        sides = zip(files[result.facts.name].values(), Pair(result).vectors(), strict=True)
        for file, vectors in sides:
            written |= _write(file, vectors)
    return written


def _in_one_space(results: Sequence[StoredResult], folder: str, guard: Guard) -> Written:
    from distbli.export.shared_space import in_one_space  # which loads scipy and numba

    files = _checked_files(folder, languages_of(result.row for result in results), guard)
    written = Written()
    for language, vectors in in_one_space(results):
        written |= _write(files[language], vectors)
    names = set(map(locations.base_name, files.values()))
    others = [name for name in locations.list_folder(folder) if name not in names]
    if others := [name for name in others if name.endswith(".vec")]:
        LOG.warning(f"the folder also holds {listed(others)}, not in this space")
    return written


def _checked_files(folder: str, languages: list[str], guard: Guard) -> dict[str, str]:
    files = {name: locations.join(folder, f"{file_name(name)}.vec") for name in languages}
    for file in files.values():
        guard.check(file)
    guard.check_vectors_folder(folder)
    return files


def _write(file: str, vectors: Vectors) -> Written:
    name = locations.public(file)
    if changed := write_vectors(file, vectors.words, vectors.vectors):
        LOG.warning(f"{name}: in {changed:,} words, spaces became underscores")
    return {name: len(vectors.words)}
