"""Bilingual dictionaries for many language pairs, from word vectors and parallel text."""

import argparse
import atexit
import errno
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.metadata import version

from distbli.core.errors import DistbliError

COMMANDS = (
    *("run", "report", "compare", "translate", "terms", "check", "export"),
    *("embed", "lsa", "download"),
)
_EXAMPLES = """\
examples:
distbli run out=runs/demo                              # the bundled sample
distbli run data.vectors=DIR 'pairs=[*-en]' out=OUT    # your own vectors
distbli translate runs/demo fr-en maison chien
distbli report runs/demo
"""
_SHOW_CURSOR = "\x1b[?25h\n"  # which a progress bar hides
_NEW_OBJECTS = 100_000  # between two collections
_RESUMING = ("run", "embed", "lsa", "download")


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
        summary, examples = text.splitlines()[0], f"examples:\n{module.EXAMPLES}"
        command = commands.add_parser(
            name, help=summary, description=text, epilog=examples, formatter_class=raw
        )
        module.add_arguments(command)
        command.set_defaults(command=module.main)
    return parser, commands.choices


def _report_stop(command: str, number: int) -> int:
    """Say that the signal with this `number` has stopped the command, and return its status."""
    advice = " Run the same command again to resume." if command in _RESUMING else ""
    print(f"distbli: stopped.{advice}", file=sys.stderr, flush=True)
    return 128 + number


@contextmanager
def _stopped_by_sigterm(command: str) -> Iterator[None]:
    """Slurm and Kubernetes stop a job by SIGTERM, which then does what Ctrl-C does."""

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the cleaning up short
        connection = sys.modules.get("distbli.execution.connection")
        if connection and connection.ON_CLUSTER.is_set():
            # Its nodes may have got the signal too, and Ray ends a driver that then speaks to
            # them with status 1. A cluster clears up after a driver that is gone.
            with suppress(OSError, RuntimeError):  # the signal may have come during a print
                print(_SHOW_CURSOR if sys.stderr.isatty() else "", end="", file=sys.stderr)
                _report_stop(command, number)
            os._exit(128 + number)
        raise KeyboardInterrupt(number)

    with ExitStack() as stack:
        with suppress(ValueError):  # only the main thread can take signals
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, stop))
        yield


def _collect_seldom() -> None:
    """By default, looking for cycles among the libraries' objects takes a tenth of one pair."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)  # or Python goes through them all several times as it ends


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that these arguments or the process's name, and return its exit status."""
    is_whole_process = arguments is None
    if is_whole_process:
        _collect_seldom()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser, commands = _parsers()
    try:
        try:
            if arguments and arguments[0] in commands:
                args = commands[arguments[0]].parse_intermixed_args(arguments[1:])
            else:
                args = parser.parse_args(arguments or ["--help"])
            with _stopped_by_sigterm(arguments[0]):
                return args.command(args)
        finally:
            _flush_output()
    except DistbliError as error:
        print(f"distbli: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        number = signal.SIGTERM if signal.SIGTERM in stop.args else signal.SIGINT
        status = _report_stop(arguments[0], number)
        if is_whole_process:
            os._exit(status)  # Python would wait for a unit that is still running inline
        return status
    except BrokenPipeError:  # as under `| head`
        return 0
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        name = error.filename or "the output"
        print(f"distbli: error: {name} cannot be written: {error.strerror}", file=sys.stderr)
        return 2


def _flush_output() -> None:
    """Fail now, while it can be said in one line, and leave nothing to fail at the exit."""
    try:
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
