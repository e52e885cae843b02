"""Finding entities inside one route's answers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from statecast.learn import names, priors
from statecast.model.types import identity_in
from statecast.values import Json, Pointer, at, nodes, text_of
from statecast.values.words import akin, stems


def is_name(value: Json) -> bool:
    """Whether a value could name an entity."""
    return isinstance(value, str | int) and not isinstance(value, bool)


def holders(answer: Json) -> list[tuple[Pointer, dict[str, Json]]]:
    """Where one entity may be: the root, one member, or the only element of an array at either place."""
    found = []
    for pointer, value in [((), answer), *nodes(answer, 1)]:
        if isinstance(value, list) and len(value) == 1:
            pointer, value = (*pointer, 0), value[0]
        if isinstance(value, dict):
            found.append((pointer, value))
    return found


def places_of(value: Json, text: str, depth: int = 2) -> list[Pointer]:
    return [pointer for pointer, member in nodes(value, depth) if is_name(member) and text_of(member) == text]


def identity_places(answers: Sequence[tuple[Json, str]], hint: object) -> list[tuple[Pointer, Pointer]]:
    """Each entity and field that repeats the requested value in some answer, the likeliest first."""
    counts = Counter(
        (pointer, field)
        for answer, text in answers
        for pointer, holder in holders(answer)
        for field in places_of(holder, text, 2 if pointer else 1)
    )
    return sorted(
        counts,
        key=lambda p: (-counts[p], len(p[1]), p[1][-1] != hint, names.identity_rank(p[1][-1]), len(p[0])),
    )


def array_place(answer: Json, noun: str) -> Pointer | None:
    """Where an answer holds its array of objects, if it holds one that is not empty."""
    if isinstance(answer, list):
        return () if _holds_objects(answer) else None
    if not isinstance(answer, dict) or any(names.identity_rank(name) < 3 for name in answer):
        return None
    arrays = [(pointer, value) for pointer, value in nodes(answer, 2) if _holds_objects(value)]
    named = [each for each in arrays if _is_list_name(each[0][-1], noun)]
    shallow = [each for each in arrays if len(each[0]) == 1 or len(answer) == 1]
    return max(named or shallow, key=lambda each: (-len(each[0]), len(each[1])), default=(None,))[0]


def empty_array_place(answer: Json, noun: str) -> Pointer | None:
    if answer == []:
        return ()
    return next((at for at, value in nodes(answer, 2) if value == [] and _is_list_name(at[-1], noun)), None)


def _is_list_name(name: object, noun: str) -> bool:
    return akin(name, noun) or bool(stems(str(name)) & priors.LIST_MEMBERS)


def _holds_objects(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(element, dict) for element in value)


def usual_identity(lists: Iterable[list[dict[str, Json]]]) -> Pointer | None:
    """The first usual identity name that every listed object carries with a distinct value."""
    filled = [objects for objects in lists if objects]
    if not filled:
        return None
    candidates = [pointer for pointer, _ in nodes(filled[0][0], 2) if names.identity_rank(pointer[-1]) <= 6]
    shallow = [pointer for pointer in candidates if len(pointer) == 1]
    for pointer in sorted(shallow or candidates, key=lambda pointer: names.identity_rank(pointer[-1])):
        ids = [[identity_in(each, (pointer,)) for each in objects] for objects in filled]
        if all(None not in listed and len(set(listed)) == len(listed) for listed in ids):
            return pointer
    return None


def resembles(a: dict[str, Json], b: dict[str, Json], id_pointer: Pointer) -> bool:
    """Whether two objects with one id are the same entity, perhaps shown in different detail.

    Members that are blank or flags in both say nothing, since every type may have them. Small ids are equal by chance,
    so those need a text in common too.
    """
    id_ = at(a, id_pointer)
    own_a, own_b = ({name for name, value in each.items() if _says_something(value)} for each in (a, b))
    shared = [name for name in a.keys() & b.keys() if name in own_a or name in own_b]
    if len(a.keys() & b.keys()) < max(2, 0.6 * min(len(a), len(b))) or len(shared) < 0.6 * min(len(own_a), len(own_b)):
        return False
    equal = [name for name in shared if a[name] == b[name]]
    telling = any(isinstance(a[name], str | dict) and a[name] != id_ and not is_stock(a[name]) for name in equal)
    return len(equal) >= 0.6 * len(shared) and (telling or not text_of(id_).isdigit())


def own_texts(found: dict[str, Json]) -> list[str]:
    """The members that may tell an object from others. `username` beside `user` tells of the user."""
    numbers = ("".join(sorted(names.core(name))) for name, value in found.items() if type(value) is int)
    referents = tuple(filter(None, numbers))
    texts = (name for name, value in found.items() if isinstance(value, str | dict) and _says_something(value))
    return [name for name in texts if not name.lower().startswith(referents)]


def _says_something(value: Json) -> bool:
    return bool(value) and value is not True and not is_stock(value)


def is_stock(value: Json) -> bool:
    return isinstance(value, str) and value.lower() in priors.STOCK_VALUES


def is_briefer(a: dict[str, Json], b: dict[str, Json]) -> bool:
    """Whether nearly all of the smaller object's members are the other's too."""
    return len(a.keys() & b.keys()) >= 0.85 * min(len(a), len(b))
