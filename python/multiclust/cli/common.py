"""Options and checks that several commands share."""

import logging
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from multiclust.model import Model
from multiclust.model.frozen import as_info
from multiclust.pmml import read_pmml

if TYPE_CHECKING:
    from multiclust.tables.stream import Options

logger = logging.getLogger("multiclust")


def _set_quiet(context: click.Context, option: click.Parameter, quiet: bool) -> None:
    if quiet:
        logger.setLevel(logging.WARNING)


def shows_progress() -> bool:
    """Whether someone is watching."""
    return sys.stderr.isatty() and logger.isEnabledFor(logging.INFO)


def table_options() -> list[click.Parameter]:
    """The options of a command that reads a table. `reading_options` takes their values."""
    return [
        click.Option(
            ["--separator"], metavar="CHAR", help="Between columns; 'tab' for a tab. Default: found out."
        ),
        click.Option(
            ["--decimal"], type=click.Choice([".", ","]), help="The decimal mark. Default: found out."
        ),
        click.Option(
            ["--encoding"], metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."
        ),
        click.Option(
            ["--header/--no-header"], default=None, help="Whether a row holds names. Default: found out."
        ),
        click.Option(["--skip-rows"], type=click.IntRange(0), default=0, help="Lines to pass over first."),
        click.Option(["--sheet"], metavar="NAME", help="The spreadsheet's sheet. Default: the largest."),
        click.Option(
            ["-q", "--quiet"],
            is_flag=True,
            expose_value=False,
            callback=_set_quiet,
            help="No notes or progress.",
        ),
    ]


def reading_options(values: dict[str, Any]) -> "Options":
    """Takes the values of `table_options` out of a command's arguments."""
    from multiclust.tables.stream import Options

    separator = values.pop("separator")
    others = {name: values.pop(name) for name in ("decimal", "encoding", "header", "skip_rows", "sheet")}
    return Options({"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator), **others)


def load_model(path: str) -> Model:
    """The model in a PMML file, or on standard input."""
    return read_pmml(sys.stdin.buffer if path == "-" else Path(path))


def check_output(output: str | None, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is an input."""
    if output is None or output == "-":
        return
    if os.path.isdir(output):
        raise ValueError(f"the output {output!r} is a folder; name a file")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise ValueError(f"the output's folder {folder!r} does not exist")
    if not os.path.exists(output) or not stat.S_ISREG((target := os.stat(output)).st_mode):
        return
    for source in inputs:
        if os.path.samestat(target, os.fstat(0) if source == "-" else os.stat(source)):
            raise ValueError(f"the output {output!r} is also an input; choose another name")


def split_list(values: Iterable[str], whole: Iterable[str] = ()) -> list[str]:
    """The items of an option that is repeated or holds commas. Those in ``whole`` are not split."""
    known = set(whole)
    return [
        item
        for value in values
        for item in ([value] if value in known else map(str.strip, value.split(",")))
        if item
    ]


def print_fitted(model: Model) -> None:
    """Print a model without its notes, which the fit has already given on standard error."""
    click.echo(str(model._with(info=as_info({**model.info, "notes": []}))))
