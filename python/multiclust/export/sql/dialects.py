"""How each database spells names, text and numbers."""

import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Dialect:
    """Standard SQL, with the type names of DuckDB."""

    double: str = "DOUBLE"
    float32: str | None = "FLOAT"
    string: str = "VARCHAR"
    least: str = "LEAST"
    greatest: str = "GREATEST"
    #: The keyword that drops columns from ``*``. Without one, each label is a subquery of its own.
    exclude: str | None = "EXCLUDE"
    #: Ends a stage of such a subquery, so that the planner does not paste it into every use.
    fence: str = ""
    max_columns: float = math.inf

    def name(self, name: str) -> str:
        return '"' + _storable(name, "name").replace('"', '""') + '"'

    def text(self, text: str) -> str:
        return "'" + _storable(text, "value").replace("'", "''") + "'"

    def number(self, value: float) -> str:
        """A double that reads back bit for bit."""
        if math.isnan(value):
            return f"CAST(NULL AS {self.double})"
        spelled = self._digits(value) if math.isfinite(value) else self._infinity(value)
        return f"({spelled})" if spelled.startswith("-") else spelled

    def _digits(self, value: float) -> str:
        # Without an exponent it would be a decimal.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def _infinity(self, value: float) -> str:
        return f"CAST('{'-' if value < 0 else ''}Infinity' AS {self.double})"

    def whole(self, function: str, value: str) -> str:
        """The "floor" or the "ceil" of a double, as a double."""
        return f"{function}({value})"

    def read(self, column: str) -> tuple[str, str | None]:
        """A column as a number, and the test, if one is needed, that its cell is no number."""
        return f"NULLIF(CAST({column} AS {self.double}), CAST('NaN' AS {self.double}))", None


class _PostgreSQL(Dialect):
    def text(self, text: str) -> str:
        # An E string means the same whatever standard_conforming_strings says.
        return "E" + super().text(text.replace("\\", "\\\\")) if "\\" in text else super().text(text)

    def _digits(self, value: float) -> str:
        return f"{value!r}::float8"


class _SQLite(Dialect):
    def _digits(self, value: float) -> str:
        # Its parser can miss the nearest double when given only the shortest digits.
        return repr(value) if Fraction(repr(value)) == value else f"{value:.17e}"

    def _infinity(self, value: float) -> str:
        return "-9e999" if value < 0 else "9e999"

    def read(self, column: str) -> tuple[str, str | None]:
        # Its cast turns any text into 0.
        cast = f"CAST({column} AS REAL)"
        return f"CASE WHEN {cast} = {column} THEN {cast} END", f"({cast} <> {column} AND {column} <> '')"


class _Spark(Dialect):
    def name(self, name: str) -> str:
        if "${" in name:
            raise ValueError(f"Spark would substitute a variable in the name {name!r}; rename it")
        return "`" + _storable(name, "name").replace("`", "``") + "`"

    def text(self, text: str) -> str:
        escaped = _storable(text, "value").replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024")
        return f"'{escaped}'"

    def whole(self, function: str, value: str) -> str:
        # Its floor and ceil give 64-bit integers, which overflow.
        sign, beyond = ("-", ">") if function == "floor" else ("+", "<")
        return f"(rint({value}) {sign} CASE WHEN rint({value}) {beyond} {value} THEN 1 ELSE 0 END)"


def _storable(text: str, what: str) -> str:
    if "\0" in text or (what == "name" and not text):
        raise ValueError(f"SQL cannot hold the {what} {text!r}")
    return text


DIALECTS = {
    "duckdb": Dialect(),
    "postgresql": _PostgreSQL("float8", "float4", "text", exclude=None, fence=" OFFSET 0", max_columns=1600),
    "sqlite": _SQLite("REAL", None, "TEXT", "min", "max", None, " LIMIT -1 OFFSET 0", 2000),
    "spark": _Spark(string="STRING", exclude="EXCEPT"),
}
