"""Translates the model's compiled program, step by step, so that PMML's rules stand in one place."""

import math
import re
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from multiclust._core import INVALID
from multiclust.export.sql.dialects import Dialect
from multiclust.export.sql.query import SOURCE, Sql, case, chain
from multiclust.model import Input, Model
from multiclust.model.inputs import to_text
from multiclust.model.spellings import spellings_of

_TESTS = {
    "equal": "{0} = {1}",
    "notEqual": "{0} <> {1}",
    "lessThan": "{0} < {1}",
    "lessOrEqual": "{0} <= {1}",
    "greaterThan": "{0} > {1}",
    "greaterOrEqual": "{0} >= {1}",
    "and": "{0} * {1} <> 0",
    "or": "abs({0}) + abs({1}) <> 0",
    "not": "{0} = 0",
}
#: Each function's formula, and where it is undefined. Databases raise errors outside a domain,
#: so the formulas keep to it. `_spelled` fills in INF, floor[...] and ceil[...].
_FUNCTIONS = {
    "+": ("({0} + {1})", None),
    "-": ("({0} - {1})", None),
    "*": ("({0} * {1})", None),
    "/": (
        "CASE WHEN {1} = 0 THEN NULLIF({0}, 0) * INF ELSE {0} / NULLIF({1}, 0) END",
        "({0} = 0 AND {1} = 0)",
    ),
    "quotient": ("(sign({0} * {1}) * floor[abs({0} / NULLIF({1}, 0))])", "({1} = 0 AND {0} IS NOT NULL)"),
    "pow": (
        "CASE WHEN {0} = 0 AND {1} < 0 THEN INF WHEN {0} >= 0 OR {1} = floor[{1}] THEN power({0}, {1}) END",
        "({0} < 0 AND {1} <> floor[{1}])",
    ),
    "abs": ("abs({0})", None),
    "sqrt": ("CASE WHEN {0} >= 0 THEN sqrt({0}) END", "({0} < 0)"),
    "exp": ("CASE WHEN {0} < -745 THEN 0 WHEN {0} > 709.78 THEN INF ELSE exp({0}) END", None),
    "ln": ("CASE WHEN {0} > 0 THEN ln({0}) WHEN {0} = 0 THEN -INF END", "({0} < 0)"),
    "ln1p": ("CASE WHEN {0} > -1 THEN ln(1 + {0}) WHEN {0} = -1 THEN -INF END", "({0} < -1)"),
    "log10": ("CASE WHEN {0} > 0 THEN log10({0}) WHEN {0} = 0 THEN -INF END", "({0} < 0)"),
    "floor": ("floor[{0}]", None),
    "ceil": ("ceil[{0}]", None),
    "round": ("(floor[{0}] + CASE WHEN {0} - floor[{0}] >= 0.5 THEN 1 ELSE 0 END)", None),
    "integer": ("CASE WHEN {0} = floor[{0}] THEN {0} END", "({0} <> floor[{0}])"),
}
_SKIPPING = {
    "min": "CASE WHEN {1} < {0} THEN {1} ELSE COALESCE({0}, {1}) END",
    "max": "CASE WHEN {1} > {0} THEN {1} ELSE COALESCE({0}, {1}) END",
    "sum": "COALESCE({0} + {1}, {0}, {1})",
    "product": "COALESCE({0} * {1}, {0}, {1})",
}


class Value(NamedTuple):
    """A step's result: a double that is NULL for a gap, and a test, if it can be invalid."""

    number: Sql
    invalid: Sql | None = None
    #: The number itself if it is a constant; and whether it is the code of a text column.
    constant: float | None = None
    coded: bool = False


def _is_invalid(number: float) -> bool:
    return struct.pack("d", number) == struct.pack("d", INVALID)


def _either(*tests: Sql | None) -> Sql | None:
    given = list(dict.fromkeys(test for test in tests if test))
    return chain("OR", given) if given else None


def _spelled(template: str, dialect: Dialect) -> str:
    text = re.sub(r"(floor|ceil)\[(.*?)]", lambda call: dialect.whole(call[1], call[2]), template)
    return text.replace("INF", dialect.number(math.inf))


def formula(name: str, dialect: Dialect, *args: Sql) -> Sql:
    """One of the functions that give NULL for NULL."""
    return Sql(_spelled(_FUNCTIONS[name][0], dialect), *args)


def translate(model: Model, dialect: Dialect) -> tuple[dict[str, Sql], Sql | None]:
    """The value of each field that is scored, and the test that a row has no result."""
    scoring = model._scoring
    compiler = scoring.pipeline.compiler
    translator = _Translator(dialect, compiler.reads, compiler.words)
    values: list[Value] = []
    refusals = []
    for name, args, numbers in compiler.steps.steps:
        inputs = [values[arg] for arg in args]
        values.append(inputs[0] if name == "require" else translator.step(name, inputs, numbers))
        if name == "require":
            refusals.append(inputs[0].invalid)
    fields = {name: values[scoring._fields[slot][0]].number for name, slot in scoring._slots.items()}
    return fields, _either(*refusals)


class _Translator:
    def __init__(self, dialect: Dialect, reads: Sequence[Input], words: Mapping[str, float]) -> None:
        self.dialect, self.reads, self.words = dialect, reads, words

    def number(self, value: float) -> Sql:
        return Sql(self.dialect.number(float(value)), literal=True)

    def truth(self, test: Sql) -> Sql:
        return Sql(
            "CASE {0} WHEN TRUE THEN {1} WHEN FALSE THEN {2} END", test, self.number(1), self.number(0)
        )

    def step(self, name: str, args: list[Value], numbers: Sequence[float]) -> Value:
        x = [arg.number for arg in args]
        inherited, coded = _either(*(arg.invalid for arg in args)), any(arg.coded for arg in args)
        match name:
            case "load":
                return self._load(self.reads[int(numbers[0])])
            case "constant":
                invalid = Sql("TRUE", literal=True) if _is_invalid(numbers[0]) else None
                return Value(self.number(numbers[0]), invalid, numbers[0])
            case "isMissing":
                return Value(self.truth(Sql("({0} IS NULL)", *x)), inherited)
            case "onMissing":
                second = args[1].invalid and Sql("({0} IS NULL AND {1})", x[0], args[1].invalid)
                return Value(Sql("COALESCE({0}, {1})", *x), _either(args[0].invalid, second), coded=coded)
            case "onInvalid":
                if not (test := args[0].invalid):
                    return args[0]
                invalid = args[1].invalid and chain("AND", [test, args[1].invalid])
                return Value(Sql("CASE WHEN {2} THEN {1} ELSE {0} END", *x, test), invalid, coded=coded)
            case "if":
                taken = [
                    arg.invalid and Sql(f"({{0}} {sign} 0 AND {{1}})", x[0], arg.invalid)
                    for sign, arg in zip(("<>", "="), args[1:], strict=True)
                ]
                number = Sql("CASE WHEN {0} <> 0 THEN {1} WHEN {0} = 0 THEN {2} END", *x)
                return Value(number, _either(args[0].invalid, *taken), coded=coded)
            case "steps":
                cuts, results = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
                flags = ["TRUE" if _is_invalid(result) else "FALSE" for result in results]
                fresh = self._steps(x[0], cuts, flags) if "TRUE" in flags else None
                return Value(
                    self._steps(x[0], cuts, [self.dialect.number(r) for r in results]),
                    _either(inherited, fresh),
                )
            case "interpolate":
                return Value(
                    self._interpolate(x[0], numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]),
                    inherited,
                )
            case "linear":
                terms = [
                    Sql("{0} * {1}", self.number(weight), term)
                    for weight, term in zip(numbers, x, strict=False)
                ]
                return Value(chain("+", [*terms, self.number(numbers[-1])]), inherited)
            case "float":
                return Value(self._narrow(x[0]), inherited)
            case "/" if args[1].constant:
                return Value(Sql("({0} / {1})", *x), inherited)
            case "pow" if args[1].constant == 2:
                return Value(Sql("({0} * {0})", *x), inherited)
        if name in _SKIPPING:
            return Value(Sql(_SKIPPING[name], *x), inherited)
        if name in _TESTS:
            if len(args) > 1 and all(arg.coded for arg in args):
                raise ValueError(
                    "a model that compares two text columns with each other cannot be written as SQL"
                )
            return Value(self.truth(Sql(f"({_TESTS[name]})", *x)), inherited)
        undefined = _FUNCTIONS[name][1]
        fresh = Sql(_spelled(undefined, self.dialect), *x) if undefined and _is_invalid(numbers[0]) else None
        return Value(formula(name, self.dialect, *x), _either(inherited, fresh))

    def _load(self, column: Input) -> Value:
        dialect = self.dialect
        cell = f"{SOURCE}.{dialect.name(column.name)}"
        text = f"CAST({cell} AS {dialect.string})"
        if column.dtype == "string":
            return Value(Sql(self._code(column, text), staged=True), coded=True)
        if words := [dialect.text(word) for word in column.missing if isinstance(word, str)]:
            cell = f"(CASE WHEN {text} NOT IN ({', '.join(words)}) THEN {cell} END)"
        if column.dtype == "boolean":
            cell = (
                f"(CASE lower({text}) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE NULLIF({text}, '') END)"
            )
        number, invalid = dialect.read(cell)
        return Value(Sql(number, staged=True), Sql(invalid, staged=True) if invalid else None)

    def _code(self, column: Input, text: str) -> str:
        """The code of a text cell; -1 for a word that the model does not know."""

        def case_of(subject: str, codes: Mapping[str, float], otherwise: str) -> str:
            pairs = ((self.dialect.text(word), self.dialect.number(code)) for word, code in codes.items())
            whens = "".join(f" WHEN {word} THEN {code}" for word, code in pairs)
            return f"CASE {subject}{whens} ELSE {otherwise} END" if codes else otherwise

        # The column may hold numbers or truth values, which a database spells its own way.
        others = {f"{word}.0": code for word, code in self.words.items() if word.lstrip("-").isdigit()}
        for key, word in spellings_of(column).items():
            texts = [key] if isinstance(key, str) else [to_text(key), repr(key)]
            if key in (0, 1):
                texts += [form(str(bool(key))) for form in (str.lower, str.title, str.upper)]
            others.update(dict.fromkeys(texts, self.words[word]))
        loose = case_of(f"trim({text})", others, "-1")
        return case_of(f"COALESCE({text}, '')", {**self.words, "": math.nan}, loose)

    def _below(self, x: Sql, cut: float) -> Sql:
        before = math.nextafter(cut, -math.inf)
        shorter = len(repr(before)) < len(repr(cut))
        return Sql("{0} <= {1}" if shorter else "{0} < {1}", x, self.number(before if shorter else cut))

    def _steps(self, x: Sql, cuts: Sequence[float], results: list[str]) -> Sql:
        changes = [
            (self._below(x, cut), results[i]) for i, cut in enumerate(cuts) if results[i] != results[i + 1]
        ]
        return case([*changes, (Sql("{0} IS NOT NULL", x), results[-1])])

    def _interpolate(self, x: Sql, origins: Sequence[float], norms: Sequence[float]) -> Sql:
        branches = []
        for i in range(len(origins) - 1):
            numbers = (norms[i], origins[i], origins[i + 1] - origins[i], norms[i + 1] - norms[i])
            test = self._below(x, origins[i + 1]) if i < len(origins) - 2 else Sql("TRUE", literal=True)
            branches.append((test, Sql("{1} + ({0} - {2}) / {3} * {4}", x, *map(self.number, numbers))))
        return case(branches)

    def _narrow(self, x: Sql) -> Sql:
        if self.dialect.float32:
            return Sql(f"CAST(CAST({{0}} AS {self.dialect.float32}) AS {self.dialect.double})", x)
        # Adding and removing 1.5 * 2^29 times the leading power of two leaves 24 bits.
        big = Sql("COALESCE(805306368.0 * power(2, floor(log2(abs({0})))), 0)", x)
        return Sql("({0} + {1} - {1})", x, big)
