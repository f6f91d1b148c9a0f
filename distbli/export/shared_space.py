"""The vectors of all languages of a run in one space, from its stored pairs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from distbli.align import shared_space
from distbli.align.shared_space import SharedSpace
from distbli.core.arrays import unit
from distbli.core.errors import ConfigError
from distbli.core.language import MIN_WORDS, Language
from distbli.core.messages import LOG, listed
from distbli.lookup.given import Vectors
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult
from distbli.pipeline.stored import method_of
from distbli.store.results import provenance_of

Mapped = tuple[str, Vectors]  # a language's name, and its words with their unit vectors


def in_one_space(pairs: Sequence[StoredResult]) -> Iterator[Mapped]:
    """Each language of these aligned directions in turn. They must connect all their languages."""
    groups = shared_space.trees({(p.facts.src, p.facts.tgt): p.facts.signal for p in pairs})
    if len(groups) > 1:
        raise ConfigError(
            f"no aligned pair joins {' to '.join(f'({listed(sorted(tree))})' for tree in groups)}, "
            f"so they have no shared space: run a pair such as {min(groups[1])}-"
            f"{next(iter(groups[0]))}, or choose one group's pairs with --pairs"
        )
    if len(groups[0]) == 2:  # they have one already
        pair, has_lengths = Pair(pairs[0]), method_of(pairs[0].row).retrieve == "dot"
        for name, side in zip((pair.src, pair.tgt), pair.vectors(), strict=True):
            yield name, Vectors(side.words, unit(side.vectors)) if has_lengths else side
    else:
        yield from _Stored(pairs, groups[0]).in_one_space()


class _Stored:
    """The languages and dictionaries of one tree. Whole tables are read one at a time."""

    def __init__(self, pairs: Sequence[StoredResult], parents: Mapping[str, str | None]) -> None:
        self._parents, self._folder = parents, pairs[0].folder
        self._method = method_of(pairs[0].row)
        self._between = defaultdict(list)
        for pair in pairs:
            self._between[frozenset((pair.facts.src, pair.facts.tgt))].append(pair)
        self._keys = self._table_keys()
        self._words: dict[str, pa.Array] = {}

    def in_one_space(self) -> Iterator[Mapped]:
        space = self._fitted()
        for (a, b), closeness in space.kin().items():
            if frozenset((a, b)) in self._between:
                space.tie(a, b, self._links(a, b))
            else:
                space.tie(a, b, closeness * space.neighbours(a, b, self._method.spelling))
        for name in sorted(self._parents):
            language = self._read(name)
            yield name, Vectors(language.words, space.vectors(name, language))

    def _fitted(self) -> SharedSpace:
        frequent, links = {}, {}
        for name, parent in self._parents.items():
            language = self._read(name)
            frequent[name] = shared_space.frequent(language)
            self._words[name] = pa.array(language.words, pa.string())
            if parent is not None:
                links[name] = self._links(name, parent)
                if links[name][: shared_space.WORDS, : shared_space.WORDS].nnz < MIN_WORDS // 2:
                    raise ConfigError(
                        f"the dictionary of {name}-{parent} has too few of the words of {parent}'s "
                        "other pairs to place it in their space: leave it out with --pairs"
                    )
        sizes = [language.vectors.shape[1] for language in frequent.values()]
        if len(set(sizes)) > 1:
            LOG.warning(
                f"the languages have {min(sizes)} to {max(sizes)} dimensions; the shared space has "
                f"the {sizes[0]} of {next(iter(frequent))}, which is in the most pairs"
            )
        return SharedSpace(frequent, self._parents, links)

    def _read(self, name: str) -> Language:
        return self._folder.read_record("vectors", self._keys[name], Language)

    def _table_keys(self) -> dict[str, str]:
        """The table of each language: that of its first pair in the tree, where they differ."""
        tables: dict[str, dict[str, str]] = defaultdict(dict)
        for name, parent in self._parents.items():
            for pair in self._between[frozenset((name, parent))] if parent else ():
                keys = provenance_of(pair.row).vectors
                for side, key in zip(("src", "tgt"), keys, strict=True):
                    tables[pair.row[side]].setdefault(key, pair.facts.name)
        cause = "from each pair's text" if self._method.reads_text else "from a changed file"
        for name, users in tables.items():
            if len(users) > 1:
                LOG.warning(
                    f"{name} has {len(users)} sets of vectors, {cause}: the shared space has the "
                    f"words and vectors of {next(iter(users.values()))}"
                )
        return {name: next(iter(users)) for name, users in tables.items()}

    def _links(self, a: str, b: str) -> csr_array:
        """The confidence of first choices, words of `a` by words of `b`: the directions' mean."""
        pairs, found = self._between[frozenset((a, b))], []
        for pair in pairs:
            facts = pair.facts
            count = facts.max_words and max(facts.max_words, shared_space.WORDS)
            table = Pair(pair).dictionary(1, max_words=count)
            source, target = (
                pc.index_in(table[column], self._words[name]).fill_null(-1).to_numpy()
                for column, name in (("source", facts.src), ("target", facts.tgt))
            )
            known = (source >= 0) & (target >= 0)
            rows, columns = (source, target) if facts.src == a else (target, source)
            places = rows[known], columns[known]
            weights = table["confidence"].to_numpy()[known] / np.float32(len(pairs))
            found.append(csr_array((weights, places), (len(self._words[a]), len(self._words[b]))))
        return sum(found[1:], found[0])
