"""Unpack the Hansard debates and write the gold dictionaries that suit them.

The French side of this corpus has lost its accents, so they are taken off the gold words too.
Writes OUT/hansard/{en,fr}/, OUT/hansard-gold-train/fr-en.txt (MUSE's 0-5000 file) and
OUT/hansard-gold-all/fr-en.txt (that and the 5000-6500 file).
"""

import argparse
import tarfile
import unicodedata
from pathlib import Path

GOLD_FOLDERS = {
    "hansard-gold-train": ["fr-en.0-5000.txt"],
    "hansard-gold-all": ["fr-en.0-5000.txt", "fr-en.5000-6500.txt"],
}


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def write_gold(sources: list[Path], folder: Path) -> None:
    lines = [line for source in sources for line in source.read_text("utf-8").splitlines()]
    pairs = dict.fromkeys(without_accents(line) for line in lines)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "fr-en.txt").write_text("".join(f"{pair}\n" for pair in pairs), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="a tar archive of the folders en/ and fr/")
    parser.add_argument("muse", type=Path, help="the folder of MUSE's fr-en dictionaries")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    with tarfile.open(args.archive) as archive:
        archive.extractall(args.out / "hansard", filter="data")
    for name, files in GOLD_FOLDERS.items():
        write_gold([args.muse / file for file in files], args.out / name)


if __name__ == "__main__":
    main()
