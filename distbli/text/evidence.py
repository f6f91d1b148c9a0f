"""What the text says of each candidate, as the named columns that the ranker's weights read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import scipy.sparse as sp
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist

from distbli.core.arrays import Floats
from distbli.core.spelling import similarity
from distbli.text.habits import affix_groups, word_habits
from distbli.text.index import IndexedText
from distbli.text.kinship import Spellings, stem_groups
from distbli.text.links import Links
from distbli.text.span_links import MEASURES, Gathered
from distbli.text.spans import Survey, survey
from distbli.text.unspaced import has_unspaced

Columns = dict[str, np.ndarray]
_STEM_LETTERS = 4
# These and the target's columns are also given against their mean over the term's candidates.
_RELATIVE = (
    *("length_ratio", "span_rate_back", "sound", "stem_share", "first_derived", "last_has_base"),
    *("weight_when_together", "chooses_term", "claimed", "best_weight"),
)
_COMPARED = 6  # the heaviest candidates, among which forms of one word lend each other weight


@dataclass(frozen=True)
class Spans:
    """Spans of one text, each with what the text shows of it. An absent one has size 0."""

    text: IndexedText
    sizes: np.ndarray
    survey: Survey
    printed: list[str]
    spellings: Spellings

    @classmethod
    def of(cls, text: IndexedText, starts: np.ndarray, sizes: np.ndarray) -> "Spans":
        """Survey and print the spans of which one occurrence each is given."""
        found = survey(text, starts, sizes)
        usual = zip(found.usual_places.tolist(), sizes.tolist(), strict=True)
        printed = [text.printed(start, start + size) for start, size in usual]
        return cls(text, sizes, found, printed, Spellings.of(printed))

    @cached_property
    def first_words(self) -> np.ndarray:
        return self.text.ids[self.survey.usual_places]

    @cached_property
    def last_words(self) -> np.ndarray:
        return self.text.ids[self.survey.usual_places + np.maximum(self.sizes - 1, 0)]

    @cached_property
    def heads(self) -> np.ndarray:
        """The rarer of each span's two outer words."""
        return np.maximum(self.first_words, self.last_words)

    @cached_property
    def letters(self) -> np.ndarray:
        return np.array([len(word) for word in self.spellings.letters], np.float32)

    def columns(self, linked_rates: np.ndarray) -> Columns:
        """One value for each span. Left and right are not told apart, as languages differ there."""
        found, counts = self.survey, self.text.counts
        outer = np.column_stack([self.first_words, self.last_words])
        fixed = (found.same_neighbour * found.needed_by_neighbour).max(axis=1)
        unspaced = np.array([has_unspaced(text) for text in self.printed])
        return {
            "count": np.log1p(found.counts),
            "tokens": np.log(np.maximum(self.sizes, 1)),
            "letters": np.log1p(self.letters),
            "letterless": np.array([not any(map(str.isalpha, text)) for text in self.printed]),
            "capital": np.array([text[:1].isupper() for text in self.printed]),
            "first_frequency": np.log(counts[self.first_words] / len(self.text.ids)),
            "last_frequency": np.log(counts[self.last_words] / len(self.text.ids)),
            "cohesion": np.log((found.counts + 0.1) / counts[self.heads]),
            "least_linked": linked_rates[outer].min(axis=1),
            "most_linked": linked_rates[outer].max(axis=1),
            "same_before": found.same_neighbour[:, 0],
            "same_after": found.same_neighbour[:, 1],
            "fixed": fixed,
            "unspaced": unspaced,
            "piece": np.maximum(fixed, np.where(unspaced, 0, found.joined.max(axis=1))),
            "break_before": found.at_break[:, 0],
            "break_after": found.at_break[:, 1],
        }


class _GroupLinks:
    """How often the words of one group are linked to those of a group of the other language."""

    def __init__(self, links: Links, source_groups: np.ndarray, target_groups: np.ndarray) -> None:
        self.source_groups, self.target_groups = source_groups, target_groups
        cells = source_groups[links.source.pair_words], target_groups[links.target.pair_words]
        shape = source_groups.max() + 1, target_groups.max() + 1
        self.table = sp.csr_array((links.pair_links, cells), shape)
        self.source_totals, self.target_totals = self.table.sum(axis=1), self.table.sum(axis=0)

    def of(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """For pairs of words: the links between their groups, and all links of either group."""
        rows, columns = np.broadcast_arrays(
            self.source_groups[sources], self.target_groups[targets]
        )
        between = self.table[rows.ravel(), columns.ravel()].reshape(rows.shape)
        return np.array([between, self.source_totals[rows], self.target_totals[columns]])


class WordPairs:
    """What the whole text says of single words: their habits, and their links."""

    def __init__(self, source: IndexedText, target: IndexedText, links: Links) -> None:
        self.words = _GroupLinks(links, np.arange(len(source.words)), np.arange(len(target.words)))
        self.source_rates = self.words.source_totals / (source.counts + 1)
        self.target_rates = self.words.target_totals / (target.counts + 1)
        self.target_habits = word_habits(target)
        stems = (stem_groups(text.spellings.letters, _STEM_LETTERS) for text in (source, target))
        self.stems = [_GroupLinks(links, *groups) for groups in product(*stems)]
        affixes = product(affix_groups(source), affix_groups(target))
        self.affixes = [_GroupLinks(links, *groups) for groups in affixes]
        self.total = float(links.pair_links.sum()) + 1

    def columns(self, sources: np.ndarray, targets: np.ndarray) -> Columns:
        """The links of these words, of their best matched stems, and of their affixes."""
        links, source_links, target_links = self.words.of(sources, targets)
        columns = {
            "word_share": links / (source_links + 1),
            "word_share_back": links / (target_links + 1),
        }
        lent, source_lent, target_lent = np.stack([s.of(sources, targets) for s in self.stems], 1)
        forth, back = lent / (source_lent + 1), lent / (target_lent + 1)
        # Plurals go with plurals: how much likelier than chance the other words' affixes pair up.
        paired, left, right = np.stack([a.of(sources, targets) for a in self.affixes], 1)
        expected = np.abs((left - source_links) * (right - target_links)) / self.total
        agreement = np.log((np.abs(paired - links) + 3) / (expected + 3))
        return columns | {
            "stem_share": forth.max(axis=0),
            "stem_share_back": back.max(axis=0),
            "stem_both_shares": np.sqrt((forth * back).max(axis=0)),
            "lent_links": np.log1p(np.maximum(lent.max(axis=0) - links, 0)),
            "endings_agree": agreement[-1],
            "affixes_agree": agreement[:-1].sum(axis=0),
        }


def text_evidence(
    terms: Spans, targets: Spans, rows: np.ndarray, found: Gathered, pairs: WordPairs
) -> dict[str, Floats]:
    """All columns, as (terms, places). `rows` are the candidates' rows of `targets`."""
    columns = _link_columns(found, targets.survey.counts[rows])
    columns |= {f"term_{k}": v[:, None] for k, v in terms.columns(pairs.source_rates).items()}
    columns |= {f"target_{k}": v[rows] for k, v in targets.columns(pairs.target_rates).items()}
    columns |= pairs.columns(terms.heads[:, None], targets.heads[rows])
    for name, values in pairs.target_habits.items():
        columns[f"first_{name}"] = values[targets.first_words][rows]
        columns[f"last_{name}"] = values[targets.last_words][rows]
    columns |= _spelling_columns(terms, targets, rows)
    columns |= _rival_columns(targets, rows, columns["span_share"])
    present = found.sizes > 0
    for name in ("span_share", "dice", "spelling", "kin_share", "least_chosen", "together_rate"):
        columns[f"{name}_gap"] = columns[name] - (columns[name] * present).max(1, keepdims=True)
    for name in [*(name for name in columns if name.startswith("target_")), *_RELATIVE]:
        usual = (columns[name] * columns["span_share"]).sum(axis=1, keepdims=True)
        columns[f"{name}_rel"] = columns[name] - usual
    return {name: np.where(present, v, 0).astype(np.float32) for name, v in columns.items()}


def _link_columns(found: Gathered, target_counts: np.ndarray) -> Columns:
    measured = dict(zip(MEASURES, np.moveaxis(found.measures, 2, 0), strict=True))
    weight, together = measured["weight"], measured["together"]
    weighed = np.maximum(found.weighed, 1)[:, None]
    # Repeated lines and a frequent term's other occurrences are taken to be like those weighed.
    counts = found.counts[:, None]
    scale = counts / weighed
    target_counts = np.maximum(target_counts, 1)
    share = weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-6)
    means = {name: measured[name] / np.maximum(together, 1) for name in MEASURES[5:]}
    return means | {
        "distinct": np.log1p(found.distinct)[:, None],
        "span_weight": np.log(weight + 0.01),
        "span_share": share,
        "span_log_share": np.log(share + 1e-3),
        "span_rate": np.minimum(weight / weighed, 1),
        "span_rate_back": np.sqrt(np.minimum(weight * scale / target_counts, 1)),
        "weight_when_together": np.minimum(weight / np.maximum(together, 1), 1),
        "best_weight": measured["best_weight"],
        "wins": measured["wins"] / weighed,
        "together": np.log1p(together),
        "together_rate": together / weighed,
        "together_rate_back": np.minimum(together * scale / target_counts, 1),
        "dice": np.minimum(2 * together * scale / (counts + target_counts), 1),
        "whole": np.log1p(measured["whole"]),
        "whole_share": measured["whole"] / np.maximum(found.whole, 1)[:, None],
        "term_whole": np.minimum(found.whole, 1)[:, None],
    }


def _spelling_columns(terms: Spans, targets: Spans, rows: np.ndarray) -> Columns:
    source, target = terms.spellings, targets.spellings
    usual_ratio = targets.text.spelt_length / terms.text.spelt_length
    length_ratio = np.log((targets.letters[rows] + 2) / (terms.letters[:, None] * usual_ratio + 2))
    usual_tokens = len(targets.text.ids) / len(terms.text.ids)
    token_ratio = (targets.sizes[rows] + 0.5) / (terms.sizes[:, None] * usual_tokens + 0.5)
    spelling = similarity(source.letters[:, None], target.letters[rows])
    has_sounds = np.array([len(sounds) > 1 for sounds in source.sounds])[:, None]
    return {
        "spelling": spelling,
        "same": spelling == 1,
        "sound": np.where(has_sounds, similarity(source.sounds[:, None], target.sounds[rows]), 0),
        "length_ratio": length_ratio,
        "token_ratio": np.log(token_ratio),
        "length_misfit": np.abs(length_ratio),
    }


def _rival_columns(targets: Spans, rows: np.ndarray, shares: np.ndarray) -> Columns:
    """The shares of the term's other candidates that hold this one, lie in it, or are akin."""
    shape = (*rows.shape, min(_COMPARED, rows.shape[1]))
    mine, theirs = np.broadcast_arrays(rows[:, :, None], rows[:, None, : shape[2]])
    asked = (mine != theirs) & (shares[:, :, None] > 0) & (shares[:, None, : shape[2]] > 0.01)
    letters = targets.spellings.letters
    left, right = letters[mine[asked]].tolist(), letters[theirs[asked]].tolist()
    common, start = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    common[asked] = cpdist(left, right, scorer=LCSseq.similarity)
    start[asked] = cpdist(left, right, scorer=Prefix.similarity)

    my_size, their_size = (np.maximum(targets.letters[side], 1) for side in (mine, theirs))
    weights = np.where(asked, shares[:, None, : shape[2]], 0)
    same_tokens = targets.sizes[mine] == targets.sizes[theirs]
    alike = np.maximum(common / np.maximum(my_size, their_size), start / (start + 2))
    kin = np.where(same_tokens & (alike >= 0.6), weights, 0)
    inside, around = common == my_size, common == their_size
    counts = targets.survey.counts
    return {
        "kin_share": shares + kin.sum(axis=2),
        "longer_kin": kin.sum(axis=2, where=their_size > my_size),
        "shorter_kin": kin.sum(axis=2, where=their_size < my_size),
        "commoner_kin": kin.sum(axis=2, where=counts[theirs] > counts[mine]),
        "inside_word": weights.sum(axis=2, where=inside & same_tokens),
        "around_word": weights.sum(axis=2, where=around & same_tokens),
        "inside_phrase": weights.sum(axis=2, where=inside & ~same_tokens),
        "around_phrase": weights.sum(axis=2, where=around & ~same_tokens),
        "overlap": (weights * common / their_size).sum(axis=2),
    }
