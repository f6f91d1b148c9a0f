"""The whole analysis of two languages' parallel documents: the maps and the terms' symmetry."""

from dataclasses import dataclass

from distbli.core.errors import InputError
from distbli.search import csls
from distbli.text.corpus import EncodedCorpus
from distbli.text.document_lsa import DocumentSpace, map_documents
from distbli.text.paired import paired_lsa
from distbli.text.symmetry import TermSymmetry, term_symmetry
from distbli.text.text_settings import PAIRED_SIGNAL, DocumentLsaSettings, PairedLsaSettings

_MAX_TRANSLATED_WORDS = 50_000


@dataclass(frozen=True)
class Analysis:
    """What `distbli lsa` finds for one pair: its maps, and the symmetry of its terms."""

    space: DocumentSpace
    term_pairs: list[TermSymmetry]  # the least symmetric first
    warning: str | None  # why there are none


def analyse_pair(
    source: EncodedCorpus,
    target: EncodedCorpus,
    translations: list[tuple[str, str]] | None,
    settings: DocumentLsaSettings,
    seed: int,
) -> Analysis:
    """Map two languages' parallel documents, and measure the symmetry of the `translations`.

    Without any, paired LSA learns them from the lines of the same documents.
    """
    space = map_documents(source, target, settings, seed=seed)
    try:
        if translations is None:
            translations = _learn_translations(source, target, seed)
    except InputError as error:
        return Analysis(space, [], f"the terms' symmetry needs data.translations, since {error}")
    if not (term_pairs := term_symmetry(space, translations)):
        return Analysis(space, [], "no pair of translations is frequent enough for its symmetry")
    return Analysis(space, term_pairs, None)


def _learn_translations(
    source: EncodedCorpus, target: EncodedCorpus, seed: int
) -> list[tuple[str, str]]:
    paired = paired_lsa(source, target, PairedLsaSettings(), seed, _MAX_TRANSLATED_WORDS)
    if paired.signal < PAIRED_SIGNAL:
        raise InputError(f"the lines do not translate each other (signal {paired.signal:.2f})")
    found = csls.first_choices(csls.neighbours(paired.source.vectors, paired.target.vectors))
    rows = zip(*csls.mutual_pairs(found), strict=True)
    return [(paired.source.words[a], paired.target.words[b]) for a, b in rows]
