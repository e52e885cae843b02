"""From examples to operations: their templates, their kinds, and the reads that they imply."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from statecast.capture.record import blank_template, fill_template, match_template, parameters_of
from statecast.capture.vocabulary import WRITES
from statecast.explore.examples import BODY, PATH, QUERY, Example
from statecast.explore.nouns import ACCESS, Kind, is_plural, kind_at, literals, terms
from statecast.explore.operations import Operation
from statecast.explore.things import entities_in, fields_of, keys_of, rows_in
from statecast.values import Json, text_of


class Kinds:
    """Names the kind at the end of a path. `/tables/tags/rows` and `/tables/tasks/rows` are of two kinds."""

    def __init__(self, templates: Sequence[str]) -> None:
        self._siblings: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for segments in map(literals, templates):
            for end in range(3, len(segments) + 1):
                if all(map(is_plural, segments[end - 3 : end])):
                    self._siblings[(*segments[: end - 2], segments[end - 1])].add(segments[end - 2])

    def at(self, segments: list[str]) -> Kind:
        kind = kind_at(segments)
        end = max((index + 1 for index, segment in enumerate(segments) if terms(segment) == kind), default=0)
        if end >= 3 and len(self._siblings[(*segments[: end - 2], segments[end - 1])]) > 1:
            return terms(segments[end - 2])
        return kind

    def of_parameters(self, template: str) -> list[Kind]:
        segments = literals(template)
        return [self.at(segments[:index]) for index, segment in enumerate(segments) if not segment]


def operations_of(examples: Sequence[Example]) -> tuple[list[Operation], Kinds]:
    """In the order of their first calls. A documented operation adds its members to one that was recorded."""
    recorded = _retemplated([example for example in examples if example.is_recorded], examples)
    grouped: dict[tuple[str, str, str], list[Example]] = defaultdict(list)
    for example in [*recorded, *(example for example in examples if not example.is_recorded)]:
        grouped[_route(example)].append(example)
    for example in [*recorded, *examples]:
        for read in _implied(example) if _route(example) in grouped else ():
            grouped.setdefault(_route(read), [read])
    kinds = Kinds([group[0].template for group in grouped.values()])
    operations = []
    for group in grouped.values():
        is_known = any(example.is_recorded and example.succeeded for example in group)
        documented = [example for example in group if not example.is_recorded]
        operation = Operation(group[0].template, [e for e in group if e.is_recorded or not is_known])
        for example in documented if is_known else ():
            operation.examples.append(replace(example, status=0))  # Never the model.
        operation.kind = kinds.at(operation.segments)
        shown = [e.answer for e in operation.examples if e.succeeded and e.answer not in (None, {})]
        is_list = any(rows_in(answer) is not None for answer in shown) if shown else not operation.own_place
        operation.lists = not operation.writes and is_list
        operations.append(operation)
    listed = {operation.kind for operation in operations if operation.lists and operation.model.is_recorded}
    return [o for o in operations if not (o.lists and o.kind in listed and _is_a_second_guess(o, operations))], kinds


def _is_a_second_guess(read: Operation, operations: Sequence[Operation]) -> bool:
    """An implied list of a kind that has a recorded one is only wanted where something is written to it."""
    is_written = any(other.writes and other.segments == read.segments for other in operations)
    return not (read.model.is_recorded or read.model.is_documented or is_written)


def _route(example: Example) -> tuple[str, str, str]:
    return example.override or example.method, blank_template(example.template).rstrip("/"), example.name


def _retemplated(recorded: Sequence[Example], examples: Sequence[Example]) -> list[Example]:
    """A short capture leaves names in its templates, and takes for a parameter what no entity is known for."""
    kinds = Kinds([example.template for example in examples])
    keys: dict[Kind, set[str]] = defaultdict(set)
    for example in recorded:
        kind = kinds.at(literals(example.template))
        for entity in entities_in(example.answer) if example.succeeded else ():
            fields = fields_of(entity)
            keys[kind].update(text_of(fields[name]) for name in keys_of(fields, kind))
    documented = sorted({e.template for e in examples if not e.is_recorded}, key=lambda t: -len(blank_template(t)))
    return [_with_template(example, kinds, keys, documented) for example in recorded]


def _with_template(example: Example, kinds: Kinds, keys: dict[Kind, set[str]], documented: list[str]) -> Example:
    path = fill_template(example.template, tuple(example.arguments[PATH]))
    fitting = [template for template in documented if match_template(template, path) is not None]
    if fitting:
        template = min(fitting, key=lambda template: template.count("{"))
    elif "+}" in example.template:
        return example
    else:
        parts, spelled, segments = example.template.split("/"), path.split("/"), literals(example.template)
        for index, segment in enumerate(segments):
            kind, is_last = kinds.at(segments[:index]), index == len(segments) - 1
            if segment in keys.get(kind, ()) and kind:
                parts[index + 1] = parts[index + 1].replace(segment, f"{{key{index}}}", 1)
                segments[index] = ""
            elif not (segment or is_last or keys.get(kind)) and is_plural(spelled[index + 1]):
                parts[index + 1] = segments[index] = spelled[index + 1]
        template = "/".join(parts)
    values = list(map(unquote, match_template(template, path) or ()))
    return replace(example, template=template, arguments=example.arguments | {PATH: values})


def _implied(example: Example) -> Iterator[Example]:
    """The GETs that a route suggests: its items and their collections. Never the path of an action."""
    if example.name or example.is_session or not (example.succeeded and example.is_recorded):
        return
    ending = re.search(r"(?:/|\.json)?$", example.template)
    suffix = ending[0] if ending else ""
    parts, segments = example.template.removesuffix(suffix).split("/"), literals(example.template)
    templates = []
    for end, segment in enumerate(segments, 1):
        is_last, words = end == len(segments), set(terms(segment))
        is_collection = is_plural(segment) and (is_last or not segments[end])
        is_document = is_last and example.method in ("PUT", "PATCH")
        if not ACCESS.isdisjoint(words) or not WRITES.isdisjoint(words):
            break
        if is_collection or is_document or (not segment and (is_last or segments[end])):
            templates.append("/".join(parts[: end + 1]))
        if is_last and is_collection and example.method == "POST" and example.writes:
            templates.append("/".join([*parts, "{new}"]))
    for template in templates:
        count = len(parameters_of(template))
        arguments: Json = {PATH: [*example.arguments[PATH], ""][:count], QUERY: {}, BODY: None}
        yield Example("GET", template + suffix, arguments, writes=False)
