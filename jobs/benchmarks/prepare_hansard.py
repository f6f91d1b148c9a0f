"""Unpack the Hansard debates and write the gold dictionaries that suit them.

The French side of this corpus has lost its accents, so they are taken off the gold words too.
Writes OUT/hansard/{en,fr}/, and fr-en.txt and en-fr.txt in two folders: OUT/hansard-fit has the
words that rankers may be fitted on (MUSE's 0-5000 file and MUSE-OPEN/fit), and OUT/hansard-gold
those words of the 5000-6500 files and MUSE-OPEN/test that are not among them.
"""

import argparse
import tarfile
import unicodedata
from pathlib import Path

from distbli.formats.tables.dictionary_files import read_dictionary


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def read_pairs(files: list[Path], src: str, tgt: str) -> list[tuple[str, str]]:
    pairs = (pair for file in files for pair in read_dictionary(file, src, tgt).pairs)
    return list(dict.fromkeys((without_accents(a), without_accents(b)) for a, b in pairs))


def write_golds(muse: Path, muse_open: Path, src: str, tgt: str, out: Path) -> None:
    name = f"{src}-{tgt}"
    training = list(muse.glob(f"{name}.0-5000.txt"))  # not every direction need have one
    fit = read_pairs([*training, muse_open / f"fit/{name}.tsv.gz"], src, tgt)
    test = read_pairs([muse / f"{name}.5000-6500.txt", muse_open / f"test/{name}.tsv.gz"], src, tgt)
    fitted = {word for word, _ in fit}
    held_out = [pair for pair in test if pair[0] not in fitted]
    for folder, pairs in (("hansard-fit", fit), ("hansard-gold", held_out)):
        (out / folder).mkdir(parents=True, exist_ok=True)
        (out / folder / f"{name}.txt").write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="a tar archive of the folders en/ and fr/")
    parser.add_argument("muse", type=Path, help="the folder of MUSE's dictionaries")
    parser.add_argument("muse_open", type=Path, help="the folder with fit/ and test/")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    with tarfile.open(args.archive) as archive:
        archive.extractall(args.out / "hansard", filter="data")
    for src, tgt in (("fr", "en"), ("en", "fr")):
        write_golds(args.muse, args.muse_open, src, tgt, args.out)


if __name__ == "__main__":
    main()
