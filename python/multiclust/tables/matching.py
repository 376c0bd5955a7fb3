"""Finds a model's columns in a file, and reads their cells as the model's types."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from multiclust._frame import Frame
from multiclust.model import Input, Model
from multiclust.model.inputs import to_text
from multiclust.tables import cells
from multiclust.tables.stream import Stream


def _key(name: str) -> str:
    return "".join(character for character in name.casefold() if character not in " _-")


class Matching:
    """The columns of an open table under the names of a model.

    A name that the table lacks may differ in case and spacing. A table without a header must have
    all of the model's columns, in order.
    """

    def __init__(self, model: Model, stream: Stream) -> None:
        self._stream = stream
        self._inputs = {column.name: column for column in model.inputs}
        names = stream.schema.names
        spare: dict[str, list[str]] = {}
        for name in names:
            if name not in self._inputs:
                spare.setdefault(_key(name), []).append(name)
        absent = set(model.columns).difference(names)
        renamed = {found[0]: name for name in sorted(absent) if len(found := spare.get(_key(name), [])) == 1}
        self._names = tuple(renamed.get(name, name) for name in names)
        #: The positions of the columns that the model reads.
        self.read = Frame(0, self._names, stream.named, int).locate(model.required_columns, model.columns)
        if not stream.named:
            self._names = model.columns

    def frame(self, table: Any, typed: Sequence[cells.Column] = ()) -> Frame:
        """A part of the table. Each column is converted when it is first asked for.

        ``typed`` is the same columns in their own types, whose numbers then need no second reading.
        """
        converted: dict[int, Any] = {}

        def column(j: int) -> Any:
            if j not in converted:
                rules = self._inputs.get(self._names[j])
                is_read = (
                    typed
                    and rules
                    and rules.dtype != "string"
                    and typed[j].type in (pa.int64(), pa.float64())
                )
                converted[j] = typed[j] if is_read else self._convert(table.column(j), rules)
            return converted[j]

        return Frame(len(table), self._names, True, column)

    def _convert(self, column: Any, rules: Input | None) -> Any:
        if rules is None or not (self._stream.raw and cells.is_text(column)):
            return column
        if rules.dtype != "string":
            return cells.as_numbers(column, rules.name, self._stream.decimal)
        # A cell that the model lists stays as it is, even "NA". Any other is read as in a fit.
        listed = {*rules.values, *rules.missing, *rules.invalid}
        coded = column.combine_chunks().dictionary_encode()
        words = coded.dictionary.to_pylist()
        if listed.issuperset(words):
            return pa.chunked_array([coded])
        read = (
            cells.typed(coded.dictionary, rules.name, self._stream.decimal or ".")
            if listed
            else cells.tidy(coded.dictionary)
        )
        pairs = zip(words, read.to_pylist(), strict=True)
        words = [word if word in listed else "" if value is None else to_text(value) for word, value in pairs]
        return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, pa.array(words, pa.string()))])
