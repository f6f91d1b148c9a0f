"""Has a release write a small run, and records what its own commands say of that run.

    cd EMPTY_FOLDER; PYTHONPATH=RELEASE python make_folder.py ZIP METHOD...

A run stores its inputs' paths and its host's name, so use neutral ones. The languages are rotated
copies of 120 random vectors, except zz, which is noise. Word `n` of aa is `aa` and the digits of
`n` as letters. Every third word is shared with others, but cc and dd share none with each other.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

WORDS, DIMENSIONS = 120, 8
ENCODER = "example/tiny-encoder"  # in the model cache `models/`
_VECTORS = "data.vectors=vectors data.gold=gold dictionary.top_k=3"
_TEXT = "data.text=text data.gold=gold dictionary.top_k=3 pairs=[xx-yy] method.lsa.dimensions=20"
RUNS = {
    "auto": f"{_VECTORS} pairs=[aa-bb,bb-aa,tr-aa,aa-zz] method.anneal.restarts=2",
    "supervised": f"{_VECTORS} pairs=[aa-bb] method=supervised data.seeds=seeds",
    "pivot": f"{_VECTORS} pairs=[cc-dd] method.name=pivot method.start=[identical]",
    "lsa": f"{_TEXT} method=lsa",
    "encoder": f"{_VECTORS} pairs=[aa-bb] method.name=encoder method.encoder={ENCODER}",
    "parallel": f"{_TEXT} method=parallel",
}
# For each run: a direction, and words of its source. Turkish has its own rules of case.
_ASKED = {
    "auto": ("tr-aa", "trb Irak İstanbul"),
    "supervised": ("aa-bb", "aab AAC"),
    "pivot": ("cc-dd", "ccb"),
    "lsa": ("xx-yy", "xxb"),
    "encoder": ("aa-bb", "aab 'aab aac' nonsense"),
    "parallel": ("xx-yy", "xxb"),
}


def word(language, number):
    return language + "".join("abcdefghij"[int(digit)] for digit in str(number))


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def vocabulary(language):
    words = [word(language, n) for n in range(WORDS)]
    for n in range(0, WORDS, 3):
        if language != ("dd" if n % 2 else "cc"):
            words[n] = word("qq", n)
    if language == "tr":
        words[4:6] = "Irak", "İstanbul"
    words[7] = words[7].capitalize()
    return words


def write_inputs():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(WORDS, DIMENSIONS))
    for name in ("aa", "bb", "cc", "dd", "tr", "zz"):
        rotation = np.linalg.qr(rng.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
        rows = table @ rotation + rng.normal(0, 0.05, table.shape)
        if name == "zz":
            rows = rng.normal(size=table.shape)
        lines = (
            " ".join([w, *(f"{x:.3f}" for x in rows[n])]) for n, w in enumerate(vocabulary(name))
        )
        write(f"vectors/{name}.vec", [f"{WORDS} {DIMENSIONS}", *lines])
    sentences = rng.integers(40, size=(300, 5))
    for name in ("xx", "yy"):
        write(f"text/{name}.txt", (" ".join(word(name, n) for n in line) for line in sentences))
    for src, tgt in ("aa", "bb"), ("bb", "aa"), ("cc", "dd"):
        pairs = [f"{a} {b}" for a, b in zip(vocabulary(src), vocabulary(tgt), strict=True)]
        write(f"gold/{src}-{tgt}.txt", pairs[:40])
        if src == "aa":
            write("seeds/aa-bb.txt", pairs[40:80])
    write("gold/xx-yy.txt", (f"{word('xx', n)} {word('yy', n)}" for n in range(40)))


def write_encoder():
    """A table of word vectors in which translations are close, as a hub's cache would hold it."""
    from sentence_transformers import SentenceTransformer, models
    from tokenizers import Tokenizer
    from tokenizers.models import WordLevel
    from tokenizers.pre_tokenizers import Whitespace

    rng = np.random.default_rng(1)
    meanings = rng.normal(size=(WORDS, DIMENSIONS))
    vectors = {"[UNK]": rng.normal(size=DIMENSIONS)}
    for name in ("aa", "bb"):
        rows = meanings + rng.normal(0, 0.05, meanings.shape)
        vectors |= dict(zip(map(str.lower, vocabulary(name)), rows, strict=True))
    tokenizer = Tokenizer(WordLevel({w: at for at, w in enumerate(vectors)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = Whitespace()
    weights = np.array(list(vectors.values()), np.float32)
    model = SentenceTransformer(modules=[models.StaticEmbedding(tokenizer, weights)])
    cached, revision = Path(f"models/models--{ENCODER.replace('/', '--')}"), "1" * 40
    model.save(str(cached / "snapshots" / revision), create_model_card=False)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(revision)


def commands(method):
    """What is asked of a run: its exports, and translations as written and as worked out."""
    (pair, words), chosen = _ASKED[method], f"--config {method} --format tsv"
    src, tgt = pair.split("-")
    return [
        f"export out --unaligned --min-confidence 0 {chosen}",
        f"export out lexicon --min-support 0 {chosen}",
        f"translate out {pair} {words} -k 3 {chosen}",
        f"translate out {pair} {words} -k 5 {chosen}",
        f"translate out {tgt}-{src} {word(tgt, 1)} -k 1 {chosen}",
    ]


def distbli(line):
    # Not `-m distbli`: under it, a release's `translate` could not load an encoder.
    early = "import sentence_transformers;" if "translate" in line and "encoder" in line else ""
    program = f"{early}import sys; from distbli.cli.main import main; sys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-c", program, *shlex.split(line)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(archive, *methods):
    os.environ.update(HF_HUB_CACHE=str(Path("models").resolve()), HF_HUB_OFFLINE="1")
    write_inputs()
    if "encoder" in methods:
        write_encoder()
    for method in methods:
        distbli(f"run {RUNS[method]} ray.num_cpus=1 out=out")
    lines = [line for method in methods for line in commands(method)]
    lines.append("compare out --table configs --format csv")
    Path("said.json").write_text(json.dumps({line: distbli(line) for line in lines}, indent=1))
    distbli("report out")
    Path("pages.json").write_text(
        json.dumps(sorted(f.name for f in Path("out/report").glob("*.html")))
    )
    shutil.rmtree("out/report")
    shutil.make_archive(archive.removesuffix(".zip"), "zip")


if __name__ == "__main__":
    main(*sys.argv[1:])
