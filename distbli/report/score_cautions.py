"""What a referee would ask of a comparison, as far as the stored results can answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean

from distbli.evaluation.aggregates import Direction, grouped
from distbli.rank import weights
from distbli.report.pages import percent, plural
from distbli.report.run_results import Result, Runs, settings_of
from distbli.store.results import provenance_of

_NAMED = 4
_MANY_COPIES = 0.1
_RANDOM_STARTS = {"anneal", "greedy", "hub", "pivot"}


def named(names: Iterable[str]) -> str:
    """Some names for a sentence. A label may hold commas, so semicolons part them."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _NAMED
    return "; ".join(distinct[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def is_one_run(runs: Runs, config: str, direction: Direction) -> bool:
    """Whether it has several seeds, and they had nothing to vary."""
    results = runs.by_cell[config, direction]
    if len(results) < 2 or not all(one.row["provenance"] for one in results):
        return False
    if len({provenance_of(one.row).map for one in results}) == 1:
        return True
    # All training pairs in another order give another map, but only by its rounding.
    settings = settings_of(results[0].row)
    return (
        all(one.row["start"] == "seeds" for one in results)
        and (settings["method.seeds.count"], settings["method.seeds.noise"]) == (None, 0)
        and all(len(own) == len(results) for own in runs.ranks(config, direction).values())
    )


def seed_notes(runs: Runs, repeated: set[tuple[str, Direction]]) -> Iterator[str]:
    """What the spread over seeds cannot show. `repeated` holds the cells that are `is_one_run`."""

    def directions(config: str) -> int:
        return len({one.direction for one in runs.by_config[config]})

    counts = {
        config: f"{config} ({len(own)} of {plural(directions(config), 'direction')})"
        for config, own in grouped(sorted(repeated), lambda cell: cell[0]).items()
    }
    if counts:
        yield (
            "The random seeds repeat one alignment, so their agreement is no sign of stability: "
            f"{named(counts.values())}."
        )
    once = (own[0] for own in runs.by_cell.values() if len(own) == 1 and len(runs.by_config) > 1)
    if names := named(one.config for one in once if one.row["start"] in _RANDOM_STARTS):
        yield f"Run with one random seed, although the start can depend on it: {names}."


def score_notes(runs: Runs, measures: Sequence[str]) -> Iterator[str]:
    """What makes scores in these `measures` too high, or their comparison unfair."""
    if set(measures) != {"signal"}:
        yield from _overlap_note(runs)
        yield from _tuning_note(runs)
    if "signal" in measures and len({one.reads_text for one in runs.results}) > 1:
        yield "The signal of parallel text is a share, on another scale than the others."
    if len(runs.by_config) > 1:
        yield from _inequalities(runs)


def _tuning_note(runs: Runs) -> Iterator[str]:
    kin = grouped(runs.settings.values(), lambda settings: settings["method.name"])
    counts = {
        name: len(
            {frozenset((k, v) for k, v in one.items() if k.startswith("method.")) for one in own}
        )
        for name, own in kin.items()
    }
    if names := named(f"{name} ({count} settings)" for name, count in counts.items() if count > 1):
        yield f"Choosing a method's settings by these scores tunes it on the test words: {names}."


def _overlap_note(runs: Runs) -> Iterator[str]:
    shares = {
        config: max(one.row["seed_overlap"] or 0 for one in own)
        for config, own in runs.by_config.items()
    }
    if names := named(f"{c} (up to {100 * share:.3g}%)" for c, share in shares.items() if share):
        yield f"Test words were also in the seed dictionary, which inflates the score: {names}."


def _inequalities(runs: Runs) -> Iterator[str]:
    given: dict[str, Callable[[Result], object]] = {
        "a seed dictionary": lambda one: "seeds" in settings_of(one.row)["method.start"],
        "parallel text": lambda one: one.reads_text,
        "a pretrained encoder": lambda one: runs.settings[one.config]["method.encoder"] != "null",
    }
    firsts = [own[0] for own in runs.by_config.values()]
    users = {what: [one.config for one in firsts if uses(one)] for what, uses in given.items()}
    parts = [f"{what} ({named(own)})" for what, own in users.items() if 0 < len(own) < len(firsts)]
    if parts:
        yield f"Only some configs have {', or '.join(parts)}."
    data = ("data.name", "data.max_words", "data.lowercase")
    if keys := [key for key in data if len({own.get(key) for own in runs.settings.values()}) > 1]:
        yield f"The configs differ in {' and '.join(keys)}, so they choose among different words."
    made = [provenance_of(one.row).versions for one in runs.results if one.row["provenance"]]
    if any(len({own.get(step, 1) for own in made}) > 1 for step in ("start", "map", "rank")):
        yield "The results come from different versions of distbli; running again evens them."


def _has_fitted_order(result: Result) -> bool:
    used = provenance_of(result.row).ranker if result.row["provenance"] else {}
    return any(name in used and weights.load(name).order for name in ("spelling", "links"))


def gold_notes(runs: Runs, measures: Sequence[str]) -> Iterator[str]:
    """What a paper must say of its gold: the words left out, copies, and what was fitted on."""
    rows = [one.row for one in runs.results if one.row["n_test"]]
    on_tested = [one for one in measures if one not in ("signal", "p_at_1_all")]
    if rows and on_tested and (least := min(row["coverage"] for row in rows)) < 1:
        most = max(row["coverage"] for row in rows)
        span = " to ".join(dict.fromkeys(f"{percent(share)}%" for share in (least, most)))
        yield f"Only gold words with vectors are tested: {span} of them."
    copies = [row["copy_baseline"] for row in rows if row["copy_baseline"] is not None]
    counts_copies = set(measures) - {"signal", "p_at_1_different"}
    if copies and counts_copies and (mean := fmean(copies)) >= _MANY_COPIES:
        yield f"Copying each word would have a mean P@1 of {percent(mean)}."
    if rows and (names := named(one.config for one in runs.results if _has_fitted_order(one))):
        yield f"Translations were reranked by weights fitted on MUSE's dictionaries: {names}."
    if "signal" in measures:
        yield "The signal is no accuracy, and has no test: it says how well two spaces match."
