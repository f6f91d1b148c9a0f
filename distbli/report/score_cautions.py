"""What a referee would ask of a comparison, as far as the stored results can answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from distbli.core.directions import Direction
from distbli.core.messages import counted
from distbli.evaluation.aggregates import known_mean
from distbli.report.run_results import Result, Runs
from distbli.report.wording import named, percent
from distbli.store.results import provenance_of

_FITTED_ON = {"spelling": "MUSE's dictionaries", "text": "GATITOS, TICO-19 and MUSE's dictionaries"}
_MANY_COPIES = 0.1
_RANDOM_STARTS = {"anneal", "greedy", "hub", "joined", "pivot"}


def repeated_cells(runs: Runs) -> Iterator[tuple[str, Direction]]:
    """The configs and directions that have several seeds, which had nothing to vary."""
    for (config, direction), results in runs.by_cell.items():
        if len(results) < 2 or not all(result.row["provenance"] for result in results):
            continue
        maps = {provenance_of(result.row).alignment for result in results}
        # All training pairs in another order give another map, but only by its rounding.
        seeding = results[0].method.seeds
        has_same_training = (
            all(result.row["start"] == "seeds" for result in results)
            and seeding.count is None
            and seeding.noise == 0
            and all(len(ranks) == len(results) for ranks in runs.ranks(config, direction).values())
        )
        if (len(maps) == 1 and all(maps)) or has_same_training:
            yield config, direction


def seed_notes(runs: Runs, repeated: set[tuple[str, Direction]]) -> Iterator[str]:
    """What the spread over seeds cannot show, given the `repeated_cells`."""
    directions = Counter(config for config, _ in runs.by_cell)
    if names := named(
        f"{config} ({count} of {counted(directions[config], 'direction')})"
        for config, count in Counter(config for config, _ in sorted(repeated)).items()
    ):
        yield (
            "The random seeds repeat one alignment, so their agreement is no sign of stability: "
            f"{names}."
        )
    once = (seeds[0] for seeds in runs.by_cell.values() if len(seeds) == 1)
    names = named(result.config for result in once if result.row["start"] in _RANDOM_STARTS)
    if names and len(runs.by_config) > 1:
        yield f"Run with one random seed, although the start can depend on it: {names}."


def score_notes(runs: Runs, measures: Sequence[str]) -> Iterator[str]:
    """What makes scores in these `measures` too high, or their comparison unfair."""
    if set(measures) != {"signal"}:
        yield from _inflations(runs)
    if "signal" in measures and len({r.is_signal_a_share for r in runs.results}) > 1:
        yield "The signal of an LSA is a share, on another scale than the others."
    if len(runs.by_config) > 1:
        yield from _inequalities(runs)


def _inflations(runs: Runs) -> Iterator[str]:
    overlaps = []
    for config, results in runs.by_config.items():
        if share := max(result.row["seed_overlap"] or 0 for result in results):
            overlaps.append(f"{config} (up to {100 * share:.3g}%)")
    if names := named(overlaps):
        yield f"Test words were also in the seed dictionary, which inflates the score: {names}."
    methods = {repr(results[0].method): results[0].method for results in runs.by_config.values()}
    variants = Counter(method.name for method in methods.values())
    if names := named(f"{name} ({n} settings)" for name, n in variants.items() if n > 1):
        yield f"Choosing a method's settings by these scores tunes it on the test words: {names}."


def _inequalities(runs: Runs) -> Iterator[str]:
    methods = {config: results[0].method for config, results in runs.by_config.items()}
    users = {
        "a seed dictionary": [config for config in methods if methods[config].supervised],
        "parallel text": list(dict.fromkeys(r.config for r in runs.results if r.reads_text)),
        "a pretrained encoder": [config for config in methods if methods[config].encoder],
    }
    aids = [f"{aid} ({named(some)})" for aid, some in users.items() if 0 < len(some) < len(methods)]
    if aids:
        yield f"Only some configs have {', or '.join(aids)}."
    keys = [
        key
        for key in ("data.name", "data.max_words", "data.lowercase")
        if len({settings.get(key) for settings in runs.settings.values()}) > 1
    ]
    if keys:
        yield f"The configs differ in {' and '.join(keys)}, so they choose among different words."
    made = [provenance_of(result.row) for result in runs.results if result.row["provenance"]]
    for step in ("start", "map", "rank"):
        if len({record.versions[step] for record in made if step in record.versions}) > 1:
            yield "The results come from different versions of distbli; running again evens them."
            break


def _is_ordered_by(result: Result, weight_set: str) -> bool:
    return bool(result.row["provenance"]) and weight_set in provenance_of(result.row).ranker


def gold_notes(runs: Runs, measures: Sequence[str]) -> Iterator[str]:
    """What a paper must say of its gold: the words left out, copies, and what was fitted on."""
    rows = [result.row for result in runs.results if result.row["n_test"]]
    coverage = sorted(row["coverage"] for row in rows)
    if rows and coverage[0] < 1 and set(measures) - {"signal", "p_at_1_all"}:
        ends = dict.fromkeys(f"{percent(share)}%" for share in (coverage[0], coverage[-1]))
        yield f"Only gold words that the run knows are tested: {' to '.join(ends)} of them."
    copying = known_mean(row["copy_baseline"] for row in rows) or 0
    if copying >= _MANY_COPIES and set(measures) - {"signal", "p_at_1_different"}:
        yield f"Copying each word would have a mean P@1 of {percent(copying)}."
    for weight_set, data in _FITTED_ON.items():
        names = named(r.config for r in runs.results if _is_ordered_by(r, weight_set))
        if rows and names:
            yield f"Translations were reranked by weights fitted on {data}: {names}."
    if "signal" in measures:
        yield "The signal is no accuracy, and has no test: it says how well two languages match."
