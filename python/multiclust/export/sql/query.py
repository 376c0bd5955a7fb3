"""Lays a graph of SQL expressions out in stages, so that a shared value is computed once."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from multiclust.export.sql.dialects import Dialect

#: The name of the user's table inside the query.
SOURCE = "t"
#: Parsers limit the nesting of an expression, the length of a chain, and a function's arguments.
MAX_NESTING = 8
MAX_TERMS = 100


class Sql:
    """An expression. With arguments, ``{0}``, ``{1}``, ... in the text stand for them.

    Users' text must only ever be in an expression that has no arguments.
    """

    def __init__(self, text: str, *args: "Sql", staged: bool = False, literal: bool = False) -> None:
        self.text, self.args = text, args
        #: Whether it must be a column of its own, and whether it never needs to be.
        self.staged, self.literal = staged, literal
        #: Its arguments, as often as the text names them.
        self.uses = [args[index] for index in _named_slots(text)] if args else []


@lru_cache(256)
def _named_slots(text: str) -> list[int]:
    return [int(index) for index in re.findall(r"\{(\d+)\}", text)]


def _slots(count: int) -> list[str]:
    return [f"{{{index}}}" for index in range(count)]


def fold(template: str, separator: str, terms: Sequence[Sql]) -> Sql:
    """The terms joined left to right and put in a template such as ``"LEAST(%s)"``."""
    result = terms[0]
    for start in range(1, len(terms), MAX_TERMS - 1):
        part = [result, *terms[start : start + MAX_TERMS - 1]]
        last = start + MAX_TERMS - 1 >= len(terms)
        result = Sql(template % separator.join(_slots(len(part))), *part, staged=not last)
    return result


def chain(operator: str, terms: Sequence[Sql]) -> Sql:
    """The terms under one operator, applied left to right."""
    return fold("(%s)", f" {operator} ", terms)


def case(branches: Iterable[tuple[Sql, Sql | str]], otherwise: str = "NULL") -> Sql:
    """The result of the first branch whose test holds."""
    args = [
        Sql(part, literal=True) if isinstance(part, str) else part for branch in branches for part in branch
    ]
    slots = _slots(len(args))
    whens = "".join(
        f" WHEN {test} THEN {result}" for test, result in zip(slots[::2], slots[1::2], strict=True)
    )
    return Sql(f"CASE{whens} ELSE {otherwise} END", *args) if args else Sql(otherwise, literal=True)


def _arguments_first(roots: Iterable[Sql]) -> Iterator[Sql]:
    seen, pending = set[Sql](), [(root, False) for root in roots]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((arg, False) for arg in reversed(node.uses))]


class _Stages:
    """The columns that the roots need, each in the first stage that can compute it."""

    def __init__(self, roots: Sequence[Sql]) -> None:
        nodes = list(_arguments_first(roots))
        counts = Counter([*roots, *(arg for node in nodes for arg in node.uses)])
        self.stages: list[dict[str, str]] = []
        #: For each column, the last stage that reads it; the final SELECT is past them all.
        self.last_read: dict[str, float] = {}
        self.text: dict[Sql, str] = {}
        stage, nesting, reads = dict[Sql, int](), dict[Sql, int](), dict[Sql, set[str]]()
        for node in nodes:
            args = node.uses
            text = (
                node.text.format(*(self.text.get(arg, "") for arg in node.args)) if node.args else node.text
            )
            stage[node] = max((stage[arg] for arg in args), default=0)
            nesting[node] = 1 + max((nesting[arg] for arg in args), default=0)
            reads[node] = set().union(*(reads[arg] for arg in args))
            if not node.literal and (node.staged or counts[node] > 1 or nesting[node] > MAX_NESTING):
                name = f"multiclust_{len(self.last_read)}"
                self.stages += [{} for _ in range(stage[node] + 1 - len(self.stages))]
                self.stages[stage[node]][name] = text
                self._read(reads[node] | {name}, stage[node])
                text, stage[node], nesting[node], reads[node] = name, stage[node] + 1, 0, {name}
            self.text[node] = text
        self._read(set().union(*(reads[root] for root in roots)), len(self.stages))

    def _read(self, names: set[str], stage: int) -> None:
        self.last_read.update((name, max(self.last_read.get(name, 0), stage)) for name in names)

    def definitions(self, index: int) -> list[str]:
        return [f"{text} AS {name}" for name, text in self.stages[index].items()]


def _with(stages: Sequence[str], last: str) -> str:
    named = [f"multiclust_stage_{index} AS (\n  SELECT {stage})" for index, stage in enumerate(stages)]
    return "WITH " + ",\n".join(named) + f"\nSELECT {last} FROM multiclust_stage_{len(stages) - 1}"


def _subquery(label: Sql, dialect: Dialect) -> str:
    """One label, computed from the outer query's row."""
    plan = _Stages([label])
    stages, carried = [], list[str]()
    for index, stage in enumerate(plan.stages):
        carried = [name for name in carried if plan.last_read[name] > index]
        if (width := len(carried) + len(stage)) > dialect.max_columns:
            raise ValueError(
                f"the model is too large for this database: a view needs {width:,} values at once, "
                f"and the limit is {dialect.max_columns:,}; score with labels() or use DuckDB"
            )
        source = f" FROM multiclust_stage_{index - 1}" if index else ""
        stages.append(",\n    ".join(carried + plan.definitions(index)) + source + dialect.fence)
        carried += stage
    return f"({_with(stages, plan.text[label])})" if stages else plan.text[label]


def select(labels: Mapping[str, Sql], table: str, dialect: Dialect) -> str:
    """Every column of the table, and then the labels. Only staged expressions may read the table."""
    source = f"{table} AS {SOURCE}"
    if not dialect.exclude:
        columns, texts = f"{SOURCE}.*", [_subquery(label, dialect) for label in labels.values()]
    else:
        plan = _Stages(list(labels.values()))
        columns, texts = "*", [plan.text[label] for label in labels.values()]
        sources = [source, *(f"multiclust_stage_{index}" for index in range(len(plan.stages) - 1))]
        if stages := [
            ",\n    ".join(["*", *plan.definitions(i)]) + f" FROM {sources[i]}"
            for i in range(len(plan.stages))
        ]:
            columns, source = (
                f"* {dialect.exclude} ({', '.join(plan.last_read)})",
                f"({_with(stages, '*')}) AS {SOURCE}",
            )
    named = [f"{text} AS {dialect.name(name)}" for name, text in zip(labels, texts, strict=True)]
    return "SELECT " + ",\n  ".join([columns, *named]) + f"\nFROM {source}"
