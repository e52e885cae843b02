"""The names of parameters, query arguments and tools, and the base path that tool names leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from statecast.capture.record import blank_template, parameters_of
from statecast.capture.vocabulary import is_api_marker, is_fixed, is_plural
from statecast.values.words import singular

_TOOL_LENGTH = 48
_ARGUMENT_LENGTH = 64


@dataclass(frozen=True, slots=True)
class Parameter:
    field: str  # The field that shows its value.
    slashed: bool = False


def spell_template(parts: Sequence[str | Parameter]) -> str:
    taken, noun, spelled = {"body"}, "", []
    for position, part in enumerate(parts, 1):
        if isinstance(part, str):
            noun = singular(_snake(part))
            spelled.append(part.replace("{", "%7B").replace("}", "%7D"))
            continue
        name = argument_name(part.field) or "id"
        if position < len(parts) and noun and not f"{_snake(name)}_".startswith(f"{noun}_"):
            name = f"{noun}_{name}"
        taken.add(name := _unused(name, taken, _ARGUMENT_LENGTH))
        spelled.append(f"{{{name}{'+' if part.slashed else ''}}}")
    return "/" + "/".join(spelled)


def query_arguments(template: str, keys: Iterable[str]) -> dict[str, str]:
    """Each query argument's name on the wire. A key that is a fit name as it stands keeps it."""
    taken = {"body", *parameters_of(template)}
    wanted = {key: argument_name(key) or "query" for key in keys}
    names = {key: key for key, name in wanted.items() if key == name and key not in taken and len(key) <= 64}
    reserved = frozenset(taken)
    taken.update(names)
    for key in sorted(wanted.keys() - names.keys()):
        name = f"query_{wanted[key]}" if wanted[key] in reserved else wanted[key]
        taken.add(names.setdefault(key, _unused(name, taken, _ARGUMENT_LENGTH)))
    return {names[key]: key for key in wanted}


def base_path(templates: Iterable[str]) -> str:
    """The literal prefix that most routes share, up to `api` or a version, and then any namespace that all share."""
    paths = [tuple(template.split("/")[1:]) for template in dict.fromkeys(templates)]
    counts = Counter(prefix for path in paths for prefix in _marked_prefixes(path))
    common = [prefix for prefix, count in counts.items() if count > len(paths) / 2]
    widest = max((counts[prefix] for prefix in common), default=0)
    base = max((prefix for prefix in common if counts[prefix] >= 0.8 * widest), key=len, default=())
    rests = [path[len(base) :] for path in paths if path[: len(base)] == base]
    while _is_namespace(rests):
        base, rests = (*base, rests[0][0]), [rest[1:] for rest in rests]
    return "".join(f"/{segment}" for segment in base)


def _marked_prefixes(path: tuple[str, ...]) -> list[tuple[str, ...]]:
    lead = list(takewhile(lambda segment: "{" not in segment, path[:-1]))
    return [path[:end] for end, segment in enumerate(lead, 1) if is_api_marker(segment) or segment[:1].isdigit()]


def _is_namespace(rests: list[tuple[str, ...]]) -> bool:
    """Whether all these paths start with one word that leads to several resources, and is not one itself."""
    if not rests or any(len(rest) < 2 or rest[0] != rests[0][0] or "{" in rest[0] + rest[1] for rest in rests):
        return False
    following = {rest[1] for rest in rests}
    resources = {rest[1] for rest in rests if len(rest) > 2 and not is_fixed(rest[1])}
    return not is_plural(rests[0][0]) and len(following) > 1 and len(resources) * 2 >= len(following)


def tool_names(routes: Iterable[tuple[str, str]], base: str) -> dict[tuple[str, str], str]:
    """A name for each method and template."""
    ordered = sorted(routes, key=lambda route: (blank_template(route[1]), route))
    used = {route: int(_ends_in_parameter(route[1])) for route in ordered}
    while True:
        holders = defaultdict(list)
        for route in ordered:
            holders[_tool_name(*route, base, used[route])].append(route)
        clashing = [route for group in holders.values() if len(group) > 1 for route in group]
        if not (growing := [route for route in clashing if used[route] < len(parameters_of(route[1]))]):
            break
        for route in growing:
            used[route] += 1
    names, taken = {}, set(holders)
    for name, group in holders.items():
        names[group[0]] = name
        for number, route in enumerate(group[1:], 2):
            taken.add(names.setdefault(route, _unused(name, taken, _TOOL_LENGTH, number)))
    return names


def unused_tool_name(wanted: str, taken: Container[str]) -> str:
    return _unused(_snake(wanted) or "call", taken, _TOOL_LENGTH)


def _ends_in_parameter(template: str) -> bool:
    last = template.rpartition("/")[2]
    return "}" in last and ":" not in last


def _tool_name(method: str, template: str, base: str, count: int) -> str:
    path = template.removeprefix(base) if template.startswith(base + "/") else template
    segments = re.sub(r"\.(?:geo)?json$", "", blank_template(path)).split("/")
    literals = [word for segment in segments if (word := _snake(segment))] or ([] if count else ["root"])
    by = ["by", "_and_".join(_snake(name) or "id" for name in parameters_of(template)[-count:])] if count else []
    # The end of a path says the most, so a long name loses its start.
    while len(name := "_".join([method.lower(), *literals, *by])) > _TOOL_LENGTH and len(literals) > 1:
        del literals[0]
    return name[:_TOOL_LENGTH].rstrip("_")


def _snake(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", text).lower()))


def argument_name(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9_-]+", text))


def _unused(name: str, taken: Container[str], length: int, number: int = 2) -> str:
    found = name[:length]
    while found in taken:
        found = f"{name[: length - len(str(number)) - 1]}_{number}"
        number += 1
    return found
