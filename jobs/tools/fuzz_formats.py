"""Feed damaged files to the readers: each must give a sound result or a one-line InputError.

    python jobs/tools/fuzz_formats.py [--seconds 600] [--keep FOLDER] [PARSER ...]

A case that raises anything else, or takes over five seconds of CPU, is kept in FOLDER.
"""

import argparse
import faulthandler
import gzip
import io
import json
import random
import signal
import struct
import sys
import tarfile
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polib
import pyarrow as pa
import pyarrow.parquet as pq

from distbli.core.errors import InputError
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.tables.glossary_files import read_glossary
from distbli.formats.tables.term_lists import read_terms
from distbli.formats.tables.workbooks import write_xlsx
from distbli.formats.text.corpora import find_text_files
from distbli.formats.text.text_files import read_documents
from distbli.formats.vectors.frequencies import read_frequency_list
from distbli.formats.vectors.vector_files import lookup_vectors, read_head, read_vectors
from distbli.text.text_settings import TokenSettings
from distbli.text.tokens import tokenise

HANG_SECONDS = 5
FREQUENCIES = "frequencies.txt"
WORDS = ["the", "Cat", "cat", "crème", "犬", '"', "1", "</s>"]
VECTORS = np.linspace(-1, 2, 3 * len(WORDS), dtype="<f4").reshape(-1, 3)
HEADER = b"%d 3\n" % len(WORDS)
TMX = (
    b'<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><body><tu>'
    b'<tuv xml:lang="fr-FR"><seg>chat<ph>&lt;b&gt;</ph></seg></tuv>'
    b'<tuv xml:lang="en"><seg>cat</seg></tuv></tu></body></tmx>'
)
TBX = (
    b'<martif xml:lang="fr"><termEntry><note>a</note><langSet xml:lang="fr"><tig><term>chat</term>'
    b'</tig></langSet><langSet xml:lang="en"><tig><term>cat</term><termNote type="status">preferred'
    b"</termNote></tig><tig><term>dog</term><termStatus>obsolete</termStatus></tig></langSet>"
    b"</termEntry></martif>"
)
TOKENS = [
    *(bytes([byte]) for byte in b' \t\n\r\0",;|#-.e0[\xff\xc3\x80'),
    *b"nan -inf 1e999 1e-60 999999999999 sep=; lemma fr en source 0,5 1.2.3".split(),
    *b"||| : { ] ( _NOUN /c/fr/ &amp; &#0; <seg> </tu> <!-- @@ EN-US approved rank".split(),
    *b'% %s _ & { <b> </b> msgid msgstr[ \\ #~ Language: pt-BR <source> </target> "fr":'.split(),
    *(text.encode() for text in ["\ufeff", "\xa0", "\u2028", "٣", "²", "\r\n", '""']),
    *(struct.pack("<i", number) for number in [-1, 0, 1, 33, 2**31 - 1, -(2**31)]),
]

Files = dict[str, bytes]


def zipped(files: Files) -> bytes:
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return archive.getvalue()


def tarred(files: Files) -> bytes:
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as file:
        for name, data in files.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            file.addfile(entry, io.BytesIO(data))
    return archive.getvalue().rstrip(b"\0") + bytes(1536)


def saved(write: Callable[[io.BytesIO], None]) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def text_files() -> list[Files]:
    rows = zip(WORDS, VECTORS, strict=True)
    text = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows).encode()
    return [
        {"fr.vec": HEADER + text},
        {"fr.vec": HEADER + text.replace(b" ", b"\t").replace(b"\n", b" \r\n")},
        {"fr.txt": text},
        {"fr.txt": b"word 0 1 2\n" + text},
        {"fr.vec.gz": gzip.compress(HEADER + text)},
        {"fr.zip": zipped({"fr.vec": HEADER + text})},
    ]


def published_vector_files() -> list[Files]:
    def text(row: str) -> bytes:
        rows = enumerate(zip(WORDS, VECTORS, strict=True))
        return "".join(
            row.format(at=at, word=word, values=" ".join(map(str, values))) + "\n"
            for at, (word, values) in rows
        ).encode()

    words = "{word}_NOUN", "/c/fr/{word}", "fr:{word}", "▁{word}", "Ġ{word}", "{at} {word}"
    rows = [
        *(word + " {values}" for word in words),
        "{word} 9{at} {values}",
        "{word} {values} {at}",
    ]
    members = {"README": b"About", "data/model.txt": text("{word} {values}")}
    return [
        *({"fr.txt": text(row)} for row in rows),
        {"fr.tar": tarred(members)},
        {"fr.tar.gz": gzip.compress(tarred(members))},
        {"fr.tar": tarred({"é" * 60 + ".vec.gz": gzip.compress(text("{word} {values}"))})},
        {"fr.zip": zipped(members | {"meta.json": b"{}"})},
    ]


def binary_files() -> list[Files]:
    rows = [word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, VECTORS, strict=True)]
    return [{"fr.bin": HEADER + b"".join(rows)}, {"fr.w2v": HEADER + b"\n".join(rows) + b"\n"}]


def fasttext_files() -> list[Files]:
    buckets = 11
    settings = struct.pack("<12id", 3, 5, 5, 1, 5, 1, 2, 2, buckets, 2, 4, 100, 1e-4)
    sizes = struct.pack("<3iq", len(WORDS), len(WORDS), 0, 99)
    entries = b"".join(word.encode() + b"\0" + struct.pack("<qb", 9, 0) for word in WORDS)
    matrix = struct.pack("<2q", len(WORDS) + buckets, 3) + VECTORS.tobytes() * 3
    new = struct.pack("<2i", 793712314, 12) + settings + sizes + struct.pack("<q", -1)
    return [
        {"fr.bin": new + entries + b"\0" + matrix},
        {"fr.bin": settings + sizes + entries + matrix},
    ]


def array_files() -> list[Files]:
    """The layouts that a library parses, and that are only checked and put together here."""
    words = "\n".join(WORDS).encode()
    lists = pa.table({"word": WORDS, "vector": list(VECTORS)})
    wide = pa.table({"word": WORDS} | dict(zip("xyz", VECTORS.T, strict=True)))
    return [
        {"fr.npy": saved(lambda f: np.save(f, VECTORS)), "fr.words": words},
        {"fr.npy": saved(lambda f: np.save(f, np.asfortranarray(VECTORS))), "fr.words": words},
        {"fr.parquet": saved(lambda f: pq.write_table(lists, f))},
        {"fr.parquet": saved(lambda f: pq.write_table(wide, f))},
        *spacy_files(),
    ]


def spacy_files() -> list[Files]:
    from spacy.vocab import Vocab

    vocab = Vocab()
    for word, row in zip(WORDS, VECTORS, strict=True):
        vocab.set_vector(word, row)  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as folder:
        vocab.to_disk(folder)
        files = {name: Path(folder, name).read_bytes() for name in ("vectors", "key2row")}
    settings = {"mode": "floret", "minn": 2, "maxn": 3, "hash_count": 2, "hash_seed": 7}
    files["strings.json"] = json.dumps(WORDS).encode()
    return [
        files | {"vectors.cfg": b'{"mode": "default"}'},
        files | {"vectors.cfg": json.dumps(settings | {"bow": "<", "eow": ">"}).encode()},
    ]


def table_files() -> list[Files]:
    texts = [
        "chat cat\nchien dog\npoisson fish\n",
        "Title\n\nsource\ttarget\tscore\nchat\tcat\t0.5\ncrème glacée\tice cream\t1\n",
        '\ufeffen;fr\r\ncat;chat\r\n"a;""b";chien\r\n;\r\n',
        "sep=,\n1,chat,cat\n2,chien,dog\n",
        "src,tgt,source,target\nfr,en,chat,cat\nde,en,hund,dog\n",
        "word count\nthe 1,200\nof 30\ncat 2.5\n",
        "rank;word;count\n1;the;35.000\n2;of;1 200,5\nTotal;;36200\n",
        "  12 the\n   3 cat\n",
        "word,rank\nthe,1\nof,2\ncat,2\n",
        '"chat","cat","FR","EN"\n"eau","water","FR","EN"\n"chien","Hund","FR","DE"\n',
        "SourceTerm,TargetTerm,SourceLanguage,TargetLanguage\ncat,chat,en-US,fr\n",
        "Anglais;Français\ncat;chat\ncity, town;ville\n",
        '# FR-EN\tlist\nchat {m}\tcat [animal]; puss\tnoun\n"a\nb"\t"c\td"\tverb\n',
        "chat ||| cat\neau ||| water\n",
        "#separator:tab\n#html:true\n#tags column:3\n<b>chat</b>\tcat&nbsp;\tpets\n",
        "chat: cat, puss\neau: water\n",
    ]
    table = pa.table({"source": WORDS, "target": WORDS[::-1]})
    parquet = {"fr-en.parquet": saved(lambda f: pq.write_table(table, f))}
    return [parquet, *({"fr-en.txt": text.encode()} for text in texts)]


def record_files() -> list[Files]:
    entry = {"word": "chat", "lang_code": "fr", "translations": [{"code": "en", "word": "cat"}]}
    records = entry, {"fr": "chat", "en": "cat"}
    lines = (json.dumps(record).encode() + b"\n" for record in records)
    return [{"g.tmx": TMX}, {"g.tbx": TBX}, *({"g.jsonl": line * 2} for line in lines)]


def corpus_files() -> list[Files]:
    opus = {"B.en-fr.en": b"the cat &quot;\n\n", "B.en-fr.fr": b"l&apos; arc @-@ en\n\n"}
    return [
        opus,
        {"en-fr.txt.zip": zipped(opus)},
        {"m.tmx": TMX},
        {"m.tmx.gz": gzip.compress(TMX)},
        {"c.fr-en": b"le chat ||| the cat\nl'eau ||| water\n"},
    ]


def catalogue_files() -> list[Files]:
    po = (
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: fr\\n"\n\n'
        '#, c-format\nmsgctxt "a"\nmsgid "E_xport <b>%s</b>"\nmsgstr "E_xporter {0} &amp;"\n\n'
        '#, fuzzy\nmsgid "cat"\nmsgstr "chien"\n\n'
        'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] "été"\nmsgstr[1] ""\n"chats"\n'
    )
    first = (
        b'<xliff><file source-language="en" target-language="fr-FR"><trans-unit id="1"><source>a'
        b'<x id="1"/></source><seg-source><mrk mtype="seg" mid="1">a</mrk></seg-source><target '
        b'state="final"><mrk mtype="seg" mid="1">un</mrk></target></trans-unit></file></xliff>'
    )
    second = (
        b'<xliff srcLang="en" trgLang="pt-BR"><unit><segment><source>a <pc>cat</pc></source>'
        b"<target>um<ph/>gato</target></segment></unit></xliff>"
    )
    return [
        {"app.po": po.encode()},
        {"fr.po": po.encode(), "de.po": po.encode(), "en.po": po.encode()},
        {"app.mo": polib.pofile(po).to_binary()},
        {"app.xlf": first},
        {"app.xliff": second},
    ]


def sentence_files() -> list[Files]:
    records = [{"translation": {"en": word, "fr": word}} for word in WORDS]
    table = pa.Table.from_pylist(records)
    texts = {
        "a.jsonl": "".join(json.dumps(record) + "\n" for record in records),
        "a.csv": 'id,en,pt-BR,pt-PT\n1,"a train, late",trem,comboio\n2,"two\nlines",a,b\n',
        "a.tsv": "sourceLang\ttargetLang\tsourceString\ttargetString\nen\tfr\tcat\tchat\n",
        "en-fr.tsv": '10\tthe cat\t11\tle chat\n12\t"a" dog\t13\tun chien\n',
    }
    parquet = {"a.parquet": saved(lambda f: pq.write_table(table, f))}
    return [parquet, *({name: text.encode()} for name, text in texts.items())]


def wordnet_files() -> list[Files]:
    french = b"# WOLF\tfra\n02121620-n\tfra:lemma\tchat\n00001740-s\tlemma\tbon\n"
    french += b"02121620-n\tdef\t0\tx\n"
    english = b"02121620-n\tlemma\tcat\n00001740-a\teng:lemma\tvery_good\n"
    index = {f"dict/index.{part}": b"  1 licence\n" for part in ("noun", "verb", "adj", "adv")}
    index["dict/index.noun"] += b"cat n 2 1 @ 2 1 02121620 02121621  \n"
    return [
        {"wn-data-fra.tab": french, "eng/wn-data-eng.tab": english},
        {"wn-data-fra.tab": french} | index,
        {"omw.zip": zipped({"omw/fra/wn-data-fra.tab": french, "omw/wn-data-eng.tab": english})},
    ]


def glossary_files() -> list[Files]:
    texts = [
        'fr,en\nchat,cat\n\'=1+1,"a, b"\n',
        'Title\nFrench;en;en_status;en_rejected;en_suggested\nchat;cat;approved;"a; b";cats\n',
        'fr\ten\tstatus\tnote\nchat\tdog\trejected\t"a\nb"\neau\twater\tapproved\n',
        "src,tgt,source,target,status\nfr,en,chat,cat,approved\n",
        "chat,cat,FR,EN\nchien,Hund,FR,DE\n",
        "French,Term_Info,English,Term_Info,English,Term_Info\nchat,,cat,,dog,NonTerm\n",
        "Term [fr],Status [fr],Term [en],Status [en],Term [en],Status [en]\na,,b,,c,obsolete\n",
    ]
    table = pa.table({"fr": WORDS, "en": WORDS[::-1], "status": ["approved"] * len(WORDS)})
    with tempfile.TemporaryDirectory() as folder:
        write_xlsx(file := Path(folder, "g.xlsx"), table.to_batches(), table.column_names)
        with zipfile.ZipFile(file) as book:
            parts = {f"parts/{name}": book.read(name) for name in book.namelist()}
        workbooks = [{"g.xlsx": file.read_bytes()}, {"g.xlsx": b""} | parts]
    return [
        *workbooks,
        {"g.tbx": TBX},
        {"g.txt": b"chat\neau\n"},
        *({"g.csv": text.encode()} for text in texts),
    ]


def check_glossary(path: Path, rng: random.Random) -> None:
    if (parts := path.with_name("parts")).is_dir():  # damaged XML, in a sound archive
        files = (file for file in parts.rglob("*") if file.is_file())
        path.write_bytes(
            zipped({str(file.relative_to(parts)): file.read_bytes() for file in files})
        )
    if (choice := rng.random()) < 0.25:
        assert all(read_terms(path, "fr").terms)
    elif choice < 0.5:
        assert all(a and b for a, b in read_dictionary(path, "fr", "en").pairs)
    else:
        entries = read_glossary(path, ["fr", "en"], ("fr", "en")).entries
        assert all(a and b for entry in entries for a, b, _ in entry.decisions("fr", "en"))


def check_vectors(path: Path, rng: random.Random) -> None:
    path = path.parent if path.name == "vectors" else path  # a spaCy model
    if rng.random() < 0.2:
        lookup_vectors(path, ["cat", "unseen"])
        return
    if rng.random() < 0.1:
        assert read_head(path, "utf-8", "fr", 5).layout
        return
    max_words = rng.choice([1, 3, 100])
    folder = path if path.is_dir() else path.parent
    order = rng.choice([None, None, folder.parent / FREQUENCIES])
    table = read_vectors(path, max_words=max_words, lowercase=rng.random() < 0.5, frequencies=order)
    assert 0 < len(set(table.words)) == len(table.words) == len(table.vectors) <= max_words
    assert np.isfinite(table.vectors).all() and table.vectors.any(axis=1).all()


def check_table(path: Path, rng: random.Random) -> None:
    if rng.random() < 0.3:
        assert read_frequency_list(path, "utf-8").words
    else:
        check_pairs(path, rng)


def check_pairs(path: Path, rng: random.Random) -> None:
    if rng.random() < 0.2:
        find_dictionaries(path, [("fr", "en"), ("de", "en")], "gold")
    assert all(a and b for a, b in read_dictionary(path, "fr", "en").pairs)


def check_corpus(path: Path, rng: random.Random) -> None:
    for language, source in find_text_files(str(path.parent)).items():
        for _, lines in read_documents(source.documents()):
            assert all(all(tokenise(line, TokenSettings(), True, language)) for line in lines)


def check_wordnet(path: Path, rng: random.Random) -> None:
    assert all(a and b for a, b in read_dictionary(path.parent, "fr", "en").pairs)


PARSERS: dict[str, tuple[Callable[[], list[Files]], Callable[[Path, random.Random], None]]] = {
    "text": (text_files, check_vectors),
    "tables": (table_files, check_table),
    "published": (published_vector_files, check_vectors),
    "records": (record_files, check_pairs),
    "corpora": (corpus_files, check_corpus),
    "catalogues": (catalogue_files, check_corpus),
    "sentences": (sentence_files, check_corpus),
    "glossaries": (glossary_files, check_glossary),
    "fasttext": (fasttext_files, check_vectors),
    "binary": (binary_files, check_vectors),
    "wordnet": (wordnet_files, check_wordnet),
    "arrays": (array_files, check_vectors),
}


def damage(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randrange(len(data) + 1)
        token, span = rng.choice(TOKENS), data[at : at + rng.choice([1, 4, 20])]
        # A long run shows up work that is quadratic in a line's length.
        run = rng.choice([token, span]) * (20_000 if rng.random() < 0.02 else 3)
        inserted, removed = rng.choice(
            [
                (token, 0),
                (token, len(token)),
                (rng.randbytes(1), 1),
                (b"", len(span)),
                (b"", len(data)),
                (run, 0),
            ]
        )
        data = data[:at] + inserted + data[at + removed :]
    return data


def write_files(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def on_hang(*_: object) -> None:
    raise RuntimeError(f"over {HANG_SECONDS} s of CPU")


def fuzz(parser: str, seconds: float, seed: int, keep: Path, scratch: Path) -> Counter[str]:
    make_files, check = PARSERS[parser]
    samples, rng, outcomes = make_files(), random.Random(seed), Counter[str]()
    for number, files in enumerate(samples):
        write_files(scratch / str(number), files)
    write_files(scratch, {FREQUENCIES: "\n".join(WORDS[::-1]).encode()})
    deadline, known = time.monotonic() + seconds, set()
    while time.monotonic() < deadline:
        number = rng.randrange(len(samples))
        folder, files = scratch / str(number), samples[number]
        victim = rng.choice(list(files))
        damaged = files | {victim: damage(files[victim], rng)}
        write_files(folder, damaged)
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            try:
                check(folder / next(iter(files)), rng)
                outcomes["read"] += 1
            except InputError as error:
                assert len(str(error).splitlines()) == 1 and str(folder) in str(error)
                outcomes["refused"] += 1
        except Exception as error:
            outcomes["failed"] += 1
            if (place := traceback.format_tb(error.__traceback__)[-1]) not in known:
                known.add(place)
                write_files(keep / f"{parser}-{len(known)}", damaged)
                traceback.print_exception(error, limit=-3)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=", ".join(PARSERS))
    parser.add_argument("--seconds", type=float, default=600, help="for each parser")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("runs/fuzz"))
    args = parser.parse_args()
    faulthandler.enable()  # a crash inside a library leaves its place
    signal.signal(signal.SIGPROF, on_hang)
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", UserWarning)
    failed = 0
    for name in args.parsers or PARSERS:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as scratch:
            outcomes = fuzz(name, args.seconds, args.seed, args.keep, Path(scratch))
        counts = ", ".join(f"{outcomes[kind]:,} {kind}" for kind in ("read", "refused", "failed"))
        times = f"{args.seconds:.0f} s, {time.process_time() - start:.0f} s of CPU"
        print(f"{name}: {outcomes.total():,} cases in {times}: {counts}", flush=True)
        failed += outcomes["failed"]
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
