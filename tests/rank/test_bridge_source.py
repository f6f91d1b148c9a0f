"""Composing two legs, on dictionaries that are small enough to follow by hand."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

from distbli.core.ranking import Choice, Ranking
from distbli.rank.sources.bridges import BridgeSource, Leg
from distbli.rank.translator import Translator


@dataclass(frozen=True)
class Listed:
    entries: dict
    has_weak_map = False

    @property
    def vocabulary(self):
        return list(self.entries)

    def spelling_of(self, term):
        return term if term in self.entries else None

    def translate(self, terms, k):
        ranking = Ranking.empty(terms, k)
        for position, term in enumerate(terms):
            found = self.entries[term].items()
            ranking.set_entries(position, [Choice(t, sure, sure, "text") for t, sure in found])
        return ranking


def source(**bridges):
    return BridgeSource(
        {
            name: (Leg(Listed(first)), Leg(Listed(second)))
            for name, (first, second) in bridges.items()
        }
    )


def test_phrases_are_followed_and_a_second_bridge_settles_the_sense():
    english = {"ufukwe wa mto": {"river bank": 0.9}, "ukingo": {"bank": 0.9}, "na": {"and": 0.9}}
    onward = {"river bank": {"flussufer": 0.9}, "bank": {"bank": 0.6, "ufer": 0.4}}
    both = source(en=(english, onward), fr=({"ukingo": {"rive": 0.9}}, {"rive": {"ufer": 0.9}}))
    ranking = Translator(bridges=both).translate(["ufukwe wa mto", "ukingo", "na", "other"], 1)
    assert ranking.targets[:, 0].tolist() == ["flussufer", "ufer", "", ""]
    assert ranking.origins[:2, 0].tolist() == ["via en", "via en+fr"]


@pytest.mark.parametrize("weak", [0.01, 0.05, 0.3])
def test_a_weak_leg_passes_its_doubt_on_even_to_a_word_that_is_spelt_alike(weak):
    def confidence(first, second):
        legs = {"hoteli": {"hotel": first}}, {"hotel": {"hôtel": second}}
        return Translator(bridges=source(en=legs)).translate(["hoteli"], 1).confidence[0, 0]

    assert max(confidence(weak, 0.99), confidence(0.99, weak)) <= np.float32(weak)
    assert confidence(0.99, 0.99) > 0.7


def test_the_summed_chances_are_those_of_a_plain_loop():
    rng = np.random.default_rng(0)

    def random_leg(sources, targets):
        return {
            f"{sources}{at}": {
                f"{targets}{other}": sure
                for other, sure in zip(
                    rng.permutation(30), sorted(rng.random(4))[::-1], strict=False
                )
            }
            for at in range(30)
        }

    first, second = random_leg("s", "m"), random_leg("m", "t")
    (found,) = source(en=(first, second)).candidates(list(first), 10)
    for term, targets, scores, rivals in zip(
        found.terms, found.targets, found.scores, found.rivals, strict=True
    ):
        plain = Counter()
        for middle, sure in first[term].items():
            plain.update({target: sure * onward for target, onward in second[middle].items()})
        assert targets[rivals].tolist() == [target for target, _ in plain.most_common()]
        assert scores[rivals] == pytest.approx(
            [min(plain[t], 1) for t in targets[rivals]], abs=1e-5
        )
