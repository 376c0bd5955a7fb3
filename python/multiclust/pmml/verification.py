"""ModelVerification: rows with their expected results, written on request and checked at every load."""

from collections.abc import Mapping, Sequence
from typing import Any

from multiclust._frame import Frame, as_frame
from multiclust._messages import counted, listing
from multiclust._types import Labels, TableLike
from multiclust.model import Input, Model, Output
from multiclust.model.inputs import to_number, to_text
from multiclust.model.outputs import Outputs
from multiclust.pmml import markup
from multiclust.pmml.markup import Element, Node

Cells = Mapping[str, Sequence[str | None]]


def _frame(model: Model, cells: Cells, n_rows: int) -> Frame:
    """The cells as a table of text, in which a column that is not given is all gaps."""
    import pyarrow as pa

    def column(index: int) -> Any:
        name = model.columns[index]
        return pa.chunked_array(
            [pa.array(cells[name], "string") if name in cells else pa.nulls(n_rows, "string")]
        )

    return Frame(n_rows, model.columns, True, column)


def _labels(model: Model, frame: Frame) -> tuple[Labels, dict[int, int]]:
    return model._scoring.scorer.labels(model._scoring.pipeline.table(frame))


def _cell(value: object, column: Input) -> str | None:
    if value is None or value == "" or value != value:
        return None
    if column.dtype in ("string", "integer") and not isinstance(value, bool):
        return to_text(value)
    if column.dtype == "string" or (column.dtype == "boolean" and value in (0, 1)):
        return to_text(bool(value))
    number = None if isinstance(value, str) else to_number(value)
    return str(value) if number is None else to_text(number) if column.dtype == "integer" else repr(number)


def write_verification(model: Model, rows: TableLike, names: Sequence[str] | None = None) -> Node | None:
    """The rows, if any, with their label in each view.

    ``names`` are the output fields that hold those labels; by default, the views' names.
    """
    if rows is None:
        return None
    frame, needed = as_frame(rows), set(model.required_columns)
    reads = [column for column in model.inputs if column.name in needed]
    positions = frame.locate([column.name for column in reads], model.columns)
    cells = {}
    for column, position in zip(reads, positions, strict=True):
        values = frame.column(position)
        values = values.to_pylist() if hasattr(values, "to_pylist") else values.tolist()
        cells[column.name] = [_cell(value, column) for value in values]
    labels, invalid = _labels(model, _frame(model, cells, frame.n_rows))
    if invalid:
        count = counted(sum(invalid.values()), "row")
        blamed = dict.fromkeys(model._scoring.pipeline.compiler.blamed[index] for index in invalid)
        raise ValueError(
            f"verify holds {count} with an invalid value in {listing(blamed)}; "
            "other engines would reject the file, so pass valid rows only"
        )
    marks: list[tuple[str, Node | None]] = [(name, None) for name in cells]
    for index, name in enumerate(names or [view.name for view in model.views]):
        marks.append((name, markup.extension("labelsOfView", value=index + 1)))
    columns = [f"c{index + 1}" for index in range(len(marks))]
    fields = (
        Node("VerificationField", m, field=f, column=c) for (f, m), c in zip(marks, columns, strict=True)
    )
    table = markup.inline_table(columns, zip(*cells.values(), *labels.T.tolist(), strict=True))
    counts: dict[str, Any] = {"recordCount": frame.n_rows, "fieldCount": len(columns)}
    return Node("ModelVerification", Node("VerificationFields", *fields), table, **counts)


def check_verification(model: Model, holder: Element, idle: Mapping[str, bool]) -> None:
    """Score the rows in a model element's ModelVerification, and refuse results that differ.

    ``idle`` has the fields that are not active, and tells for each whether it is a target.
    """
    if (element := markup.optional_child(holder, "ModelVerification")) is None:
        return
    element.expect("Extension", "VerificationFields", "InlineTable")
    rows = markup.table_rows(element)
    fields = markup.listed(element, "VerificationFields", "VerificationField")
    markup.check_count(element, "recordCount", len(rows))
    width = (
        len(fields)
        + len(model.required_columns)
        + len(model.output_fields)
        + len(model.views)
        + sum(idle.values())
    )
    if len(rows) * width > 1_000_000 + 10 * element.size:
        raise element.error("has far more rows and fields than cells")

    columns, cells, expected = set(model.columns), {}, []
    for field in fields:
        name, view = markup.required(field, "field"), markup.extensions(field).get("labelsOfView")
        key = markup.column_name(field.get("column") or name)
        # Without a column attribute, JPMML spells a name's blanks as in Office Open XML.
        values = [row.get(key, row.get(key.replace(" ", "_x0020_"))) or None for row in rows]
        if view is None and name in columns and name not in cells:
            cells[name] = values
        elif view is not None or idle.get(name, True):
            expected.append((field, name, view, values))

    frame = _frame(model, cells, len(rows))
    labels = _labels(model, frame)[0]
    known = {field.name for field in model.output_fields}
    targets = [Output(name) for name, is_target in idle.items() if is_target and name not in known]
    outputs = Outputs(model, [*model.output_fields, *targets]).evaluate(frame)[0]
    for field, name, view, values in expected:
        if view is not None and 1 <= (position := markup.integer(view, "value", 0)) <= len(model.views):
            found = labels[:, position - 1].tolist()
        elif view is None and name in outputs.column_names:
            found = outputs[name].to_pylist()
        else:
            raise field.error(f"names {name!r}, which is neither an input nor a result of the model")
        _compare(field, name, values, found)


def _compare(field: Element, name: str, expected: Sequence[str | None], found: Sequence[Any]) -> None:
    precision, zero = markup.number(field, "precision", 1e-6), markup.number(field, "zeroThreshold", 1e-16)

    def agrees(text: str, value: Any) -> bool:
        if not isinstance(value, float):
            return text == value if isinstance(value, str | None) else to_number(text, "boolean") == value
        if (number := to_number(text)) is None:
            return False
        close = abs(value - number) <= precision * abs(number) < float("inf")
        return value == number or close or max(abs(value), abs(number)) <= zero

    for row, (text, value) in enumerate(zip(expected, found, strict=True), 1):
        if text is not None and not agrees(text, value):
            raise field.error(
                f"fails the file's own check: row {row} expects {text[:60]!r} for {name!r}, "
                f"but the model gives {value!r}"
            )
