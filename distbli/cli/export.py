"""Write a run's dictionaries, lexicon or aligned vectors for other tools.

  dictionaries   source, target, rank, score and confidence (the default)
  lexicon        one wide table: a row for each concept, a column for each language
  vectors        FOLDER/<src>-<tgt>/<language>.vec, both in the pair's shared space;
                 with --shared FOLDER/<language>.vec, all languages in one space

tsv and jsonl keep words exact. csv is for spreadsheets, and keeps a word such as =1+1 text.
muse is `source target` lines, by default of rank 1. xlsx is Excel, tbx is for translation tools,
and solr is synonyms for Solr and Elasticsearch. These two get only what a --glossary approves, or
without one what is more likely right than wrong. Unaligned pairs are left out.
"""

import argparse

from distbli.cli.reading import (
    FORMATS,
    add_editing,
    add_force,
    add_selector,
    plain_warnings,
    report_files,
    run_folder,
)
from distbli.core.errors import ConfigError

EXAMPLES = """\
distbli export runs/demo --pairs fr-en --to fr-en.csv
distbli export runs/demo --mutual --min-confidence 0.8 --format muse --to seeds/
distbli export runs/demo --pairs 'en-*' --glossary sheet.xlsx --base-forms --to glossary.tbx
distbli export runs/demo lexicon --to lexicon.tsv
distbli export runs/demo vectors --pairs fr-en --to aligned/
distbli export runs/demo vectors --shared --to space/
"""
_OPTIONS = {
    "dictionaries": (
        *("format", "pairs", "unaligned", "glossary", "base_forms", "unreviewed"),
        *("top_k", "max_words", "min_confidence", "mutual", "no_copies"),
    ),
    "lexicon": ("format", "languages", "min_support", "glossary", "base_forms", "unreviewed"),
    "vectors": ("pairs", "unaligned", "shared"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the folder or URI of a run")
    add("what", nargs="?", choices=list(_OPTIONS), default="dictionaries")
    add("--to", "-o", metavar="PATH", help="a file, folder or URI (default: standard output)")
    add("--format", choices=FORMATS, help="default: by the file's name, else tsv")
    add("--pairs", action="append", metavar="fr-en,*-de", help="default: all")
    add("--unaligned", action="store_true", default=None, help="include unaligned pairs")
    add_editing(parser)
    add_force(parser)
    add_selector(parser)
    add = parser.add_argument_group("dictionaries").add_argument
    add("--top-k", "-k", type=int, metavar="K", help="ranks 1 to K (default: as the run wrote)")
    add("--max-words", type=int, metavar="N", help="the N most frequent source words")
    add("--min-confidence", type=float, metavar="P", help="from 0 to 1")
    add(
        "--mutual",
        action="store_true",
        default=None,
        help="words that are each other's first choice, or with --top-k among each other's K",
    )
    add(
        "--no-copies",
        action="store_true",
        default=None,
        help="leave out words that translate to themselves, such as names and numbers",
    )
    add = parser.add_argument_group("lexicon").add_argument
    add("--languages", action="append", metavar="en,fr", help="the columns (default: all)")
    add("--min-support", type=float, metavar="P", help="of each word, from 0 to 1")
    add = parser.add_argument_group("vectors").add_argument
    add("--shared", action="store_true", default=None, help="one space for all languages")


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    given = {
        name: value
        for names in _OPTIONS.values()
        for name in names
        if (value := getattr(args, name)) is not None
    }
    if foreign := [name for name in given if name not in _OPTIONS[args.what]]:
        raise ConfigError(f"--{foreign[0].replace('_', '-')} does not apply to the {args.what}")
    with plain_warnings():
        from distbli.api.runs import open_run

        export = getattr(open_run(args.out), f"export_{args.what}")
        files = export(args.to, config=args.config, seed=args.seed, force=args.force, **given)
    report_files(files)
    return 0
