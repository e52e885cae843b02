"""What the environment knows about ids: which fields are generated, and which kind of entity a name refers to."""

from collections import defaultdict
from typing import NamedTuple

from statecast.compare.recording import Call
from statecast.environment import Environment
from statecast.environment.calling import routed
from statecast.values import Json, Pointer, at, leaves, parse_pointer, text_of
from statecast.values.words import stems

Noun = frozenset[str]
"""The words of a collection's name. Collections of one name, under whatever parent, share their ids."""

ID_WORDS = frozenset({"id", "uid", "uuid", "pk"})


class Kind(NamedTuple):
    noun: Noun
    identity: Pointer = ("id",)
    generated: tuple[Pointer, ...] = (("id",),)


class Vocabulary:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        findings = environment.inspect(estimate=False)
        rows = findings.get("entity_types", ())
        self._kinds = {row["collection_template"]: _kind(row) for row in rows}
        self._routes = {row["tool"]: row for row in (*findings.get("views", ()), *findings.get("writes", ()))}
        self._references: dict[frozenset[str], list[tuple[Noun, Pointer]]] = defaultdict(list)
        for reference in (reference for row in rows for reference in row["references"]):
            target = (self._kinds[reference["target"]].noun, parse_pointer(reference["target_pointer"]))
            self._references[stems(reference["pointer"].rpartition("/")[2]) - ID_WORDS].append(target)
        self._starting = {
            (kind.noun, pointer, text_of(at(entity["fields"], pointer)))
            for entity in findings.get("entities", ())
            for kind in [self._kinds[entity["type"]]]
            for pointer in (*kind.generated, kind.identity)
        }
        self.generated_names = {pointer[-1] for kind in self._kinds.values() for pointer in kind.generated}
        self.starting_texts = {
            text_of(value) for entity in findings.get("entities", ()) for _, value in leaves(entity["fields"])
        }

    def kind_at(self, call: Call) -> Kind:
        """What a call is about. For a route that the environment does not model, the path tells."""
        route = self._route(call)
        return self._kinds.get(route.get("type")) or Kind(
            noun_of(route.get("path", "") if call.operation else call.path)
        )

    def volatile_at(self, call: Call) -> set[str]:
        return {pointer.rpartition("/")[2] for pointer in self._route(call).get("volatile", ())}

    def is_starting(self, noun: Noun, pointer: Pointer, value: Json) -> bool:
        return (noun, pointer, text_of(value)) in self._starting

    def in_path(self, collection: str) -> list[tuple[Noun, Pointer]]:
        """What the segment after `collection` may name."""
        noun = stems(collection)
        return [(noun, kind.identity) for kind in self._kinds.values() if kind.noun == noun] or [(noun, ("id",))]

    def named(self, name: str, own: Kind) -> list[tuple[Noun, Pointer]]:
        """What a member or a query key called `name` may refer to, in a call about `own`."""
        subject = stems(name) - ID_WORDS
        learned = self._references.get(subject, []) if subject else []
        if subject <= {"parent"}:
            subject = own.noun
        kinds = [kind for kind in (*self._kinds.values(), own) if subject and subject <= kind.noun]
        by_habit = [(kind.noun, pointer) for kind in kinds for pointer in (("id",), kind.identity)]
        return [*learned, *by_habit, (subject, ("id",))]

    def _route(self, call: Call) -> Json:
        plain = routed(self._environment, call.method, call.url, call.body, dict(call.headers))
        return self._routes.get(plain.tool, {}) if plain else {}


def noun_of(path: str) -> Noun:
    """Of the last segment that is a word, and neither an id nor a parameter."""
    names = (segment.partition(".")[0] for segment in reversed(path.split("/")))
    return stems(next((name for name in names if name.replace("-", "").replace("_", "").isalpha()), ""))


def _kind(row: Json) -> Kind:
    generated = tuple(map(parse_pointer, row["generated"]))
    identity = parse_pointer(row["id_pointer"] or "/id")
    # With no served create the environment generates nothing, but the application still does.
    if identity not in generated and stems(identity[-1]) & ID_WORDS:
        generated += (identity,)
    return Kind(noun_of(row["collection_template"]), identity, generated)
