"""``multiclust demo``."""

import time
from pathlib import Path

import click
import numpy as np

import multiclust as mc
from multiclust._messages import counted
from multiclust.cli.common import check_output, print_fitted
from multiclust.datasets import demo_table

_TRAINING_ROWS = 5000


@click.command()
@click.option(
    "-o", "--output", metavar="FILE", default="multiclust-demo.pmml", show_default=True, help="The model."
)
@click.option(
    "--rows", type=click.IntRange(1), default=1_000_000, show_default=True, help="New rows to score."
)
def demo(output: str, rows: int) -> None:
    """Find the groups in a built-in table of customers, save them, and score new rows from the file."""
    if output == "-":
        raise ValueError("the demo reads its model back from a file; name one with -o")
    check_output(output, [])
    table = demo_table(_TRAINING_ROWS, 0)
    click.echo(f"A table of {counted(len(table), 'customer')}: {', '.join(table.column_names)}.\n")
    model = mc.discover(table)
    print_fitted(model)
    model.to_pmml(output)

    saved, new_rows = mc.read_pmml(Path(output)), demo_table(rows, 1)
    start = time.perf_counter()
    labels = saved.labels(new_rows)
    milliseconds = 1000 * (time.perf_counter() - start)
    click.echo(
        f"\nWrote {output}, read it back, and scored {counted(rows, 'new row')} in {milliseconds:,.0f} ms:"
    )
    for view, column in zip(saved.views, labels.T, strict=True):
        none, *sizes = np.bincount(column + 1, minlength=len(view.clusters) + 1)
        click.echo(
            f"  {view.name}: {' + '.join(f'{size:,}' for size in sizes)} in its clusters, {none:,} in none"
        )
    click.echo("\nNow with a table of your own:\n  multiclust discover table.csv -o model.pmml")
    click.echo("  multiclust score model.pmml table.csv -o scored.csv")
