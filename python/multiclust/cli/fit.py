"""``multiclust fit``, ``discover`` and ``methods``."""

import inspect
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

from multiclust import multisource
from multiclust._buffers import is_numeric
from multiclust._messages import listing
from multiclust._sampling import spread_rows
from multiclust.cli.common import (
    check_output,
    load_model,
    logger,
    print_fitted,
    reading_options,
    shows_progress,
    split_list,
    table_options,
)
from multiclust.cli.signature import LISTS, description, find_method, options_of, parameters
from multiclust.estimator import Estimator
from multiclust.estimator.counts import PROBE, like_counts
from multiclust.methods import all_methods
from multiclust.tables.joining import read_sources
from multiclust.tables.reading import read_all
from multiclust.tables.sources import files_of, open_table

#: Parameters that are lengths in the table's own units, and would change their meaning under a scale.
_LENGTHS = ("eps", "width", "bandwidth")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")


def _command(method: type[Estimator]) -> click.Command:
    options: list[click.Parameter] = [
        click.Argument(["paths"], metavar="TABLE...", nargs=-1, required=True),
        click.Option(
            ["-o", "--output"], metavar="FILE", help="Save the model as PMML; - is standard output."
        ),
    ]
    if method._takes_given:
        text = "What is known already: columns of labels, or a PMML file. The result differs from it."
        options.append(click.Option(["--given"], metavar="COLUMNS|FILE", multiple=True, help=text))
    options += [*options_of(method), *table_options()]
    return click.Command(
        method.__name__.lower(), params=options, callback=partial(_fit, method), help=description(method)
    )


def _fit(
    method: type[Estimator],
    /,
    paths: tuple[str, ...],
    output: str | None,
    given: tuple[str, ...] = (),
    **values: Any,
) -> None:
    options = reading_options(values)
    saved = [path for path in given if Path(path).is_file()]
    check_output(output, [*saved, *(["-"] if paths == ("-",) else files_of(paths))])
    if output and output.lower().endswith(_TABLE_SUFFIXES):
        raise ValueError(
            f"-o saves the model as PMML, not as {output!r}; `multiclust score` then labels a table"
        )
    if len(paths) > 1 and "sources" in parameters(method):
        table, sources = read_sources(paths, options)
    else:
        with open_table(paths[0] if len(paths) == 1 else paths, options) as stream:
            table, sources = read_all(stream), []
    names = table.column_names
    settings = {name: value for name, value in values.items() if value is not None and name not in LISTS}
    for name in ("columns", "ignore", "categorical", "missing"):
        if values[name]:
            settings[name] = split_list(values[name], names)
    if groups := [split_list([group], names) for group in values.get("sources", ())] or sources:
        settings["sources"] = groups

    labels, known = split_list(given, names), None
    if labels and set(labels) <= set(names):
        known, settings["ignore"] = table.select(labels), [*settings.get("ignore", ()), *labels]
    elif len(given) == len(saved) == 1:
        known = load_model(saved[0])
    elif given:
        raise ValueError(
            f"--given must name a PMML file or columns among {listing(names, 30)}, not {listing(labels)}"
        )

    if "scale" not in settings and _needs_scale(method, settings, table):
        settings["scale"] = "standard"
        logger.info(
            "Columns are standardised, since the method compares distances; --scale none keeps their units."
        )
    model = method(**settings, progress=shows_progress()).fit(table, known).model_
    if output == "-":
        sys.stdout.buffer.write(model.to_pmml().encode())
        return
    if output:
        model.to_pmml(output)
    print_fitted(model)
    logger.info(
        f"Wrote the model to {output}." if output else "The model was not saved; -o model.pmml does that."
    )


def _needs_scale(method: type[Estimator], settings: dict[str, Any], table: Any) -> bool:
    """Whether the method compares distances in raw units. Those of `multisource` choose their own."""
    if method.scale or method.__name__ in multisource.__all__ or any(name in settings for name in _LENGTHS):
        return False
    if "counts" in parameters(method) and (settings.get("counts") or _has_counts(table)):
        return False
    return method._gaps == "fill" or "eps" in parameters(method)


def _has_counts(table: Any) -> bool:
    """Whether the table is like word counts, which a scale would make negative and dense."""
    sample = table.take(spread_rows(len(table), PROBE))
    cells = [column.cast(pa.float64(), safe=False) for column in sample.columns if is_numeric(column)]
    return like_counts(np.array(cells).T)


class _Methods(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return _command(find_method(cmd_name))


fit = _Methods(
    "fit",
    options_metavar="",
    subcommand_metavar="METHOD TABLE... [OPTIONS]",
    help="Fit one method to a table, print its clusters and save them with -o.\n\n"
    "`multiclust methods` lists the methods, and `multiclust fit METHOD --help` a method's options.",
)


@click.command()
def methods() -> None:
    """List the methods, and when to use each."""
    families: dict[str, list[tuple[str, str]]] = {}
    for name, method in all_methods().items():
        use = " ".join(inspect.cleandoc(description(method)).split("\n\n")[0].split())
        families.setdefault(method.__module__.split(".")[1], []).append((name.lower(), use))
    width = max(len(name) for rows in families.values() for name, _ in rows)
    for family, rows in families.items():
        click.echo(f"{family}:")
        for name, use in rows:
            click.echo(f"  {name:<{width}}  {use}")


def __getattr__(name: str) -> click.Command:
    """``discover`` is ``fit discover``, built only when it is asked for."""
    if name == "discover":
        return _command(find_method(name))
    raise AttributeError(name)
