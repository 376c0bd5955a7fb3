"""The commands that start from a saved model: show, convert, report and evaluate."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import click

from multiclust._files import atomic_output
from multiclust._frame import Frame, as_frame
from multiclust._messages import listing
from multiclust.assignment import Assignment
from multiclust.cli.common import check_output, load_model, logger, reading_options, split_list, table_options
from multiclust.model import Model

_SQL_DIALECTS = ("duckdb", "postgresql", "sqlite", "spark")
_ERRORS = ("ce", "rnia", "entropy")


@click.command()
@click.argument("model")
def show(model: str) -> None:
    """Print the views and clusters of a PMML file."""
    click.echo(str(load_model(model)))


@click.command()
@click.argument("model")
@click.option(
    "--to",
    "form",
    type=click.Choice(["subspace", "standard", "sql"]),
    help="Default: sql for a .sql output, else standard.",
)
@click.option("-o", "--output", metavar="FILE", help="Default: standard output.")
@click.option("--dialect", type=click.Choice(_SQL_DIALECTS), help="The SQL engine. Default: duckdb.")
@click.option(
    "--table", metavar="NAME", help="The table that the SQL reads, as name or schema.name. Default: data."
)
def convert(model: str, form: str | None, output: str | None, dialect: str | None, table: str | None) -> None:
    """Write a model as subspace PMML, as standard PMML 4.4 for other engines, or as one SELECT."""
    check_output(output, [model])
    if form not in (None, "sql") and (dialect or table):
        raise ValueError("--dialect and --table apply only with --to sql")
    loaded = load_model(model)
    if form == "sql" or (form is None and (dialect or table or (output or "").lower().endswith(".sql"))):
        text = loaded.to_sql((table or "data").split("."), dialect or "duckdb") + "\n"
    else:
        text = loaded.to_pmml(dialect="subspace" if form == "subspace" else "standard")
    if output in (None, "-"):
        sys.stdout.buffer.write(text.encode())
        return
    with atomic_output(output) as file:
        file.write(text.encode())
    logger.info(f"Wrote {output}.")


def _read_for(model: Model, paths: Sequence[str], values: dict[str, Any]) -> tuple[Any, Frame]:
    """The table, and its columns under the model's names."""
    from multiclust.tables.joining import open_tables
    from multiclust.tables.matching import Matching
    from multiclust.tables.reading import read_all

    with open_tables(paths, reading_options(values), model.columns) as stream:
        matching = Matching(model, stream)
        table = read_all(stream)
        return table, matching.frame(table)


@click.command(params=table_options())
@click.argument("model")
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", default="report.html", show_default=True)
def report(model: str, tables: tuple[str, ...], output: str, **values: Any) -> None:
    """Write one HTML page that shows each view and cluster of a model against a table."""
    if output == "-":
        raise ValueError("a report is written to a file; name one with -o")
    from multiclust.tables.sources import files_of

    check_output(output, [model, *(tables if tables == ("-",) else files_of(tables))])
    loaded = load_model(model)
    loaded.report(_read_for(loaded, tables, values)[1], output)
    logger.info(f"Wrote {output}.")


@click.command(params=table_options())
@click.argument("model")
@click.argument("table")
@click.argument("truth", required=False)
@click.option("--truth", "truth_option", metavar="FILE", help="The same as TRUTH.")
@click.option(
    "--labels",
    metavar="COLUMNS",
    multiple=True,
    help="The columns of TRUTH, or else of TABLE, that hold the labels.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(
    model: str,
    table: str,
    truth: str | None,
    truth_option: str | None,
    labels: tuple[str, ...],
    as_json: bool,
    **values: Any,
) -> None:
    """Measure a model's clusters in a table against known ones.

    TRUTH is an OpenSubspace .true file, or a table of labels with a row for each of TABLE's. Without
    it, the labels are the columns named by --labels, or an ARFF file's class.
    """
    from multiclust import metrics, read_table

    loaded, truth = load_model(model), truth or truth_option
    rows, frame = _read_for(loaded, [table], values)
    if truth and truth.lower().endswith(".true"):
        true = metrics.read_truth(truth, frame.n_rows)
    else:
        known = read_table(truth) if truth else rows
        names = split_list(labels, known.column_names) or sorted(as_frame(known).classes)
        if not (names or truth):
            raise ValueError("name a file of true clusters, or the columns of labels with --labels")
        if absent := [name for name in names if name not in known.column_names]:
            raise ValueError(
                f"--labels names {listing(absent)}, but the table has {listing(known.column_names, 30)}"
            )
        true = Assignment.from_labels(known.select(names or known.column_names))
    measures = metrics.evaluate(true, loaded.assign(frame))
    lines = (
        f"{name:<13}{value:.4f}{'  (0 is best)' * (name in _ERRORS)}" for name, value in measures.items()
    )
    click.echo(json.dumps(measures) if as_json else "\n".join(lines))
