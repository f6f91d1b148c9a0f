"""The word aligner eflomal as a peer: its links of distbli's tokens, and terms from those links.

It runs with its default settings, on one thread. The links of its two directions are grown from
their intersection, and a term's translation is the span that it is linked to most often.
"""

import os
import resource
import shlex
import subprocess
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import product
from pathlib import Path

from score_terms import Answers, key

from distbli.formats.text.text_files import find_languages, list_documents, read_documents
from distbli.text.corpus import paired_lines
from distbli.text.index import IndexedText, index_text

_FILES = "source", "target", "forward", "back"
_LONGEST_TERM = 10

Link = tuple[int, int]


def indexed(text: Path, language: str) -> IndexedText:
    documents = list_documents(find_languages(str(text))[language])
    return index_text(language, read_documents(documents))


def align(command: str, text: Path, pair: str, folder: Path) -> float:
    """The CPU seconds that aligning took. A `folder` that has the links is not aligned again."""
    if not (timed := folder / "seconds").exists():
        folder.mkdir(parents=True, exist_ok=True)
        sides = [indexed(text, language) for language in pair.split("-")]
        for name, side, lines in zip(_FILES, sides, paired_lines(*sides), strict=False):
            words, offsets = [side.words[row] for row in side.ids], side.line_offsets
            written = (" ".join(words[offsets[line] : offsets[line + 1]]) for line in lines)
            (folder / name).write_text("\n".join(written) + "\n", "utf-8")
        options = [f"-{flag}{folder / name}" for flag, name in zip("stfr", _FILES, strict=True)]
        before = _children_seconds()
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(
            [*shlex.split(command), *options, "--overwrite"], env=environment, check=True
        )
        timed.write_text(f"{_children_seconds() - before:.2f}\n")
    return float(timed.read_text())


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _grown(forward: set[Link], back: set[Link]) -> set[Link]:
    """The links of both directions, and those of one that touch them and link a new word."""
    links, others = forward & back, forward ^ back
    waiting = sorted(links)
    for i, j in waiting:
        for link in product((i - 1, i, i + 1), (j - 1, j, j + 1)):
            if link in others and not all(
                any(link[side] == known[side] for known in links) for side in (0, 1)
            ):
                links.add(link)
                waiting.append(link)
    return links


def _links(line: str) -> set[Link]:
    return {(int(i), int(j)) for i, j in (link.split("-") for link in line.split())}


def translate(folder: Path, terms: Collection[str]) -> Answers:
    """Each term's commonest span, with its share of the term's occurrences and one more."""
    wanted = {key(term) for term in terms}
    spans: dict[str, Counter[str]] = defaultdict(Counter)
    seen: Counter[str] = Counter()
    files = ((folder / name).read_text("utf-8").split("\n") for name in _FILES)
    for source_line, target_line, forward, back in zip(*files, strict=True):
        source, target = [key(word) for word in source_line.split()], target_line.split()
        links = _grown(_links(forward), _links(back))
        for start, length in product(range(len(source)), range(1, _LONGEST_TERM + 1)):
            words = source[start : start + length]
            if len(words) == length and words[0] and words[-1] and "".join(words) in wanted:
                seen[term := "".join(words)] += 1
                if linked := [j for i, j in links if start <= i < start + length]:
                    spans[term][key("".join(target[min(linked) : max(linked) + 1]))] += 1
    return {
        term: (span, count / (seen[key(term)] + 1))
        for term in terms
        for span, count in spans[key(term)].most_common(1)
    }
