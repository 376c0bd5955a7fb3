"""Scores Parquet files on a Dask cluster that shares a file system with this process."""

import pickle
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from multiclust._frame import Frame
from multiclust.distributed._scoring import compiled
from multiclust.tables.matching import Matching
from multiclust.tables.scoring import Results, score_stream
from multiclust.tables.stream import Part, Stream


def score_files(
    results: Results,
    stream: Stream,
    files: Sequence[Path],
    folder: Path | None,
    output: Path,
    scheduler: str,
    report: Callable[[int, float | None], None],
) -> None:
    """Write a scored file for each file into a new folder, which appears only when it is complete.

    ``stream`` is the files as one table, and ``folder`` holds them if its subfolders stand for
    columns. ``report`` is told each file's number of rows, and the share of the files that is done.
    """
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'multiclust[dask]'") from None

    files, folder = [file.absolute() for file in files], folder and folder.absolute()
    Matching(results.model, stream)  # a missing column is refused before anything is sent
    options = {one.name: getattr(results, one.name) for one in fields(results) if one.name != "model"}
    staging = output.absolute().with_name(f".{output.name}.{uuid.uuid4().hex}")
    targets = [staging / f"part-{index:06}.parquet" for index in range(len(files))]
    invalid: Counter[int] = Counter()
    with Client(scheduler, set_as_default=False) as client:
        staging.mkdir()
        try:
            model = client.submit(bytes, pickle.dumps(results.model))
            task = partial(_score_file, options=options, folder=folder, schema=stream.schema)
            tasks = as_completed(client.map(task, files, targets, model=model), loop=client.loop)
            for done, future in enumerate(tasks, 1):
                n_rows, refused = future.result()
                invalid.update(refused)
                report(n_rows, done / len(files))
            for leftover in set(staging.iterdir()).difference(targets):  # of a worker that died
                leftover.unlink()
            staging.rename(output)
        except KilledWorker as error:
            raise OSError(str(error)) from None
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    if invalid:
        results.model._scoring.warn(invalid)


@dataclass(frozen=True)
class _Tallying(Results):
    """Keeps the count of invalid rows for the client, where the user sees the warning."""

    invalid: Counter[int] = field(default_factory=Counter)

    def of(self, frame: Frame) -> tuple[list[tuple[str, Any]], dict[int, int]]:
        columns, invalid = super().of(frame)
        self.invalid.update(invalid)
        return columns, {}


def _score_file(
    file: Path, target: Path, *, model: bytes, options: dict[str, Any], folder: Path | None, schema: Any
) -> tuple[int, Counter[int]]:
    """Safe to repeat, since the target is replaced whole."""
    from multiclust.tables.columnar import open_parquet  # kept out of the start of every command

    def conformed(part: Part) -> Any:
        return part.load().select(schema.names).cast(schema)

    stream, results = open_parquet([file], folder), _Tallying(compiled(model), **options)
    if stream.schema != schema:
        stream = replace(stream, schema=schema, parts=(Part(partial(conformed, p)) for p in stream.parts))
    sizes: list[int] = []
    score_stream(
        results,
        stream,
        target,
        types=None,
        escape_formulas=False,
        threads=1,
        report=lambda n_rows, _: sizes.append(n_rows),
    )
    return sum(sizes), results.invalid
