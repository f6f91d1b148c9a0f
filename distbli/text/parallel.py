"""All that is learned from a parallel text: word links, and an LSA space with its signal."""

from dataclasses import replace

from distbli.text.corpus import EncodedCorpus
from distbli.text.paired import PairedSpace, paired_lsa
from distbli.text.segments import covering_lines, distinct_lines, only_lines
from distbli.text.text_settings import LinkSettings, PairedLsaSettings
from distbli.text.word_links import word_links

LSA_LINES = 10_000  # pairs of lines that the LSA takes in any case
LSA_OCCURRENCES = 20  # beyond those, it takes a line only for a word that it has seen less often


def linked_space(
    source: EncodedCorpus,
    target: EncodedCorpus,
    lsa: PairedLsaSettings,
    seed: int,
    max_words: int | None,
    links: LinkSettings,
) -> PairedSpace:
    """A `paired_lsa` with the `word_links` of its words.

    The links come from all lines, and the LSA from a number that the vocabulary bounds. Swapping
    the languages swaps the sides and changes nothing else.
    """
    if source.language > target.language:
        other = linked_space(target, source, lsa, seed, max_words, links)
        turned = other.links and other.links.reversed()
        return PairedSpace(other.target, other.source, other.signal, turned)
    corpora, lines = (source, target), distinct_lines(source, target)
    frequent = [min(c.count_frequent(lsa.min_count), max_words or len(c.words)) for c in corpora]
    some = covering_lines(corpora, lines, frequent, LSA_OCCURRENCES, LSA_LINES)
    space = paired_lsa(
        only_lines(source, some[0]), only_lines(target, some[1]), lsa, seed, max_words
    )
    words = space.source.words, space.target.words
    return replace(space, links=word_links(corpora, lines, words, links))
