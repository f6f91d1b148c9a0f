"""Fetch fastText's published vectors or the MUSE dictionaries by language code.

Vectors stop after the words asked for. Files that are already in the folder are not fetched again.
The folder is printed on standard output, ready for data.vectors or data.gold.
"""

import argparse
import sys

EXAMPLES = """\
distbli download crawl fr de en                  # Common Crawl vectors, the top 50,000 words
distbli download wiki fr en --max-words 200000   # Wikipedia vectors
distbli download muse fr-en de-en --to gold      # test, training and full dictionaries
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    collections = "fastText's Common Crawl or Wikipedia vectors, or the MUSE dictionaries"
    add("collection", choices=["crawl", "wiki", "muse"], help=collections)
    add("names", nargs="+", metavar="NAME", help="languages; for muse, pairs")
    add("--max-words", type=int, default=50_000, metavar="N", help="words to fetch (50,000)")
    add("--to", metavar="FOLDER", help="default: ~/.cache/distbli/COLLECTION")
    add("--mirror", metavar="URL", help="a server with the publisher's paths")


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from distbli.core.errors import InputError
    from distbli.formats import downloads, locations

    for name in args.names:
        downloads.check_name(name, args.collection)
    folder = locations.absolute(args.to or downloads.cache_folder(args.collection))
    mirror = args.mirror or downloads.PUBLISHER
    print(downloads.COLLECTIONS[args.collection].note(), end="", file=sys.stderr)
    bars: dict[str, TaskID] = {}
    failures = []
    with Progress(console=Console(stderr=True)) as display:

        def progress(file: str, done: int, total: int) -> None:
            if file not in bars:
                bars[file] = display.add_task(file)
            display.update(bars[file], completed=done, total=total or None)

        for name in dict.fromkeys(args.names):
            try:
                if args.collection == "muse":
                    downloads.download_dictionary(name, folder, progress, mirror)
                else:
                    downloads.download_vectors(
                        name, folder, args.collection, args.max_words, progress, mirror
                    )
            except InputError as error:
                # One missing language does not cost the others.
                failures.append(str(error))
    if failures:
        raise InputError("; ".join(failures))
    print(locations.public(folder))
    return 0
