"""The results of every method and of every shortcut, tied to the versions of the steps.

A run's folder is reused for as long as the steps' versions stand, so a result may change only
together with a version. To change one on purpose, raise its step in `VERSIONS` and run `make pins`.
After a change of rounding alone, set the group's `rounding` in pins.json to null instead: it is
then held to the tolerances for other processors.
"""

import copy
import gzip
import hashlib
import json
import os
import re
from collections import Counter
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import combinations, product
from pathlib import Path

import llvmlite.binding
import numpy as np
import pyarrow.parquet as pq
import pytest
from threadpoolctl import threadpool_limits

from distbli import open_run, read_sample
from distbli.pipeline.versions import VERSIONS

PINS = Path(__file__).with_name("pins.json")
GOLD = files("distbli") / "sample" / "gold"
WORDS, DIMENSIONS = 1500, 50
_ANNEAL = "method.anneal.words=500"
_FORWARD = "method.forward.max_rounds=5"
CASES = {
    "auto": ["method=auto", "pairs=[fr-en,en-fr,es-fr]"],
    "supervised": ["method=supervised", "pairs=[it-en]", f"data.seeds={GOLD}"],
    "mixed": ["method=mixed", "pairs=[it-en]", f"data.seeds={GOLD}"],
    "unsupervised": ["method=unsupervised", "pairs=[es-pt,es-it,es-fr,it-pt,fr-it]", _ANNEAL],
    "aldarmaki2018": [
        *("method=aldarmaki2018", "pairs=[es-pt]", "method.greedy.words=300"),
        *("method.greedy.k=[10,20]", "method.greedy.restarts=1"),
    ],
    "artetxe2017": ["method=artetxe2017", "pairs=[es-pt]", _FORWARD],
    "riley2018": ["method=riley2018", "pairs=[es-pt]", _FORWARD],
    "lsa": ["method=lsa", "pairs=[fr-en]", "method.lsa.dimensions=100"],
    "parallel": ["method=parallel", "pairs=[fr-en]"],
}
# The sample is too small for any shortcut, so these run on made-up tables, at the least sizes.
LARGE_WORDS, LARGE_DIMENSIONS = 30_001, 32
LARGE_TABLES = {"aa": 10_000, "bb": LARGE_WORDS, "cc": LARGE_WORDS, "dd": 10_000}
_SHORT = "dictionary.max_words=300"
LARGE_CASES = {
    "quick": ["method=auto", "pairs=[aa-dd]", _SHORT],
    "joined": ["method=auto", "pairs=[aa-bb,aa-cc,aa-dd,bb-cc,cc-dd]", _SHORT],
    "shards": ["method=auto", "pairs=[bb-cc]", "dictionary.top_k=2"],
}

# Each group of pins, with the steps that it rests on. A config's id never changes.
_TO_RANK = ("load", "start", "map", "candidates", "rank")
GROUPS = {
    "config_id": (),
    "load": _TO_RANK[:1],
    "start": _TO_RANK[:2],
    "map": _TO_RANK[:3],
    "link": ("link",),
    "verdict": (*_TO_RANK[:3], "verdict"),
    "rank": _TO_RANK,
    "score": (*_TO_RANK, "score"),
    "lexicon": (*_TO_RANK, "lexicon"),
}
# Where `rounding()` is as it was at the pinning, words must be the same, and numbers within:
SAME_NUMBERS = 0.0001
# Elsewhere self-learning amplifies the last bits. These are about twice the most that OpenBLAS's
# other kernels (OPENBLAS_CORETYPE=Nehalem, Sandybridge, Prescott) were seen to change.
OTHER_NUMBERS = 0.025
OTHER_WORDS = 4  # of the 20 in a list
OTHER_CONFIDENCES = 0.03  # their mean difference
OTHER_SEEDS = 0.02  # as a share of their number


def write_vectors(folder):
    """The sample on its principal axes.

    With fewer word pairs than dimensions, rounding alone would decide a part of each map.
    """
    folder.mkdir()
    for name in ("en", "es", "fr", "it", "pt"):
        words, vectors = read_sample(name)
        vectors = vectors[:WORDS].astype(float)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -DIMENSIONS:]
        np.save(folder / f"{name}.npy", (vectors @ (axes * np.sign(axes[0]))).round(4))
        (folder / f"{name}.words").write_text("\n".join(words[:WORDS]), "utf-8")


def write_parallel_text(folder):
    """Lines of gold pairs, in which half of the English words are random ones."""
    lines = gzip.decompress((GOLD / "fr-en.tsv.gz").read_bytes()).decode().splitlines()[1:]
    pairs = [pair for pair in map(str.split, lines) if all(map(str.isalpha, pair))]
    pairs = [pair for pair in pairs if len(pair) == 2][::20]
    rng = np.random.RandomState(0)  # whose stream numpy keeps the same in every version
    source = rng.randint(len(pairs), size=(1000, 8))
    target = np.where(rng.rand(*source.shape) < 0.5, rng.permutation(source), source)
    folder.mkdir()
    for side, (name, rows) in enumerate({"fr": source, "en": target}.items()):
        text = "".join(" ".join(pairs[at][side] for at in row) + "\n" for row in rows)
        (folder / f"{name}.txt").write_text(text, "utf-8")


def write_large_tables(folder):
    """Four noisy, turned copies of one clustered table under vectors/, and their gold/.

    Every 20th word is a name that all of them hold, and every third has a stem in common.
    """
    rng = np.random.RandomState(0)
    shape = LARGE_WORDS, LARGE_DIMENSIONS
    topics = rng.randn(300, LARGE_DIMENSIONS)
    meanings = topics[rng.randint(len(topics), size=LARGE_WORDS)] + rng.randn(*shape)
    meanings *= np.linspace(1.3, 0.7, LARGE_DIMENSIONS)

    def made_up_words():
        return ["".join(word) for word in rng.choice(list("abdefgiklmnoprstu"), (LARGE_WORDS, 9))]

    stems, vocabularies = made_up_words(), {}
    (folder / "vectors").mkdir(parents=True)
    for name, count in LARGE_TABLES.items():
        words = vocabularies[name] = made_up_words()
        words[::3] = [stem + name for stem in stems[::3]]
        words[::20] = stems[::20]
        turn = np.linalg.qr(rng.randn(LARGE_DIMENSIONS, LARGE_DIMENSIONS))[0]
        noise = 0.4 if name == "aa" else 0.8  # so that aa becomes the hub
        vectors = (meanings + noise * rng.randn(*shape)) @ turn
        ranks = np.arange(1, LARGE_WORDS + 1) * rng.lognormal(0, 0.1, LARGE_WORDS)
        by_frequency = np.argsort(ranks)[:count]
        np.save(folder / "vectors" / f"{name}.npy", vectors[by_frequency].round(4))
        listed = "\n".join(words[row] for row in by_frequency)
        (folder / "vectors" / f"{name}.words").write_text(listed, "utf-8")
    (folder / "gold").mkdir()
    for src, tgt in combinations(vocabularies, 2):
        pairs = zip(vocabularies[src][::31], vocabularies[tgt][::31], strict=True)
        text = "".join(f"{source} {target}\n" for source, target in pairs)
        (folder / "gold" / f"{src}-{tgt}.txt").write_text(text, "utf-8")


def digest(words):
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:12]


def spread(items, count=20):
    """`count` of them, from the first to the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def csls_neighbours(source, target):
    x, y = (side.vectors[:WORDS].astype(float) for side in (source, target))
    cosines = (x @ y.T) / np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
    rows, columns = (np.sort(one)[:, -10:].mean(axis=1) for one in (cosines, cosines.T))
    scores = 2 * cosines - rows[:, None] - columns
    return {
        "mean_csls": scores.max(axis=1).mean(),
        "neighbours": spread([target.words[at] for at in scores.argmax(axis=1)]),
    }


def observe_map(row, pair, tried):
    source, target = pair.vectors()
    start = {key: row[key] for key in ("start", "via")} | {
        f"restarts_{key}": [one[key] for one in tried]
        for key in ("start", "n_seeds", "signal", "selected")
    }
    if row["start"] == "joined":  # whose one attempt is the finished map, with its signal
        del start["restarts_signal"]
    if row["n_src_words"] > WORDS:  # the test of the shortcuts checks these names
        del start["start"], start["restarts_start"]
    return {
        "load": {
            "words": [row["n_src_words"], row["n_tgt_words"]],
            "digests": [digest(source.words), digest(target.words)],
        },
        "start": start,
        "map": {key: row[key] for key in ("status", "signal", "agreement")}
        | csls_neighbours(source, target),
    }


def observe(out):
    """What a run holds, by group."""
    run, seen = open_run(out), {group: {} for group in GROUPS}
    restarts = pq.read_table(out / "restarts").sort_by("restart").to_pylist()
    for row in run.results.sort_by([("src", "ascending"), ("tgt", "ascending")]).to_pylist():
        name = f"{row['src']}-{row['tgt']}"
        assert row["error"] is None
        pair = run.pair(name)
        tried = [one for one in restarts if (one["src"], one["tgt"]) == (pair.src, pair.tgt)]
        entries, first = pair.dictionary(), pair.dictionary(top_k=1).to_pydict()
        seen["config_id"] = row["config_id"]
        if row["way"] == "text":
            words = [row["n_src_words"], row["n_tgt_words"]]
            seen["link"][name] = {"words": words, "signal": row["signal"]}
        else:
            for group, values in observe_map(row, pair, tried).items():
                seen[group][name] = values
        seen["verdict"][name] = {"status": row["status"]}
        seen["rank"][name] = {
            "entries": len(entries),
            "mean_score": entries["score"].to_numpy().mean(dtype=float),
            "mean_confidence": np.mean(first["confidence"]),
            "translations": spread(first["target"]),
            "confidences": spread(first["confidence"]),
        }
        seen["score"][name] = {
            key: row[key]
            for key in row
            if key in ("n_test", "coverage", "mrr", "copy_baseline", "seed_overlap")
            or key in ("p_at_1", "p_at_10", "p_at_100", "p_at_1_all", "p_at_1_different")
        }
    if "aligned" in run.results["status"].to_pylist():
        lexicon = run.lexicon()
        concepts = lexicon.drop_columns(["concept", "support"]).to_pylist()[:20]
        seen["lexicon"] = {
            "concepts_per_word": len(lexicon) / WORDS,
            "mean_support": lexicon["support"].to_numpy().mean(dtype=float),
            "concepts": ["=".join(word or "" for word in one.values()) for one in concepts],
        }
    return json.loads(json.dumps(seen), parse_float=lambda text: round(float(text), 5))


@cache
def rounding():
    """A digest of what decides this machine's rounding: its processor and its libraries."""
    values = np.random.RandomState(0).rand(200, 50).astype(np.float32)
    with threadpool_limits(1):
        probe = np.linalg.svd(np.exp(values) @ values.T)[1].tobytes().hex()
    libraries = map(version, ("numpy", "scipy", "numba", "faiss-cpu"))
    return digest([probe, llvmlite.binding.get_host_cpu_name(), *libraries])


def differences(pinned, found, where, exact):
    """A line for each value that is not the pinned one."""
    key, is_list = where.rpartition(" ")[2], isinstance(pinned, list) and isinstance(found, list)
    if isinstance(pinned, dict) and isinstance(found, dict) and pinned.keys() == found.keys():
        parts = [(pinned[name], found[name], f"{where} {name}") for name in pinned]
        return [line for part in parts for line in differences(*part, exact)]
    if not exact and key in ("neighbours", "translations", "concepts"):
        same = len(set(pinned) - set(found)) <= OTHER_WORDS
    elif not exact and key == "confidences":
        same = np.abs(np.subtract(pinned, found)).mean() <= OTHER_CONFIDENCES
    elif not exact and key == "restarts_n_seeds" and len(pinned) == len(found):
        same = np.allclose(np.array(found, float), np.array(pinned, float), OTHER_SEEDS, 0, True)
    elif is_list and len(pinned) == len(found):
        parts = [(one, found[at], f"{where}[{at}]") for at, one in enumerate(pinned)]
        return [line for part in parts for line in differences(*part, exact)]
    elif isinstance(pinned, float) and isinstance(found, float):
        same = abs(pinned - found) <= (SAME_NUMBERS if exact else OTHER_NUMBERS)
    else:
        same = pinned == found
    return [] if same else [f"{where}: {pinned!r} became {found!r}"]


def checked(group, pin, found, versions, repin=False):
    """The group's pin as it should be kept. Fails unless results and versions agree with it."""
    current = {step: versions[step] for step in GROUPS[group]}
    if current != pin["versions"]:
        lowered = [step for step in current if current[step] < pin["versions"][step]]
        assert not lowered, f"the version of {lowered[0]} went down"
        assert repin, f"{group} was pinned at {pin['versions']}, not {current}: run `make pins`"
        return {"versions": current, "rounding": rounding(), "results": found}
    # Re-pinning may add a case, but leaves the others as they are.
    pinned = found | pin["results"] if repin else pin["results"]
    remedy = "A config's id must never change."
    if current:
        remedy = (
            f"If that is meant, raise the version of the step that changed ({', '.join(current)}) "
            "in distbli/pipeline/versions.py, and run `make pins`."
        )
    changes = differences(pinned, found, group, exact=pin["rounding"] == rounding())
    assert not changes, "\n".join([f"Results changed. {remedy}", *changes[:40]])
    return pin | {"results": pinned}


@pytest.fixture(scope="module")
def run_case(without_ray, tmp_path_factory):
    data = tmp_path_factory.mktemp("pinned")
    write_vectors(data / "vectors")
    write_parallel_text(data / "text")
    write_large_tables(data / "large")

    def run(case, *overrides):
        kind = "text" if case in ("lsa", "parallel") else "vectors"
        out = tmp_path_factory.mktemp(case)
        inputs = f"data.{kind}={data / kind}", f"data.gold={GOLD}"
        if case in LARGE_CASES:
            inputs = f"data.vectors={data / 'large/vectors'}", f"data.gold={data / 'large/gold'}"
        with threadpool_limits(1):
            without_ray("run", *(CASES | LARGE_CASES)[case], *overrides, *inputs, f"out={out}")
        return out

    return run


@pytest.fixture(scope="module")
def folders(run_case):
    return {case: run_case(case) for case in CASES | LARGE_CASES}


@pytest.fixture(scope="module")
def results(folders):
    seen = {case: observe(out) for case, out in folders.items()}
    return {group: {case: seen[case][group] for case in seen} for group in GROUPS}


def read_pins():
    return json.loads(PINS.read_text("utf-8"))


def write_pins(pins):
    """With each list on one line, so that a diff shows what changed."""
    text = json.dumps(pins, indent=1, ensure_ascii=False)
    text = re.sub(r"\[\n[^\]]*\n *\]", lambda found: re.sub(r"\n *", " ", found[0]), text)
    PINS.write_text(f"{text}\n", "utf-8")


@pytest.mark.parametrize("group", GROUPS)
def test_results_are_the_pinned_ones(group, results):
    pins, repin = read_pins(), bool(os.environ.get("DISTBLI_REPIN"))
    pins[group] = checked(group, pins[group], results[group], VERSIONS, repin)
    if repin:
        write_pins(pins)


def test_the_large_cases_take_their_shortcuts(folders, run_case):
    def column(out, table, name):
        return pq.read_table(out / table)[name].to_pylist()

    exact = run_case("quick", "method.search=exact")
    (signal,), (exact_signal,) = (
        column(out, "results", "signal") for out in (folders["quick"], exact)
    )
    assert signal != exact_signal

    ways = {case: column(folders[case], "results", "way") for case in LARGE_CASES}
    assert ways == {
        "quick": ["direct+quick"],
        "joined": ["direct+quick"] * 3 + ["joined+quick+index", "joined+quick"],
        "shards": ["direct+quick+index"],
    }

    rows = open_run(folders["joined"]).results.to_pylist()
    joined = {(row["src"], row["tgt"], row["start"], *row["via"]) for row in rows if row["via"]}
    assert joined == {("bb", "cc", "joined", "aa"), ("cc", "dd", "joined", "aa")}
    tried = pq.read_table(folders["joined"] / "restarts").to_pylist()
    assert {row["loss"] for row in tried if row["via"]} == {None}  # they had no start

    stages = {case: Counter(column(folders[case], "timings", "stage")) for case in LARGE_CASES}
    assert (stages["quick"]["index"], stages["joined"]["index"]) == (0, 2)  # for bb-cc
    # Two shards a side: for the hubness, for the candidates, and one side's for the ranking.
    assert [stages["shards"][stage] for stage in ("index", "search")] == [2, 4]
    assert stages["shards"]["dictionary"] == 4 + 2 + 1


def test_every_step_and_method_is_pinned():
    # Encodings need an extra, and are pinned in tests/pipeline/test_encoder.py.
    assert {step for steps in GROUPS.values() for step in steps} == VERSIONS.keys() - {
        "encode",
        "embed",
        "documents",
    }
    methods = Path(__file__).parents[2].glob("conf/method/*.yaml")
    assert {file.stem for file in methods} == set(CASES)


def test_a_changed_algorithm_fails_on_any_processor_and_cannot_be_pinned(run_case):
    changed = observe(run_case("supervised", "method.contrastive=false"))
    for group, repin in product(("map", "rank"), (False, True)):
        pin = read_pins()[group] | {"rounding": None}
        found = pin["results"] | {"supervised": changed[group]}
        with pytest.raises(AssertionError, match="raise the version"):
            checked(group, pin, found, pin["versions"], repin)


def test_the_least_change_fails_where_the_rounding_is_the_same():
    pin = read_pins()["rank"]
    found = copy.deepcopy(pin["results"])
    found["auto"]["fr-en"]["confidences"][0] -= 0.001
    checked("rank", pin | {"rounding": None}, found, pin["versions"])
    with pytest.raises(AssertionError, match=r"auto fr-en confidences\[0\]"):
        checked("rank", pin | {"rounding": rounding()}, found, pin["versions"])


def test_a_raised_version_must_be_pinned_again_and_frees_no_earlier_step():
    pins = read_pins()
    versions = pins["rank"]["versions"] | {"rank": pins["rank"]["versions"]["rank"] + 1}
    with pytest.raises(AssertionError, match="run `make pins`"):
        checked("rank", pins["rank"], pins["rank"]["results"], versions)

    new = copy.deepcopy({group: pins[group]["results"] for group in ("map", "rank")})
    new["map"]["auto"]["fr-en"]["status"] = "changed"
    new["rank"]["auto"]["fr-en"]["confidences"][0] += 0.1
    kept = checked("rank", pins["rank"], new["rank"], versions, repin=True)
    assert (kept["versions"], kept["results"]) == (versions, new["rank"])
    with pytest.raises(AssertionError, match="became 'changed'"):
        checked("map", pins["map"], new["map"], versions, repin=True)
    with pytest.raises(AssertionError, match="went down"):
        checked("rank", kept, new["rank"], pins["rank"]["versions"], repin=True)
