"""Reads derived fields. A call of a DefineFunction is replaced by the function's body."""

from collections.abc import Mapping
from typing import NamedTuple

from multiclust.model import expressions as ex
from multiclust.model.compiler import FUNCTIONS
from multiclust.model.inputs import DataType, InvalidTreatment
from multiclust.model.values import dtype_of
from multiclust.pmml import markup
from multiclust.pmml.markup import Element
from multiclust.pmml.reader.inputs import by_name
from multiclust.pmml.reader.lookups import read_leaf

#: How deep expressions may nest, function bodies included. A call counts twice.
_MAX_DEPTH = 250
#: What lies deeper becomes a field of its own, since comparing and pickling a model recurse.
_FIELD_DEPTH = 100
#: What may stand beside an expression.
_NOT_EXPRESSIONS = ("Extension", "Value", "Interval", "ParameterField", "Decisions")


class _Scope(NamedTuple):
    """Where an expression stands."""

    depth: int = 0
    #: The functions that are being expanded, and the fields that the last one's parameters stand for.
    calls: tuple[str, ...] = ()
    parameters: Mapping[str, str] = {}


def _operands(element: Element) -> list[Element]:
    return [child for child in element.children() if child.tag not in _NOT_EXPRESSIONS]


def _body(element: Element) -> Element:
    if len(found := _operands(element)) != 1:
        raise element.error(f"must hold one expression, not {len(found)}")
    return found[0]


def declared_type(element: Element) -> DataType | None:
    """An element's ``dataType``, if it has one."""
    dtype: DataType | None = markup.choice(element, "dataType", DataType) if element.get("dataType") else None
    return dtype


class Transformations:
    """The derived fields and functions that a model can see."""

    def __init__(self, root: Element, model: Element, columns: Mapping[str, DataType]) -> None:
        self._functions = by_name(
            markup.listed(root, "TransformationDictionary", "DefineFunction", "DerivedField")
        )
        elements = markup.listed(root, "TransformationDictionary", "DerivedField", "DefineFunction")
        elements += markup.listed(model, "LocalTransformations", "DerivedField")
        elements += markup.listed(model, "CenterFields", "DerivedField")
        self.elements = by_name(elements)
        for name in self.elements.keys() & columns.keys():
            raise self.elements[name].error(f"repeats the name {name[:60]!r} of a DataField")
        #: The type of every name that an expression may use.
        self.types = dict(columns) | {name: declared_type(e) or "double" for name, e in self.elements.items()}
        self._partial_sums = {n: e for n, e in self.elements.items() if "partialSum" in markup.extensions(e)}
        #: How many more bytes of function bodies may be expanded.
        self._allowance = 1_000_000 + 10 * root.size
        self._helpers: list[ex.Derived] = []

    def derived_fields(self) -> list[ex.Derived]:
        """All DerivedFields, less the partial sums of linear maps."""
        wanted = [
            (name, element) for name, element in self.elements.items() if name not in self._partial_sums
        ]
        for name in self._partial_sums:
            del self.types[name]
        return [field for name, element in wanted for field in self.read(name, element)]

    def read(self, name: str, element: Element) -> list[ex.Derived]:
        """The fields that an element's function calls need, and lastly its own."""
        self._helpers = []
        dtype = declared_type(element)
        expression = self._expression(_body(element), _Scope(), dtype)
        dtype = dtype or dtype_of(expression, self.types)
        if element.tag == "DerivedField":
            self.types[name] = dtype
        return [*self._helpers, ex.Derived(name, expression, dtype)]

    def _expression(self, element: Element, scope: _Scope, wanted: DataType | None = None) -> ex.Expression:
        if scope.depth > _MAX_DEPTH:
            raise element.error(f"nests expressions and function calls more than {_MAX_DEPTH} deep")
        if element.tag != "Apply":
            return read_leaf(element, lambda user: self._field(user, scope), wanted)
        if "linear" in markup.extensions(element):
            return self._linear(element, scope)
        function = markup.required(element, "function")
        scope = scope._replace(depth=scope.depth + 1)
        args = [self._expression(operand, scope) for operand in _operands(element)]
        if function in self._functions:
            return self._call(element, function, args, scope)
        if function not in FUNCTIONS:
            raise element.error(f"calls the function {function[:60]!r}, which is not supported")
        if not FUNCTIONS[function][0] <= len(args) <= FUNCTIONS[function][1]:
            raise element.error(f"cannot call {function!r} with {len(args)} arguments")
        on_invalid = markup.choice(element, "invalidValueTreatment", InvalidTreatment, "returnInvalid")
        node = ex.Apply(function, args, element.get("mapMissingTo"), element.get("defaultValue"), on_invalid)
        is_deep = scope.depth > _FIELD_DEPTH and scope.depth % _FIELD_DEPTH == 1
        return ex.Ref(self._as_field(function, node, None)) if is_deep else node

    def _field(self, element: Element, scope: _Scope) -> str:
        name = markup.required(element, "field")
        if name not in scope.parameters and name not in self.types:
            raise element.error(f"uses the field {name[:60]!r}, which is not defined")
        return scope.parameters.get(name, name)

    def _call(self, call: Element, name: str, args: list[ex.Expression], scope: _Scope) -> ex.Expression:
        function = self._functions[name]
        self._allowance -= function.size
        if name in scope.calls:
            raise call.error(f"calls {name[:60]!r} from within itself, which is not supported")
        if self._allowance < 0:
            raise call.error("is one function call too many: the calls expand to over ten times the file")
        parameters = by_name(function.children("ParameterField"))
        if len(args) != len(parameters):
            raise call.error(f"gives {len(args)} arguments to {name[:60]!r}, not {len(parameters)}")
        fields = {
            key: self._as_field(name, argument, declared_type(parameter))
            for (key, parameter), argument in zip(parameters.items(), args, strict=True)
        }
        dtype = declared_type(function)
        body = self._expression(_body(function), _Scope(scope.depth + 1, (*scope.calls, name), fields), dtype)
        result = ex.Ref(self._as_field(name, body, dtype), call.get("defaultValue"))
        if (if_missing := call.get("mapMissingTo")) is None or not fields:
            return result
        gaps = ex.Apply("max", [ex.Apply("isMissing", [ex.Ref(field)]) for field in fields.values()])
        test = ex.Apply("equal", [gaps, ex.Constant(1, "integer")])
        return ex.Apply("if", [test, ex.Constant(if_missing, self.types[result.field]), result])

    def _as_field(self, function: str, expression: ex.Expression, dtype: DataType | None) -> str:
        """A field with the expression's value, which is then computed once, however often used."""
        own = dtype_of(expression, self.types)
        if isinstance(expression, ex.Ref) and expression.if_missing is None and dtype in (own, None):
            return expression.field
        serial = len(self.types)
        while (name := f"{function[:60]}#{serial}") in self.types:
            serial += 1
        self.types[name] = dtype or own
        self._helpers.append(ex.Derived(name, expression, dtype or own))
        return name

    def _linear(self, element: Element, scope: _Scope) -> ex.Linear:
        """Undoes the writer's chain of additions, from its last term to its first."""

        def pair(apply: Element, function: str) -> list[Element]:
            if (apply.tag, apply.get("function"), len(found := _operands(apply))) != ("Apply", function, 2):
                raise apply.error(f"is not the {function!r} of two values that a linear map has here")
            return found

        def number(constant: Element) -> float:
            if constant.tag != "Constant" or len(numbers := constant.numbers("n")) != 1:
                raise constant.error("is not the number that a linear map has here")
            return float(numbers[0])

        total, intercept = pair(element, "+")
        terms = []
        while total.get("function") != "*":
            if total.tag == "FieldRef" and (name := markup.required(total, "field")) in self._partial_sums:
                total = _body(self._partial_sums.pop(name))
            else:
                total, term = pair(total, "+")
                terms.append(pair(term, "*"))
        terms = [pair(total, "*"), *reversed(terms)]
        fields = [self._field(reference, scope) for _, reference in terms]
        return markup.located(element, ex.Linear, fields, [number(w) for w, _ in terms], number(intercept))
