"""From a request's text and variables to a Document, within limits. The one module that imports graphql-core."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from graphql import GraphQLSyntaxError, parse, print_ast
from graphql.language import ast

from statecast import limits
from statecast.capture.styles.graphql.selections import Document, Field
from statecast.errors import Refusal
from statecast.values import MISSING, Json, flaw, quoted

LONGEST = 128 * limits.KIB
MOST_TOKENS = 15_000
MOST_SELECTIONS = 5_000  # With every fragment and variable written out, so that neither can multiply a small text.
MOST_VALUES = 100_000
DEEPEST = 32
_KEPT_LENGTH = 8 * limits.KIB


def read_document(text: str, name: str | None, variables: Mapping[str, Json]) -> Document:
    """Raises Refusal for a text that is malformed or past a limit."""
    if len(text) > LONGEST:
        raise _too_much(f"is longer than {LONGEST // limits.KIB} KiB")
    if found := flaw(text) or flaw(variables, DEEPEST):
        raise malformed(f"it holds {found[1].replace(str(limits.NESTING), str(DEEPEST))}")
    tree = _parse_kept(text) if len(text) <= _KEPT_LENGTH else _parse(text)
    operation = _chosen(tree, name)
    reader = _Reader(tree)
    reader.declare(operation, variables)
    reader.includes(operation)
    fields = tuple(reader.fields(operation.selection_set, (), (), 1))
    _check_keys(fields)
    return Document(operation.operation.value, fields, frozenset(reader.directives))


def malformed(problem: str) -> Refusal:
    return Refusal("invalid_body", f"the GraphQL operation is malformed: {problem}.")


def _too_much(problem: str) -> Refusal:
    return Refusal("resource_constraint", f"the GraphQL operation {problem}, which is the limit. Ask for less.")


def _too_deep() -> Refusal:
    return _too_much(f"is nested deeper than {DEEPEST} levels")


def _parse(text: str) -> ast.DocumentNode:
    try:
        return parse(text, max_tokens=MOST_TOKENS)
    except RecursionError:
        raise _too_deep() from None
    except GraphQLSyntaxError as error:
        if f"{MOST_TOKENS} tokens" in error.message:
            raise _too_much(f"has more than {MOST_TOKENS:,} tokens") from None
        if "nested too deeply" in error.message:
            raise _too_deep() from None
        place = f" at line {error.locations[0].line}, column {error.locations[0].column}" if error.locations else ""
        raise malformed(f"{quoted(error.description, 200)}{place}") from None


_parse_kept = lru_cache(maxsize=128)(_parse)


def _chosen(tree: ast.DocumentNode, name: str | None) -> ast.OperationDefinitionNode:
    operations = [node for node in tree.definitions if isinstance(node, ast.OperationDefinitionNode)]
    if name:
        operations = [node for node in operations if node.name and node.name.value == name]
    if len(operations) == 1:
        return operations[0]
    if name:
        raise malformed(f"the text has {len(operations)} operations named {quoted(name)}")
    raise malformed("the text has several operations, so send operationName" if operations else "it has no operation")


def _check_keys(fields: Iterable[Field]) -> None:
    """One key of the answer cannot stand for two things, except in fragments on different types."""
    by_key: dict[str, dict[tuple[str, ...], list[Field]]] = {}
    for field in fields:
        by_key.setdefault(field.key, {}).setdefault(field.conditions[-1:], []).append(field)
    for key, by_type in by_key.items():
        everywhere = by_type.get((), [])
        for own in by_type.values():
            first = (everywhere or own)[0]
            if any((field.name, field.arguments) != (first.name, first.arguments) for field in own):
                raise malformed(f"{quoted(key)} stands for two different fields, so give one an alias")
            _check_keys(inner for field in own for inner in field.fields)


class _Reader:
    def __init__(self, tree: ast.DocumentNode) -> None:
        self.fragments = {n.name.value: n for n in tree.definitions if isinstance(n, ast.FragmentDefinitionNode)}
        self.values: dict[str, Json] = {}
        self.types: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.directives: set[str] = set()
        self.selections = self.spent = 0

    def declare(self, operation: ast.OperationDefinitionNode, given: Mapping[str, Json]) -> None:
        for node in operation.variable_definitions or ():
            name = node.variable.name.value
            self.types[name] = type_ = _type_text(node.type)
            value = given.get(name, MISSING)
            if value is MISSING and node.default_value:
                value = self.value(node.default_value, name, set(), 1)
            if type_.endswith("!") and value in (MISSING, None):
                raise malformed(f"the variable {quoted('$' + name)} of type {quoted(type_)} must be given")
            if type_.startswith("[") and value not in (MISSING, None) and not isinstance(value, list):
                value = [value]
            self.values[name], self.sizes[name] = value, _count(value)

    def fields(
        self, selection: ast.SelectionSetNode, conditions: tuple[str, ...], within: tuple[str, ...], depth: int
    ) -> Iterator[Field]:
        """`within` holds the fragments that are being written out."""
        if depth > DEEPEST or len(within) > DEEPEST:
            raise _too_deep()
        if not selection.selections:
            raise malformed("a selection is empty")
        for node in selection.selections:
            self.selections += 1
            if self.selections > MOST_SELECTIONS:
                raise _too_much(f"has more than {MOST_SELECTIONS:,} selections once its fragments are written out")
            if not self.includes(node):
                continue
            if isinstance(node, ast.FieldNode):
                yield self._field(node, conditions, within, depth)
            elif isinstance(node, ast.InlineFragmentNode):
                own = (node.type_condition.name.value,) if node.type_condition else ()
                yield from self.fields(node.selection_set, (*conditions, *own), (*within, ""), depth)
            elif isinstance(node, ast.FragmentSpreadNode):
                name = node.name.value
                if name in within or name not in self.fragments:
                    problem = "spreads itself" if name in within else "is not defined"
                    raise malformed(f"the fragment {quoted(name)} {problem}")
                fragment = self.fragments[name]
                own = (fragment.type_condition.name.value,)
                yield from self.fields(fragment.selection_set, (*conditions, *own), (*within, name), depth)

    def _field(self, node: ast.FieldNode, conditions: tuple[str, ...], within: tuple[str, ...], depth: int) -> Field:
        arguments, types, enums = {}, {}, set[str]()
        for argument in node.arguments or ():
            name = argument.name.value
            if (value := self.value(argument.value, name, enums, 1)) is not MISSING:
                arguments[name] = value
            if isinstance(argument.value, ast.VariableNode):
                types[name] = self.types[argument.value.name.value]
        if found := flaw(arguments):
            raise malformed(f"an argument of {quoted(node.name.value)} holds {found[1]}")
        inner = tuple(self.fields(node.selection_set, (), within, depth + 1)) if node.selection_set else ()
        if node.selection_set and not inner:  # Directives took all of it, and the answer is an empty object.
            inner = (Field("", ""),)
        key = (node.alias or node.name).value
        location = (node.loc.start_token.line, node.loc.start_token.column) if node.loc else (1, 1)
        return Field(key, node.name.value, arguments, inner, conditions, types, frozenset(enums), location)

    def includes(self, node: ast.SelectionNode | ast.OperationDefinitionNode) -> bool:
        for directive in node.directives or ():
            name = directive.name.value
            if name not in ("skip", "include"):
                self.directives.add(name)
                continue
            tests = [self.value(each.value, "", set(), 1) for each in directive.arguments or ()]
            if len(tests) != 1 or not isinstance(tests[0], bool):
                raise malformed(f"@{name} needs `if`, as true or false")
            if tests[0] == (name == "skip"):
                return False
        return True

    def value(self, node: ast.ValueNode, name: str, enums: set[str], depth: int) -> Json:
        """MISSING for a variable that was not given."""
        self.spent += self.sizes.get(node.name.value, 1) if isinstance(node, ast.VariableNode) else 1
        if self.spent > MOST_VALUES:
            raise _too_much(f"has more than {MOST_VALUES:,} values once its variables are written out")
        if depth > DEEPEST:
            raise _too_deep()
        match node:
            case ast.VariableNode():
                if node.name.value not in self.values:
                    raise malformed(f"the variable {quoted('$' + node.name.value)} is not declared")
                return self.values[node.name.value]
            case ast.ListValueNode():
                elements = (self.value(element, name, enums, depth + 1) for element in node.values or ())
                return [None if element is MISSING else element for element in elements]
            case ast.ObjectValueNode():
                pairs = {n.name.value: self.value(n.value, n.name.value, enums, depth + 1) for n in node.fields or ()}
                return {key: value for key, value in pairs.items() if value is not MISSING}
            case ast.IntValueNode():
                return int(node.value[:32])  # A longer one is refused anyway, as beyond 64 bits.
            case ast.FloatValueNode():
                return float(node.value)
            case ast.EnumValueNode():
                enums.add(name)
                return node.value
            case ast.StringValueNode() | ast.BooleanValueNode():
                self.spent += _count(node.value) - 1
                return node.value
        return None


def _type_text(node: ast.TypeNode) -> str:
    try:
        return node.name.value if isinstance(node, ast.NamedTypeNode) else print_ast(node)
    except RecursionError:
        raise _too_deep() from None


def _count(value: Json) -> int:
    """A long text counts as several values."""
    if isinstance(value, dict | list):
        return 1 + sum(map(_count, value.values() if isinstance(value, dict) else value))
    return 1 + len(value) // 16 if isinstance(value, str) else 1
