"""Members for a documented write whose schema takes any object: those of the entities that the instance holds."""

from collections import Counter
from collections.abc import Sequence

from statecast.capture.vocabulary import is_wordlike
from statecast.explore.examples import BODY
from statecast.explore.members import may_be_set
from statecast.explore.operations import Operation
from statecast.explore.things import Thing, is_id
from statecast.live.answers import is_key
from statecast.values import Json, Pointer, at, nodes


def fill_in(operation: Operation, found: Sequence[Thing]) -> None:
    """The commonest members are always sent, and the others are tried one by one."""
    if operation.model.is_recorded or operation.deletes or (wrapper := _open_object(operation)) is None:
        return
    entities = [thing.entity for thing in found if thing.kind == operation.kind and isinstance(thing.entity, dict)]
    pairs = [pair for entity in entities for pair in entity.items() if _is_writable(*pair)]
    counts, samples = Counter(name for name, _ in pairs), dict(pairs)
    ids = [name for name in counts if is_id(name, operation.kind)]
    most = max((count for name, count in counts.items() if name not in ids), default=0)
    for name, count in counts.items():
        if name in ids:  # Ids that read as names were chosen by whoever made the entities.
            is_chosen = all(is_wordlike(str(value)) for other, value in pairs if other == name)
            if is_chosen and operation.method == "POST" and not operation.own_place:
                operation.send((*wrapper, name), samples[name])
        elif count == most:
            operation.send((*wrapper, name), samples[name])
        else:
            operation.extras[(*wrapper, name)] = samples[name]


def _open_object(operation: Operation) -> Pointer | None:
    arguments = operation.model.arguments
    inner = [place for place, _ in nodes(arguments[BODY], 1, (BODY,))]
    return next((place for place in [(BODY,), *inner] if at(arguments, place) == {}), None)


def _is_writable(name: str, value: Json) -> bool:
    return bool(value) and all(map(is_key, value)) if isinstance(value, list) else may_be_set(name, value)
