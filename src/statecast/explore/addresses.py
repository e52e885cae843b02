"""Putting things into a call's arguments."""

from statecast.explore.examples import PATH
from statecast.explore.nouns import terms
from statecast.explore.operations import Operation, Reference
from statecast.explore.things import Context, Thing, fields_of, keys_of
from statecast.live.answers import is_key
from statecast.values import Json, at, put, text_of


def spelling(reference: Reference, thing: Thing, model: Json) -> Json:
    """How a call names `thing`, in the JSON type of `model`. None if that is not known."""
    value = thing.value(reference.key.fields[0])
    if not is_key(value):
        return None
    if reference.frame != ("", ""):
        return text_of(value).join(reference.frame)
    if isinstance(model, str):
        return text_of(value)
    return int(value) if isinstance(model, int) and text_of(value).isdecimal() else value


def addressed(operation: Operation, context: Context, arguments: Json = None) -> Json:
    """The arguments of a read, about these things. None if it needs one that is not among them."""
    arguments = arguments or operation.model.arguments
    for place, reference in operation.references.items():
        model = at(operation.model.arguments, place)
        first = next(iter(model), None) if isinstance(model, list) else model
        if thing := context.get(reference.kind):
            value = spelling(reference, thing, first)
        else:
            value = _mentioned(reference, context)
        if value is None:
            return None
        arguments = put(arguments, place, [value] if isinstance(model, list) else value)
    return None if "" in arguments[PATH] else arguments


def _mentioned(reference: Reference, context: Context) -> Json:
    """A task that was listed by itself still has a `project_id`."""
    wanted = (*reference.kind, *terms(reference.key.fields[0])[-1:])
    for thing in reversed(list(context.values())):
        for name, value in thing.fields.items():
            if terms(name) in (wanted, reference.kind) and is_key(value):
                return value
    return None


def is_same(thing: Thing, entity: Json) -> bool:
    """Whether an answer shows this very thing."""
    shown = fields_of(entity)
    shared = [name for name in keys_of(shown, thing.kind) if is_key(thing.value(name))][:2]
    return bool(shared) and all(text_of(shown[name]).lower() == text_of(thing.value(name)).lower() for name in shared)
