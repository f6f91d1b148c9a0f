"""Why a pair is unaligned, and what to try next."""

from collections.abc import Iterator

from distbli.pipeline.method import Method
from distbli.pipeline.stored import method_of
from distbli.store.results import Row, config_of, provenance_of

_FEW_WORDS = 2000
_THOROUGH = ("auto", "mixed", "supervised")  # the methods to which auto has nothing to add


def advice(row: Row) -> str:
    """What to try next for the unaligned result in `row`, as the end of a sentence.

    It names only what the run really used or left off. Pairs with one cause get the same text.
    """
    if row["failed_check"] not in ("signal", "agreement"):
        return row["reason"]  # the other checks name their cause and its remedy
    method = method_of(row)
    has_links = bool(row["provenance"] and provenance_of(row).links)
    if has_links or method.reads_text:
        return (
            "check that line n of each file translates line n of its partner, or bring more lines"
        )
    if row["failed_check"] == "agreement":
        remedy = "leave the method's settings at their defaults, or bring more words or seed pairs"
        if method.name not in _THOROUGH:
            remedy = "try method=auto"
        return f"the languages can be aligned, but this method's dictionary is poor; {remedy}"
    return "; ".join([*_small_vocabulary(row), _better_start(row, method)])


def _small_vocabulary(row: Row) -> Iterator[str]:
    fewest = min(row["n_src_words"], row["n_tgt_words"])
    if fewest >= _FEW_WORDS:
        return
    if fewest == config_of(row)["data"].get("max_words"):
        yield f"data.max_words keeps only {fewest:,} words, so raise it"
    else:
        yield f"a vocabulary has under {_FEW_WORDS:,} words, so bring more"


def _better_start(row: Row, method: Method) -> str:
    if row["start"] == "seeds":
        return "the seed pairs led to no good map: add more, above all of frequent words"
    seeding = "try method=supervised with some seed pairs in data.seeds"
    if method.optional_seeds:
        seeding = "add seed pairs for this pair to data.seeds"
    elif method.supervised:
        return "the map did not start from the seed pairs: try 'method.start=[seeds]'"
    has_pivots = method.pivots and method.max_pivots > 0
    if not has_pivots and method.name in (*_THOROUGH, "unsupervised"):
        setting = "method.max_pivots=0" if method.pivots else "method.pivots=false"
        return f"pivots were off, so no third language was tried: drop {setting}, or {seeding}"
    if method.name not in _THOROUGH:
        return f"try method=auto, or {seeding.removeprefix('try ')}"
    return (
        f"{seeding}, add a related language as a pivot, or use vectors of more similar texts, "
        "most frequent word first"
    )
