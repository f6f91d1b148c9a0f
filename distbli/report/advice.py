"""Why a pair is unaligned, and what to try next."""

from distbli.align.settings import ALIGNED_SIGNAL
from distbli.pipeline.stored import method_of
from distbli.report.run_results import settings_of
from distbli.store.results import Row, contradiction_of

_FEW_WORDS = 2000


def advice(row: Row) -> str:
    """What to try next for the unaligned result in `row`, as the end of a sentence."""
    if contradiction := contradiction_of(row):
        return contradiction
    settings = settings_of(row)
    starts = settings["method.start"]
    if method_of(row).reads_text:
        return (
            "check that line n of each file translates line n of its partner, or bring more lines"
        )
    if min(row["n_src_words"], row["n_tgt_words"]) < _FEW_WORDS:
        return f"a vocabulary has under {_FEW_WORDS:,} words; bring more, or raise data.max_words"
    if row["signal"] >= ALIGNED_SIGNAL:
        return "the languages can be aligned, but this method's dictionary is poor; try method=auto"
    if "seeds" in starts:
        return "add more seed pairs, and check that the file runs from source to target"
    if "identical" not in starts or not settings["method.pivots"]:
        return "try method=auto, or method=supervised with some seed pairs in data.seeds"
    return (
        "try method=supervised with some seed pairs in data.seeds, add a related language as a "
        "pivot, or use vectors of more similar texts, most frequent word first"
    )
