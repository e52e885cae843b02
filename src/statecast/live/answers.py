"""Where an answer holds its entities, judged from that answer alone."""

from statecast.capture.vocabulary import identity_rank, is_identity, suggests_identity
from statecast.values import Json, Pointer, kind_of, nodes

_DEPTH = 3
_BESIDE_THE_POINT = frozenset({"errors", "warnings", "links", "_links", "meta", "permissions", "included"})


def identity_of(entity: Json) -> str | None:
    """The name of the member that most likely says which entity this is."""
    if not isinstance(entity, dict):
        return None
    names = [name for name, value in entity.items() if suggests_identity(name) and is_key(value)]
    return min(names, key=identity_rank, default=None)


def is_key(value: Json) -> bool:
    return kind_of(value) in ("string", "number") and value != ""


def place_of_entity(answer: Json) -> Pointer:
    """Inside its wrappers, as in {"data": {…}}. Empty when it has none."""
    place: Pointer = ()
    while isinstance(answer, dict) and len(place) < _DEPTH:
        objects = [name for name, value in answer.items() if isinstance(value, dict) and name not in _BESIDE_THE_POINT]
        is_named = is_identity(identity_of(answer) or "") and "jsonrpc" not in answer
        if len(objects) != 1 or is_named or len(answer) > 4:
            break
        place, answer = (*place, objects[0]), answer[objects[0]]
    return place


def listed(answer: Json) -> list[Json] | None:
    """The members of a list, bare or in an envelope. None for any other answer."""
    if isinstance(answer, list):
        return answer
    if not isinstance(answer, dict) or (is_identity(identity_of(answer) or "") and "jsonrpc" not in answer):
        return None
    for place, value in nodes(answer, _DEPTH):
        if isinstance(value, list) and _BESIDE_THE_POINT.isdisjoint(place):
            return value if len(place) == 1 else listed(answer[place[0]])
    return None
