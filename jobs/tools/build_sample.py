"""Build the sample that ships in distbli/sample: int8 vectors, and gold pairs from wordnets.

    python jobs/tools/build_sample.py VECTORS NLTK_CORPORA

VECTORS holds en, es, fr, it and pt in any format that distbli reads; NLTK_CORPORA holds `omw` and
`wordnet`. distbli/sample/README.md names the versions that were used.
"""

import argparse
import gzip
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors.vector_files import VectorTable, read_vectors
from distbli.formats.vectors.vector_names import find_vectors

WORDS = 4000
FORMAT_VERSION = "1"
WORDNETS = {"en": "wordnet", "es": "omw/spa", "fr": "omw/fra", "it": "omw/ita", "pt": "omw/por"}


def write_int8(path: Path, table: VectorTable) -> None:
    """Each row is scaled to fill the range, so directions are kept and lengths are not."""
    scaled = table.vectors * (127 / np.abs(table.vectors).max(axis=1, keepdims=True))
    values = pa.array(np.rint(scaled).astype(np.int8).ravel())
    vectors = pa.FixedSizeListArray.from_arrays(values, table.vectors.shape[1])
    columns = {"word": table.words, "vector": vectors}
    stored = pa.table(columns, metadata={"distbli_format_version": FORMAT_VERSION})
    pq.write_table(stored, path, compression="zstd", compression_level=19)


def write_gold(path: Path, pairs: list[tuple[str, str]]) -> None:
    text = "".join(f"{source}\t{target}\n" for source, target in sorted(pairs))
    path.write_bytes(gzip.compress(f"source\ttarget\n{text}".encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors")
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "distbli/sample")
    args = parser.parse_args()
    for folder in ("vectors", "gold", "licences"):
        (args.out / folder).mkdir(parents=True, exist_ok=True)
    files, words = find_vectors(args.vectors), {}
    for language, wordnet in WORDNETS.items():
        table = read_vectors(files[language], max_words=WORDS)
        write_int8(args.out / "vectors" / f"{language}.parquet", table)
        words[language] = set(table.words)
        licence = (args.corpora / wordnet / "LICENSE").read_bytes()
        extension = "html" if licence.startswith(b"<!DOCTYPE") else "txt"
        (args.out / f"licences/{language}.{extension}").write_bytes(licence)
    for src, tgt in combinations(WORDNETS, 2):
        shared = read_dictionary(args.corpora / "omw", src, tgt).pairs
        pairs = [(a, b) for a, b in shared if a in words[src] and b in words[tgt]]
        write_gold(args.out / "gold" / f"{src}-{tgt}.tsv.gz", pairs)
        write_gold(args.out / "gold" / f"{tgt}-{src}.tsv.gz", [(b, a) for a, b in pairs])
        print(f"{src}-{tgt}: {len(pairs):,} pairs")


if __name__ == "__main__":
    main()
