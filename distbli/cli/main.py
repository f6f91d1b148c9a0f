"""Bilingual dictionaries for many language pairs, from monolingual word vectors."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from distbli.core.errors import DistbliError

COMMANDS = ("run", "report", "compare", "translate", "export", "embed", "lsa", "download")
_EXAMPLES = """\
examples:
distbli run out=runs/demo                              # the bundled sample
distbli run data.vectors=DIR 'pairs=[*-en]' out=OUT    # your own vectors
distbli translate runs/demo fr-en maison chien
distbli report runs/demo
"""
_RESUMING = ("run", "embed", "lsa", "download")
_INTERRUPTED = 130


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "distbli", description=__doc__, epilog=_EXAMPLES, formatter_class=raw
    )
    parser.add_argument("--version", action="version", version=f"distbli {version('distbli')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"distbli.cli.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=text.splitlines()[0],
            description=text,
            epilog=f"examples:\n{module.EXAMPLES}",
            formatter_class=raw,
        )
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    return parser, commands.choices


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser, commands = _parsers()
    if arguments and arguments[0] in commands:
        args = commands[arguments[0]].parse_intermixed_args(arguments[1:])
    else:
        args = parser.parse_args(arguments or ["--help"])
    try:
        return args.command(args)
    except DistbliError as error:
        print(f"distbli: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        advice = " Run the same command again to resume." * (arguments[0] in _RESUMING)
        print(f"distbli: stopped.{advice}", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # as under `| head`; the flush at exit would complain again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
