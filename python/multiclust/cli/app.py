"""The list of commands, and how notes, mistakes and interruptions reach the user."""

import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

#: Each command's module and summary. A module is imported only when its command runs.
_COMMANDS = {
    "demo": ("demo", "Find, save and score the groups of a built-in table."),
    "discover": ("fit", "Find every grouping in a table, with no parameters."),
    "fit": ("fit", "Fit one method to a table."),
    "score": ("score", "Add each row's clusters to a table of any size."),
    "show": ("models", "Print a model's views and clusters."),
    "report": ("models", "Write one HTML page that explains a model on a table."),
    "convert": ("models", "Write a model as subspace PMML, standard PMML or SQL."),
    "evaluate": ("models", "Measure a model against known clusters."),
    "methods": ("fit", "List the methods, and when to use each."),
}
_MISTAKE, _INTERRUPTED, _CLOSED_PIPE = 2, 130, 141
#: An argument of a Python call in a message, outside the quotes around the user's own text.
_KEYWORD = re.compile(r"(?<!\w)'[^']*'|\b(?!shape=|n_samples=|n_features=)([a-z][a-z_]+)=(?:\[([^\]]*)\])?")


class _WithoutPandas:
    """Hides pandas. Only Dask needs it, but pyarrow and scikit-learn load it if they can, which is slow."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not loaded by the command line", name=name)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"multiclust.cli.{_COMMANDS[cmd_name][0]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="multiclust")
def _multiclust() -> None:
    """Find the several clusterings in a table, save them as PMML, and score new rows."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, and exit with its status. Without arguments, this process is the command."""
    if arguments is None and not any(argument.startswith("--scheduler") for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
    try:
        with _messages_on_standard_error():
            with _multiclust.make_context(
                "multiclust", list(sys.argv[1:] if arguments is None else arguments)
            ) as context:
                _multiclust.invoke(context)
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message())
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        _drop_output()
        sys.exit(_CLOSED_PIPE)
    except OSError as error:
        _drop_output()
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        _fail("out of memory; use fewer rows or columns")
    except (ValueError, TypeError, NotImplementedError, ImportError) as error:
        if os.environ.get("MULTICLUST_TRACEBACK"):
            raise
        _fail(_as_options(str(error)))
    sys.exit(0)


def _as_options(message: str) -> str:
    """``skip_rows=2`` becomes ``--skip-rows 2``."""

    def option(match: re.Match[str]) -> str:
        return f"--{match[1].replace('_', '-')} {(match[2] or '').replace(' ', '')}" if match[1] else match[0]

    return _KEYWORD.sub(option, message)


def _fail(message: str) -> NoReturn:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(_MISTAKE)


def _drop_output() -> None:
    """Keeps the interpreter from failing again on what is left in a closed or full standard output."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _messages_on_standard_error() -> Iterator[None]:
    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        click.echo(f"warning: {message}", err=True)

    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115  (None if the command began with it closed)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    logger, handler = logging.getLogger("multiclust"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    told: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(told)
        told.add(record.getMessage())
        return len(told) > count

    handler.addFilter(is_new)  # a file that is read twice gives its notes twice
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # Being told to stop is handled like Ctrl-C, so that no half-written file is left.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            yield
    finally:
        signal.signal(signal.SIGTERM, on_termination)
        logger.removeHandler(handler)
        logger.setLevel(level)
