"""Write the HTML report of a run, as OUT/report/index.html.

It needs no network or server, and shows what a run in progress has finished so far.
"""

import argparse

from distbli.cli.reading import run_folder
from distbli.core.errors import ConfigError

EXAMPLES = """\
distbli report runs/demo
distbli report runs/demo --diagnose fr-en --words lundi maison=home
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the out of a run")
    add("--diagnose", metavar="PAIR", help="add the paper's diagnostics of this direction")
    words = "the words whose neighbourhoods --diagnose shows: SOURCE or SOURCE=TARGET"
    add("--words", nargs="+", default=[], metavar="WORD", help=words)
    add("--config", help="for --diagnose, where there are several: an id, method or label")
    add("--seed", type=int, help="for --diagnose, where there are several")


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from rich.console import Console
    from rich.progress import Progress

    from distbli.report.build import write_diagnosis, write_report
    from distbli.store.results import open_folder

    if not args.diagnose and (args.words or args.config or args.seed is not None):
        raise ConfigError("--words, --config and --seed go with --diagnose PAIR")
    folder = open_folder(args.out)
    if args.diagnose:
        print(write_diagnosis(folder, args.diagnose, args.words, args.config, args.seed))
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Pages", total=None)
        overview = write_report(folder, lambda done, of: bar.update(task, completed=done, total=of))
    print(overview)
    return 0
