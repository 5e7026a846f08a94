"""The command line. Each command imports the library when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from lpsolve import __version__
from lpsolve.commands.console import messages_on_stderr
from lpsolve.commands.options import with_groups_spelt_out
from lpsolve.errors import Error

COMMANDS = ("solve", "evaluate", "learn", "coverage", "verify", "convert", "example", "sample", "wmrl", "reproduce")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"lpsolve {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Show the version."),
) -> None:
    """Certified worst-case offline reinforcement learning on tabular problems.

    Exit status: 0 done, 2 bad input, 3 no solution exists, 4 not certified.
    """


def _own_the_process() -> None:
    # Collecting garbage during the imports and again at exit would take a quarter of a small solve.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a label that the terminal cannot show


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _own_the_process()
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for name in COMMANDS:
        app.command(name)(with_groups_spelt_out(import_module(f"lpsolve.commands.{name}").command))
    with messages_on_stderr() as say:
        try:
            app(args=arguments, prog_name="lpsolve")
        except Error as error:
            say(f"error: {error}")
            sys.exit(error.exit_status)
        except MemoryError:
            say("error: this job does not fit in memory. Use a smaller input, or --method pi for a large model.")
            sys.exit(Error.exit_status)
