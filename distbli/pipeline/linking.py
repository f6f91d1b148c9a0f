"""The link step: each language's text is indexed once, and then each pair's words are linked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from distbli.align.verdict import judge_links
from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.pipeline.load import Library, Loaded
from distbli.pipeline.plan import Point
from distbli.pipeline.sources import Outcome, Sources, StoredLinks
from distbli.pipeline.spellings import spellings_file, write_spellings
from distbli.pipeline.start import only_attempt
from distbli.pipeline.ways import TEXT
from distbli.pipeline.work import Work
from distbli.rank.sources.text import ListedText
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.schemas import LINKS, TEXTS
from distbli.text.aligner import link_texts
from distbli.text.entries import dictionary_entries
from distbli.text.index import IndexedText
from distbli.text.links import Links, Slip
from distbli.text.text_settings import LinkSettings

_SLIPS_NAMED = 3


@dataclass(frozen=True)
class _Linked:
    """What the driver needs to know of the links that are under links/ as `key`."""

    key: str
    signal: float
    slips: list[Slip]


async def indexed(work: Work, point: Point, library: Library, pair: Direction) -> list[Loaded]:
    """The pair's two texts under texts/. All pairs that take the same lines share a language's."""
    folder = library.folder

    def is_stored(text: Loaded) -> bool:
        return folder.has_record(TEXTS, text.key) and folder.is_whole(*spellings_file(text.key))

    return [  # in turn, so that a single pair does not start Ray for this
        await work.stored_apart(
            "link",
            "entries",
            _listed,
            [text],
            store=partial(_store_text, folder),
            is_stored=is_stored,
            kind=Loaded,
        )
        for text in library.texts(point, pair, indexed=True)
    ]


async def linked(
    work: Work,
    point: Point,
    library: Library,
    pair: Direction,
    texts: Sequence[Loaded],
    seeds: Sequence[WordPair],
) -> Sources:
    """Link the words of a pair's `indexed` texts. The `seeds` steer the aligner."""
    folder = library.folder
    source, target = (library.record(TEXTS, text.key, ListedText) for text in texts)
    found = await work.stored_apart(
        "link",
        "links",
        _links,
        [source, target, sorted(set(seeds)), point.config.method.links],
        store=partial(_store_links, folder),
        is_stored=lambda links: folder.has_record(LINKS, links.key),
        kind=_Linked,
    )
    verdict = judge_links(found.signal)
    if found.slips and verdict.aligned:
        library.warn(_slip_warning(pair, found.slips))
    outcome = Outcome(
        verdict,
        signal=found.signal,
        agreement=None,
        way=TEXT,
        start="links",
        via=(),
        source_words=texts[0].words,
        target_words=texts[1].words,
        restarts=only_attempt("links", found.signal),
    )
    links = library.record(LINKS, found.key, Links)
    return Sources(outcome, text=StoredLinks(source, target, links, verdict.trust))


def _listed(text: IndexedText) -> tuple[ListedText, list[str]]:
    """The text with its dictionary's terms, and the spellings of those that have capitals."""
    entries = dictionary_entries(text)
    spellings = [
        printed
        for key, printed in zip(entries.keys, entries.printed, strict=True)
        if printed != key
    ]
    return ListedText(text, entries.keys), spellings


def _store_text(folder: RunFolder, listed: tuple[ListedText, list[str]]) -> Loaded:
    text, spellings = listed
    key = fingerprint(text)
    folder.write_record(TEXTS, key, text)
    write_spellings(folder, key, spellings)
    return Loaded(key, len(text.words))


def _links(
    source: ListedText, target: ListedText, seeds: list[WordPair], settings: LinkSettings
) -> Links:
    return link_texts(source.indexed, target.indexed, seeds, settings)


def _store_links(folder: RunFolder, links: Links) -> _Linked:
    key = fingerprint(links)
    folder.write_record(LINKS, key, links)
    return _Linked(key, links.signal, links.slips)


def _slip_warning(pair: Direction, slips: list[Slip]) -> str:
    src, tgt = pair

    def place(slip: Slip) -> str:
        lines = f"lines {slip.first_line:,} to {slip.last_line:,} of {src}'s {slip.document}"
        if not slip.offset:
            return f"{lines} match no line nearby in {tgt}"
        distance = f"{abs(slip.offset)} line{'' if abs(slip.offset) == 1 else 's'}"
        way = "further down" if slip.offset > 0 else "further up"
        return f"{lines} are translated {distance} {way} in {tgt}"

    places = "; ".join(map(place, slips[:_SLIPS_NAMED]))
    more = f"; and {len(slips) - _SLIPS_NAMED:,} more places" if len(slips) > _SLIPS_NAMED else ""
    return f"{src}-{tgt}: the text slips, and these lines are left out: {places}{more}"
