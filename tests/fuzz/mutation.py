"""Mutations that mostly keep JSON valid, since a flipped byte seldom gets past the parser."""

import copy
import json
import random

import atheris

ODD = [
    *(None, True, False, 0, -1, 1, 204, 304, 404, 2**63, 2**64, 10**400, 0.5, 1e308, float("nan"), float("inf")),
    *(
        "",
        " ",
        "/",
        "//",
        "..",
        "%",
        "%2F",
        "{",
        "{id}",
        "{{0/id}}",
        "\0",
        "\ud800",
        "²",
        "٣",
        "🙂",
        "x" * 300,
        "9" * 5000,
    ),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "2026-13-45", "base64", "__proto__", "id", "POST", "DELETE"),
    *([], {}, [[]], [None], [{}], {"id": None}, {"id": []}, {"": ""}, [1, "a", {}]),
]


def mutate(data, max_size, seed):
    chance = random.Random(seed)
    try:
        document = json.loads(data)
        for _ in range(chance.choice((1, 1, 2, 4))):
            document = _changed(document, chance)
        mutated = json.dumps(document).encode()
    except (ValueError, RecursionError):
        return atheris.Mutate(data, max_size)
    return mutated if len(mutated) <= max_size and chance.random() < 0.95 else atheris.Mutate(data, max_size)


def _changed(document, chance):
    root = [document]
    places = list(_places(root))
    # Bodies and URLs are a small part of a HAR, and nearly all of what is learned from it.
    telling = [place for place in places if place[1] in ("text", "url")]
    parent, key = chance.choice(telling if telling and chance.random() < 0.6 else places)
    value, roll = parent[key], chance.random()
    if isinstance(value, str) and value.startswith(("{", "[")) and roll < 0.85:
        parent[key] = json.dumps(_changed(json.loads(value), chance))
    elif isinstance(value, str) and roll < 0.6:
        parent[key] = _changed_text(value, chance)
    elif roll < 0.15 and parent is not root:
        del parent[key]
    elif roll < 0.25 and isinstance(parent, list) and parent is not root:
        parent.insert(chance.randrange(len(parent)), copy.deepcopy(value))
    elif roll < 0.25 and isinstance(parent, dict):
        parent[str(chance.choice(ODD))] = parent.pop(key)
    elif chance.random() < 0.4:
        other, name = chance.choice([place for place in places if place[1] == key] if chance.random() < 0.6 else places)
        parent[key] = copy.deepcopy(other[name])
    else:
        parent[key] = copy.deepcopy(chance.choice(ODD))
    return root[0]


def _changed_text(text, chance):
    if chance.random() < 0.5:
        segments = text.split("/")
        segments[chance.randrange(len(segments) // 2, len(segments))] = str(chance.choice(ODD))
        return "/".join(segments)
    data = text.encode(errors="replace")
    return atheris.Mutate(data, len(data) + 16).decode(errors="surrogateescape")


def _places(parent):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(value, dict | list):
            yield from _places(value)
