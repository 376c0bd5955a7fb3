"""Compiles inputs and expressions to the core's program, where every value is a number."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from multiclust._core import INVALID
from multiclust.model import expressions as ex
from multiclust.model.inputs import DataType, Input, Interval, Value, to_number, to_text
from multiclust.model.steps import Span, Steps, point

_ARITHMETIC = ("+", "-", "*", "/", "pow")
_REAL = ("sqrt", "exp", "ln", "ln1p", "log10")
_ROUNDING = ("floor", "ceil", "round")
_ORDERING = ("lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual")
_COMPARISONS = (*_ORDERING, "equal", "notEqual", "isIn", "isNotIn")
_AGGREGATES = ("min", "max", "sum", "avg", "product")
#: For the functions that take text: the first of the arguments that must be of one type.
_FIRST_PAIRED = {"equal": 0, "notEqual": 0, "isIn": 0, "isNotIn": 0, "if": 1}

#: The built-in functions, with their least and greatest number of arguments.
FUNCTIONS: dict[str, tuple[int, float]] = {
    **dict.fromkeys((*_ARITHMETIC, *_ORDERING, "equal", "notEqual"), (2, 2)),
    **dict.fromkeys((*_REAL, *_ROUNDING, "abs", "not", "isMissing", "isNotMissing"), (1, 1)),
    **dict.fromkeys(_AGGREGATES, (1, math.inf)),
    **dict.fromkeys(("and", "or", "isIn", "isNotIn"), (2, math.inf)),
    "if": (2, 3),
}


class Term(NamedTuple):
    """A compiled value."""

    step: int
    dtype: DataType


def widest(dtypes: Iterable[DataType]) -> DataType:
    """The type of arithmetic on these types."""
    order: tuple[DataType, ...] = ("boolean", "integer", "float", "double", "string")
    return max(dtypes, key=order.index)


@lru_cache(maxsize=256)
def result_type(function: str, *dtypes: DataType) -> DataType:
    """The type of a built-in function's result, given those of its arguments."""
    if function == "if":
        return widest(dtypes[1:])
    if function in _ROUNDING:
        return "integer"
    if function not in (*_ARITHMETIC, *_AGGREGATES, *_REAL, "abs"):
        return "boolean"
    dtype = widest(["integer", *dtypes])
    return "double" if function in _REAL or (function, dtype) == ("avg", "integer") else dtype


class Compiler:
    """Turns named inputs and derived fields into steps. Text becomes a code in ``words``."""

    def __init__(self) -> None:
        self.steps = Steps()
        self.terms: dict[str, Term] = {}
        self.words: dict[str, float] = {}
        #: The inputs in the order of the program's columns.
        self.reads: list[Input] = []
        #: The fields that can leave a row with no result.
        self.blamed: list[str] = []
        self._required: set[int] = set()

    def literal(self, value: Value | None, dtype: DataType, otherwise: float | None = None) -> float:
        """The number that stands for a value of this type."""
        if value is None:
            return math.nan
        if dtype == "string":
            return self.words.setdefault(to_text(value), float(len(self.words)))
        number = to_number(value, dtype)
        if number is not None:
            return number
        if otherwise is None:
            raise ValueError(f"{value!r} is not a value of type {dtype}")
        return otherwise

    def spans(self, values: Iterable[Value | None], dtype: DataType) -> list[Span]:
        """Ranges that match the values. One of another type matches nothing."""
        return [point(self.literal(value, dtype, math.nan)) for value in values]

    def require(self, name: str, step: int) -> None:
        """A row has no result if this step's value is invalid."""
        if step not in self._required:
            self._required.add(step)
            self.steps.append("require", (step,), (len(self.blamed),))
            self.blamed.append(name)

    def read(self, column: Input) -> None:
        """Add a column, with its rules for missing, invalid and outlying values."""
        steps, dtype = self.steps, column.dtype
        step = steps.append("load", (), (len(self.reads),))
        self.reads.append(column)
        if dtype == "float":
            step = steps.strict("float", step)
        if column.missing:
            step = steps.replace(step, steps.within(step, self.spans(column.missing, dtype)), math.nan)
        if column.required:
            given = steps.add("onInvalid", step, steps.constant(0))
            self.require(column.name, steps.add("onMissing", given, steps.constant(INVALID)))
        if dtype == "integer":
            step = steps.strict("integer", step)
        raw = step
        if column.invalid:
            step = steps.replace(step, steps.within(step, self.spans(column.invalid, dtype)), INVALID)
        if column.values or column.intervals or dtype == "boolean":
            ranges = [] if column.values else list(map(Interval.span, column.intervals))
            valid = ranges or self.spans(column.values or (0, 1), dtype)
            step = steps.add("if", steps.within(step, valid), step, steps.constant(INVALID))
        if column.outliers != "asIs" and dtype != "string":
            limits = (self.literal(column.low, dtype), self.literal(column.high, dtype))
            step = steps.clamp(
                step, step, limits, limits if column.outliers == "asExtremeValues" else (math.nan, math.nan)
            )
        if column.on_invalid == "asIs":
            step = raw if column.outliers == "asIs" else steps.add("onInvalid", step, raw)
        elif column.on_invalid != "returnInvalid":
            replacement = column.if_invalid if column.on_invalid == "asValue" else None
            step = steps.add("onInvalid", step, steps.constant(self.literal(replacement, dtype)))
        if column.on_invalid in ("returnInvalid", "asIs"):
            self.require(column.name, step)
        self.terms[column.name] = self._fill(Term(step, dtype), column.if_missing)

    def derive(self, field: ex.Derived) -> None:
        """Add a derived field whose references are already there."""
        try:
            self.terms[field.name] = self.cast(self.expression(field.expression), field.dtype)
        except ValueError as error:
            raise ValueError(f"in the derived field {field.name!r}: {error}") from None

    def cast(self, term: Term, dtype: DataType) -> Term:
        """Convert a value. A number asked for as text stays a number, and compares as one."""
        if dtype in (term.dtype, "string"):
            return term
        step = term.step
        if term.dtype == "string":
            step = self._parse(step, dtype)
        return Term(self.steps.strict(dtype, step) if dtype in ("float", "integer") else step, dtype)

    def _parse(self, text: int, dtype: DataType) -> int:
        """The number that text reads as. For words that the model lacks, their column is read again."""
        cases = [(point(code), self.literal(word, dtype, INVALID)) for word, code in self.words.items()]
        step = self.steps.lookup(text, cases, INVALID)
        if len(columns := self.steps.origins(text)) > 1:
            raise ValueError("text that may come from either of two columns cannot be cast to a number")
        for column in columns:
            step = self.steps.add("onInvalid", step, self.steps.append("load", (), (len(self.reads),)))
            self.reads.append(Input(self.reads[column].name, dtype))
        return step

    def _fill(self, term: Term, value: Value | None) -> Term:
        if value is None:
            return term
        return Term(
            self.steps.add("onMissing", term.step, self.steps.constant(self.literal(value, term.dtype))),
            term.dtype,
        )

    def _unless_missing(self, result: Term, inputs: Sequence[Term], value: Value | None) -> Term:
        """The result, or the value where an input is missing."""
        if value is None:
            return result
        gaps = reduce(
            lambda a, b: self.steps.add("max", a, b), (self.steps.add("isMissing", t.step) for t in inputs)
        )
        return Term(self.steps.replace(result.step, gaps, self.literal(value, result.dtype)), result.dtype)

    def _number(self, name: str) -> Term:
        if self.terms[name].dtype == "string":
            raise ValueError(f"{name!r} is text, where a number is needed")
        return self.terms[name]

    def expression(self, node: ex.Expression) -> Term:
        """Compile an expression."""
        steps = self.steps
        match node:
            case ex.Ref():
                return self._fill(self.terms[node.field], node.if_missing)
            case ex.Constant():
                return Term(steps.constant(self.literal(node.value, node.dtype)), node.dtype)
            case ex.Linear():
                args = [self._number(name).step for name in node.fields]
                return Term(steps.add("linear", *args, numbers=[*node.weights, node.intercept]), "double")
            case ex.NormContinuous():
                inputs = [self._number(node.field)]
                step = steps.add("interpolate", inputs[0].step, numbers=[*node.origins, *node.norms])
                if node.outliers != "asIs":
                    ends = (
                        (node.norms[0], node.norms[-1])
                        if node.outliers == "asExtremeValues"
                        else (math.nan, math.nan)
                    )
                    step = steps.clamp(step, inputs[0].step, (node.origins[0], node.origins[-1]), ends)
                result = Term(step, "double")
            case ex.NormDiscrete():
                x = self.terms[node.field]
                value = self.literal(node.value, x.dtype, math.nan)
                step = (
                    steps.within(x.step, [])
                    if math.isnan(value)
                    else steps.strict("equal", x.step, steps.constant(value))
                )
                return self._fill(Term(step, "double"), node.if_missing)
            case ex.Discretize():
                inputs = [self._number(node.field)]
                cases = [(interval.span(), self.literal(value, node.dtype)) for interval, value in node.bins]
                result = Term(
                    steps.lookup(inputs[0].step, cases, self.literal(node.default, node.dtype)), node.dtype
                )
            case ex.MapValues():
                inputs = [self.terms[name] for name in node.fields]
                result = self._map_values(node, inputs)
            case ex.Apply():
                inputs = self._arguments(node)
                result = self._fill(self._apply(node, inputs), node.default)
                inputs = inputs[:1] if node.function == "if" else inputs
        return self._unless_missing(result, inputs, node.if_missing)

    def _map_values(self, node: ex.MapValues, inputs: list[Term]) -> Term:
        # Each key column refines a number that tells apart the rows' keys so far; 0 is no row.
        step = inputs[0].step
        spans = self.spans((keys[0] for keys, _ in node.rows), inputs[0].dtype)
        for position, term in enumerate(inputs[1:], 1):
            sides = [
                (step, spans),
                (term.step, self.spans((keys[position] for keys, _ in node.rows), term.dtype)),
            ]
            codes = [{span: code for code, span in enumerate(keys, 1)} for _, keys in sides]
            parts = [
                self.steps.lookup(side[0], code.items(), 0.0) for side, code in zip(sides, codes, strict=True)
            ]
            radix = len(node.rows) + 1.0
            step = self.steps.add("linear", *parts, numbers=[radix, 1.0, 0.0])
            spans = [
                point(codes[0][a] * radix + codes[1][b]) for a, b in zip(spans, sides[1][1], strict=True)
            ]
        cases = zip(spans, (self.literal(value, node.dtype) for _, value in node.rows), strict=True)
        return Term(self.steps.lookup(step, cases, self.literal(node.default, node.dtype)), node.dtype)

    def _arguments(self, node: ex.Apply) -> list[Term]:
        if node.function not in FUNCTIONS:
            raise ValueError(f"the function {node.function!r} is not supported")
        least, most = FUNCTIONS[node.function]
        if not least <= len(node.args) <= most:
            raise ValueError(f"the function {node.function!r} cannot take {len(node.args)} arguments")
        terms = [self.expression(argument) for argument in node.args]
        # Where text meets a number, a constant takes the type of what it is compared or paired with.
        first = _FIRST_PAIRED.get(node.function)
        if first is not None and len({term.dtype == "string" for term in terms[first:]}) > 1:
            pairs = list(enumerate(node.args))[first:]
            fixed = (terms[i].dtype for i, arg in pairs if not isinstance(arg, ex.Constant))
            dtype: DataType = next(fixed, "string")
            for index, argument in pairs:
                if isinstance(argument, ex.Constant):
                    terms[index] = self.expression(ex.Constant(argument.value, dtype))
                elif (terms[index].dtype == "string") != (dtype == "string"):
                    raise ValueError(f"the function {node.function!r} cannot mix text and numbers")
        elif (
            first is None and "Missing" not in node.function and any(term.dtype == "string" for term in terms)
        ):
            raise ValueError(f"the function {node.function!r} takes numbers, not text")
        return terms

    def _apply(self, node: ex.Apply, terms: list[Term]) -> Term:
        steps, name, args = self.steps, node.function, [term.step for term in terms]
        dtype = result_type(name, *[term.dtype for term in terms])
        if name in _COMPARISONS and terms[0].dtype == "float":
            # As in JPMML, so that a float of 0.1 equals the constant 0.1.
            args[1:] = [self.cast(term, "float").step for term in terms[1:]]
        if name == "if":
            # Only the branch that is taken counts as an input.
            branches = [self._fill(Term(arg, dtype), node.if_missing).step for arg in args[1:]]
            otherwise = branches[1] if len(branches) > 1 else steps.constant(math.nan)
            return Term(steps.add("if", args[0], branches[0], otherwise), dtype)
        if name in ("isMissing", "isIn", "isNotMissing", "isNotIn"):
            step = steps.add("isMissing", args[0])
            if name.endswith("In"):
                hits = (steps.strict("equal", args[0], other) for other in args[1:])
                step = reduce(lambda a, b: steps.add("max", a, b), hits, steps.constant(0))
            return Term(steps.strict("not", step) if "Not" in name else step, dtype)
        if name in (*_ORDERING, "equal", "notEqual", "not", *_ROUNDING):
            return Term(steps.strict(name, *args), dtype)
        if name in ("and", "or"):
            return Term(reduce(lambda a, b: steps.strict(name, a, b), args), dtype)

        def narrowed(step: int) -> int:
            return steps.strict("float", step) if dtype == "float" else step

        undefined = math.nan if node.on_invalid == "asMissing" else INVALID
        if name not in _AGGREGATES:
            name = "quotient" if (name, dtype) == ("/", "integer") else name
            step = narrowed(steps.strict(name, *args, undefined=undefined))
            return Term(steps.strict("integer", step) if (name, dtype) == ("pow", "integer") else step, dtype)
        step = reduce(lambda a, b: steps.add("sum" if name == "avg" else name, a, b), args)
        if name == "avg":
            gaps = [steps.add("isMissing", arg) for arg in args]
            count = steps.add("linear", *gaps, numbers=[-1.0] * len(args) + [float(len(args))])
            step = steps.strict("/", step, count, undefined=undefined)
        return Term(narrowed(step), dtype)
