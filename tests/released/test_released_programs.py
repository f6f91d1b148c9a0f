"""Programs and command lines as users of the release 4e5b564 wrote them. They must go on working.

interface.json is that release's interface. Add to the package, but never edit what is listed there.
"""

import dataclasses
import inspect
import json
import re
import shlex
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml

import distbli
from distbli import DistbliError
from distbli.cli.main import main

INTERFACE = Path(__file__).with_name("interface.json")
# On purpose, each with its upgrade step in the changelog.
CHANGED_DEFAULTS = {
    ("Run.export_dictionaries", "min_confidence=0.0"): "min_confidence=None",
    ("Run.export_term_sheet", "min_confidence=0.0"): "min_confidence=None",
    ("Run.term_sheet", "min_confidence=0.0"): "min_confidence=None",
    ("Run.export_lexicon", "min_support=0.0"): "min_support=None",
}
COLUMNS = ["source", "target", "rank", "score", "confidence"]
PLUG_INS = """
import numpy as np

def same_ending(source, target):
    assert len(source.words) == len(source.vectors) and not isinstance(target.vectors, list)
    rows = {word[2:]: row for row, word in enumerate(target.words[:30])}
    shared = [row for row, word in enumerate(source.words) if word[2:] in rows]
    return shared, [rows[source.words[row][2:]] for row in shared]

def nearest(task, start):
    sources, targets = start.pairs
    assert list(sources) == list(start.pairs.source) and len(targets) == start.pairs.size == 30
    left, right = maps = task.fit(start.pairs)
    assert maps.source is left and maps.target is right
    found = ((task.x @ left) @ (task.y @ right).T).argmax(axis=1)
    return list(range(len(task.x))), found.tolist()

def rotate(x, y):
    u, _, vt = np.linalg.svd(x.T @ y)
    return (u @ vt).astype(np.float32), np.eye(y.shape[1], dtype=np.float32)
"""


def word(language, number):
    """`fra`, `frb`... and from the tenth word on in no alphabetical order."""
    shuffled = number if number < 10 else 10 + number * 97 % 190
    return language + "".join("abcdefghij"[int(digit)] for digit in str(shuffled))


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


@pytest.fixture(scope="module")
def made(tmp_path_factory, without_ray):
    """Rotated copies of one table, in which `frb` translates `enb`; such text; and a run."""
    folder, rng = tmp_path_factory.mktemp("programs"), np.random.default_rng(0)
    table, lines = rng.normal(size=(200, 12)), rng.integers(60, size=(400, 6))
    for name in ("en", "fr", "de"):
        words = [word("xx" if n >= 160 else name, n) for n in range(200)]
        rows = table @ np.linalg.qr(rng.normal(size=(12, 12)))[0] + rng.normal(0, 0.05, (200, 12))
        entries = (" ".join([words[n], *map(str, rows[n])]) for n in range(200))
        write(folder / f"vectors/{name}.vec", ["200 12", *entries])
    for name in ("en", "fr"):
        text = [" ".join(word(name, n) for n in line) for line in lines]
        write(folder / f"text/{name}.txt", text)
        for at in range(8):
            write(folder / f"documents/{name}/{at}.txt", text[at::8])
    for kind, numbers in ("gold", range(50)), ("seeds", range(50, 100)):
        write(folder / kind / "fr-en.txt", (f"{word('fr', n)} {word('en', n)}" for n in numbers))
    inputs = f"data.vectors={folder / 'vectors'}", f"data.gold={folder / 'gold'}"
    without_ray("run", *inputs, "pairs=[*-en]", f"out={folder / 'out'}")
    return folder


@pytest.fixture(autouse=True)
def in_folder(made, monkeypatch, ray_starts):
    monkeypatch.chdir(made)


def parameters(function):
    """Each as it is written in a definition, with `*` before the keyword-only ones."""
    signature = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    return str(inspect.Signature(bare))[1:-1].split(", ")


def python_interface():
    """Each public name's parameters, or its fields, or nothing for a property."""
    found = {}
    for name in distbli.__all__:
        thing = getattr(distbli, name)
        if not inspect.isclass(thing):
            found[name] = parameters(thing)
            continue
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        found[name] = [field.name for field in fields] or list(getattr(thing, "_fields", ()))
        for member, value in inspect.getmembers(thing):
            if not member.startswith("_") and (inspect.isfunction(value) or is_property(value)):
                found[f"{name}.{member}"] = [] if is_property(value) else parameters(value)
    return found


def is_property(value):
    return isinstance(value, property | cached_property)


def options(command, capsys):
    """The flags in a command's help, and its words, among which are the choices."""
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    text = capsys.readouterr().out.partition("examples:")[0]
    return {*re.findall(r"(?<![\w*-])--?[a-z][a-z-]*", text), *re.findall(r"\w+", text)}


def settings(command, without_ray):
    """Every key of `--show-config` with its value."""

    def flat(values, prefix):
        for key, value in values.items():
            is_group = isinstance(value, dict)
            yield from flat(value, f"{prefix}{key}.") if is_group else [(prefix + key, value)]

    return dict(flat(yaml.safe_load(without_ray(*command.split(), "--show-config").stdout), ""))


def released(part):
    return json.loads(INTERFACE.read_text())[part]


def test_every_name_parameter_and_field_is_kept():
    today = python_interface()
    attributes = vars(distbli.open_run("out").pair("fr-en"))  # which serve as properties do
    today |= {f"Pair.{name}": [] for name in attributes}
    for name, released_ones in released("python").items():
        old = [CHANGED_DEFAULTS.get((name, parameter), parameter) for parameter in released_ones]
        # What can be given by position keeps its place.
        fixed = next((at + 1 for at, one in enumerate(old) if one.startswith("*")), len(old))
        assert today[name][:fixed] == old[:fixed], name
        assert set(old) <= set(today[name]), name


def test_every_flag_and_choice_is_kept(capsys):
    for command, old in released("options").items():
        assert set(old) - options(command, capsys) == set(), command


def test_every_setting_keeps_its_default(without_ray):
    old = released("settings")
    for command, values in old.items():
        # A method lists only what it changes.
        values = old["run"] | values if command.startswith("run") else values
        today = settings(command, without_ray)
        if command == "run method=parallel":  # which makes no LSA now, as the changelog says
            del values["method.lsa.dimensions"]
        assert {key: today.get(key, "missing") for key in values} == values, command


def test_every_column_is_kept():
    for table, old in released("columns").items():
        today = {field.name: str(field.type) for field in pq.read_table(f"out/{table}").schema}
        assert old.items() <= today.items(), table


def test_a_program_that_runs_a_sweep(tmp_path):
    write(tmp_path / "method/mine.yaml", ["defaults: [auto]", "contrastive: false"])
    run = distbli.run(
        "method=auto,mine",
        "seed=0,1",
        out=tmp_path / "out",
        vectors={"fr": Path("vectors/fr.vec"), "en": "vectors/en.vec"},
        gold="gold",
        pairs=["fr-en"],
        config_dir=tmp_path,
    )
    assert isinstance(run, distbli.Run)
    rows = run.results.select(["src", "tgt", "status", "p_at_1"]).to_pylist()
    assert rows == [{"src": "fr", "tgt": "en", "status": "aligned", "p_at_1": 1}] * 4
    assert run.pair("fr-en", config="mine", seed=1).translate("frb")[0].target == "enb"
    with pytest.raises(DistbliError):
        run.pair("fr-en")


def test_a_program_that_translates_and_scores():
    pair = distbli.open_run(out="out").pair(name="fr-en", config="auto", seed=0)
    assert isinstance(pair, distbli.Pair)
    assert (pair.src, pair.tgt, pair.aligned) == ("fr", "en", True)
    assert pair.signal > 1.35
    found = pair.translate(words=["FRB", "frc"], top_k=2, vectors="vectors/fr.vec")
    assert [(one.source, one.rank) for one in found[:3]] == [("FRB", 1), ("FRB", 2), ("frc", 1)]
    source, target, rank, score, confidence, origin = found[0]
    assert found[0] == distbli.Translation(source, target, rank, score, confidence, origin)
    assert (target, origin) == ("enb", "vocabulary")
    assert score > found[1].score
    assert found[1].confidence < confidence <= 1
    assert pair.reversed().translate("enb")[0].target == "frb"

    table = pair.dictionary(top_k=1, max_words=10, min_confidence=0.1, mutual=True)
    assert table.column_names[:5] == COLUMNS
    assert table["target"].to_pylist() == [word("en", n) for n in range(10)]
    for gold in ({"frb": ["enb", "enc"]}, {"frb": "enb"}, [("frb", "enb")], "gold/fr-en.txt"):
        scores = pair.evaluate(gold=gold)
        assert isinstance(scores, distbli.Scores)
        assert (scores.p_at_1, scores.mrr, scores.coverage) == (1, 1, 1)
    (words, x), english = pair.vectors()
    assert english.words[(english.vectors @ x[words.index("frb")]).argmax()] == "enb"


def test_a_program_that_exports(tmp_path):
    run, chosen = distbli.open_run("out"), {"config": "auto", "seed": 0}
    lexicon = run.lexicon(languages=["fr", "de"], min_support=0.1, **chosen)
    assert {"fr": "frb", "de": "deb"} in lexicon.select(["fr", "de"]).to_pylist()
    limits = {"top_k": 1, "max_words": 2, "min_confidence": 0.1, "mutual": True, "unaligned": True}
    file = tmp_path / "words"
    counts = run.export_dictionaries(to=file, pairs=["fr-en"], format="muse", **limits, **chosen)
    (name,) = counts
    assert (counts[name], Path(name).read_text()) == (2, "fra ena\nfrb enb\n")
    file = tmp_path / "lexicon.csv"
    counts = run.export_lexicon(file, ["fr", "de"], format="csv", min_support=0.1, **chosen)
    assert counts == {str(file): len(lexicon)}
    counts = run.export_vectors(to=tmp_path, pairs=["fr-en"], unaligned=False, **chosen)
    assert counts == {str(tmp_path / f"fr-en/{name}.vec"): 200 for name in ("fr", "en")}


def test_a_program_that_aligns_in_memory():
    french = distbli.read_vectors(
        path="vectors/fr.vec", max_words=150, lowercase=False, encoding="latin-1"
    )
    assert isinstance(french, distbli.Vectors)
    assert (french.vectors.shape, french.vectors.dtype) == ((150, 12), np.float32)
    words, matrix = distbli.read_vectors("vectors/en.vec")
    pair = distbli.align_vectors(
        french,
        (words, matrix),
        "data.max_words=120",
        "dictionary.top_k=2",
        method="supervised",
        seeds={word("fr", n): word("en", n) for n in range(30)},
        seed=1,
        names=("fr", "en"),
    )
    assert len(pair.dictionary()) == 240
    assert pair.evaluate("gold/fr-en.txt").p_at_1 == 1
    assert pair.translate(word("fr", 140))[0].origin == "unseen"
    pair = distbli.align_vectors(
        source=(words, matrix), target=distbli.read_vectors("vectors/fr.vec")
    )
    assert (pair.src, pair.tgt, pair.aligned) == ("source", "target", True)
    assert distbli.read_sample(language="fr").vectors.shape == (4000, 300)


def test_a_program_that_starts_from_text(tmp_path):
    files = distbli.embed("text", tmp_path, "languages=[fr]", "embed.epochs=1", "embed.max_ngram=0")
    assert len(distbli.read_vectors(files["fr"]).words) == 60
    analysis = distbli.analyse_documents("documents", "fr-en", "lsa.dimensions=4")
    assert isinstance(analysis, distbli.DocumentAnalysis)
    assert (len(analysis.dimensions), len(analysis.documents)) == (4, 16)
    assert len(analysis.terms) > len(analysis.symmetry) > 0
    assert len(analysis.query(term="frb")) == 16
    assert analysis.compare(source="frb", target="enb").keys() <= {*analysis.symmetry.column_names}


def test_a_program_that_catches_errors(capsys):
    with pytest.raises(DistbliError):
        distbli.run("method.typo=1")
    with pytest.raises(DistbliError):
        distbli.read_vectors("missing.vec")
    with pytest.raises(DistbliError):
        distbli.open_run("missing")
    assert main(["run", "method.typo=1"]) == 2
    assert capsys.readouterr().err.startswith("distbli: error: ")


@pytest.mark.parametrize(
    "stages",
    [
        {"start": ["plug_ins:same_ending"]},
        {"start": ["plug_ins:same_ending"], "refine": "plug_ins:nearest"},
        {"start": ["plug_ins:same_ending"], "refine": "plug_ins:nearest", "map": "plug_ins:rotate"},
        {"start": ["identical"], "map": "plug_ins:rotate"},
    ],
)
def test_plug_in_stages(stages, tmp_path, monkeypatch, without_ray):
    write("plug_ins.py", [PLUG_INS])
    monkeypatch.syspath_prepend(Path.cwd())
    (method := tmp_path / "mine.yaml").write_text(yaml.dump({"defaults": ["auto"], **stages}))
    inputs = "data.vectors=vectors", "data.gold=gold", "pairs=[fr-en]"
    without_ray("run", f"method={method}", *inputs, f"out={tmp_path / 'out'}")
    (row,) = pq.read_table(tmp_path / "out/results").to_pylist()
    assert (row["method"], row["start"], row["p_at_1"]) == ("mine", stages["start"][0], 1)
    tables = [distbli.read_vectors(f"vectors/{name}.vec") for name in ("fr", "en")]
    assert distbli.align_vectors(*tables, method=str(method)).translate("frb")[0].target == "enb"


_RUN = "run data.vectors=vectors data.gold=gold 'pairs=[fr-en]' out=NEW"
# Each with a text that it prints, or that the file which it writes holds.
COMMAND_LINES = {
    f"{_RUN} -m method=supervised data.seeds=seeds method.seeds.count=20,40": "1/1",
    f"{_RUN} method=supervised data.seeds=gold 'method.start=[seeds]' method.refine=none "
    "method.map=procrustes method.spelling=false method.contrastive=false": "100.0",
    f"{_RUN} --multirun -cd . method.retrieve=csls,cosine,dot,dinu --dry-run": "4 directions to do",
    f"{_RUN} experiment=stages --dry-run": "directions to do",
    "run data.text=text method=lsa method.lsa.dimensions=20 out=NEW": "2/2",
    "translate out fr-en frb frc -k 1 --format tsv": "\t".join([*COLUMNS, "origin"]),
    "translate out en-fr enb --top-k 1 --format jsonl --config auto --seed 0": '"target": "frb"',
    "translate out fr-en frb --vectors vectors/fr.vec --format muse": "frb enb\n",
    "export out --pairs fr-en -k 1 --max-words 5 --min-confidence 0.1 --mutual": "frb\tenb\t1\t",
    "export out dictionaries --pairs '*-en' --unaligned --format csv -o NEW.csv": "deb,enb,1,",
    "export out lexicon --languages fr,de --min-support 0.1 --to NEW.tsv": "frb\tdeb",
    "export out vectors --pairs fr-en --to NEW": "200 rows",
    "compare out --measure mrr --config auto --table configs --format markdown": "| auto",
    "compare out --table sources --output NEW.tex": "tabular",
    "report out": "index.html",
    "report out --diagnose fr-en --words frb frc=enc --config auto --seed 0": "fr~en",
    "embed data.text=text embed.epochs=1 embed.max_ngram=0 threads=1 out=NEW": "fr: 60 words",
    "lsa data.text=documents 'pairs=[fr-en]' 'queries=[frb]' 'axes=[3,2]' out=NEW": "frb",
}


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_command_lines(line, tmp_path, without_ray):
    done = without_ray(*(one.replace("NEW", str(tmp_path / "new")) for one in shlex.split(line)))
    written = "".join(file.read_text("utf-8") for file in tmp_path.glob("new.*"))
    assert COMMAND_LINES[line] in done.stdout + done.stderr + written
