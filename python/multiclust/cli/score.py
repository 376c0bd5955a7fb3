"""``multiclust score``."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from multiclust import _core
from multiclust._messages import counted
from multiclust.cli.common import (
    check_output,
    load_model,
    logger,
    reading_options,
    shows_progress,
    table_options,
)
from multiclust.tables.joining import open_tables
from multiclust.tables.scoring import Results, TypeChanged, column_types, score_stream
from multiclust.tables.sources import check_parquet, files_of
from multiclust.tables.writing import format_of


@click.command(params=table_options())
@click.argument("model")
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help=".csv, .tsv, .csv.gz, .parquet or .arrow. Default: CSV on standard output.",
)
@click.option("--names", is_flag=True, help="Give each cluster's name instead of its number.")
@click.option("--distances", is_flag=True, help="Add the distance, or similarity, to each cluster.")
@click.option("--memberships", is_flag=True, help="Add a 0/1 column for each cluster; clusters may overlap.")
@click.option("--outputs", is_flag=True, help="Add the Output fields that the PMML file defines.")
@click.option(
    "--escape-formulas/--no-escape-formulas",
    default=True,
    help="In CSV, put an apostrophe before text that a spreadsheet would run. On by default.",
)
@click.option("--n-jobs", type=click.IntRange(1, 256), help="Threads. Default: all allowed cores.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score Parquet files on this Dask cluster. -o then names a new folder, which gets a file for each.",
)
def score(
    model: str,
    tables: tuple[str, ...],
    output: str | None,
    escape_formulas: bool,
    n_jobs: int | None,
    scheduler: str | None,
    **values: Any,
) -> None:
    """Add each row's clusters to a table of any size.

    The output has the table's columns, and then a label for each view: the cluster's number from
    0, or -1 for none. TABLE is a file, - for standard input, or a folder or pattern of Parquet files.
    A model that was fitted on a file for each source takes the files in the same order.
    """
    options, output = reading_options(values), None if output == "-" else output
    files: list[Path] = [] if tables == ("-",) else files_of(tables)
    if scheduler:
        _check_for_cluster(files, output)
    else:
        check_output(output, [model, *(files or tables)])
    results = Results(load_model(model), **values)
    if results.outputs and not results.model.output_fields:
        raise ValueError(f"{model} defines no Output fields; leave out --outputs")
    threads = n_jobs or _core.allowed_threads()
    opened = partial(open_tables, tables, options, results.model.columns)

    def write(check_all_types: bool) -> int:
        with opened() as stream, closing(_RowCounter()) as counter:
            if scheduler and output:
                from multiclust.distributed._files import score_files

                folder = Path(tables[0]).expanduser()
                folder_of_files = folder if len(tables) == 1 and folder.is_dir() else None
                score_files(results, stream, files, folder_of_files, Path(output), scheduler, counter.add)
                return counter.n_rows
            types = None
            if stream.raw and files and files[0].is_file() and format_of(output) in ("parquet", "arrow"):
                with opened() as again:
                    types = column_types(again, threads, check_all_types)
            score_stream(
                results,
                stream,
                output,
                types=types,
                escape_formulas=escape_formulas,
                threads=threads,
                report=counter.add,
            )
            return counter.n_rows

    try:
        # What has gone into a pipe cannot be taken back.
        n_rows = write(check_all_types=bool(output and os.path.exists(output) and not os.path.isfile(output)))
    except TypeChanged:
        n_rows = write(check_all_types=True)
    if output:
        logger.info(f"Wrote {counted(n_rows, 'row')} to {output}.")


class _RowCounter:
    """Counts the rows that are written, on a progress bar if someone is watching."""

    def __init__(self) -> None:
        self.n_rows = 0
        self._bar = None
        if shows_progress():
            from tqdm import tqdm

            self._bar = tqdm(unit=" rows", unit_scale=True, leave=False, delay=0.5)

    def add(self, rows: int, done: float | None) -> None:
        self.n_rows += rows
        if self._bar is not None:
            self._bar.total = round(self.n_rows / done) if done else None
            self._bar.update(rows)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _check_for_cluster(files: list[Path], output: str | None) -> None:
    if output is None or os.path.lexists(output):
        raise ValueError("with --scheduler, -o must name a folder that does not exist yet")
    check_output(os.path.normpath(output), [])
    if not files:
        raise ValueError("--scheduler scores Parquet files, not standard input")
    check_parquet(files, "--scheduler scores Parquet files")
