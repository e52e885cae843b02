"""A task's `answer` with what the state knows of it: its other names, and the candidates that it must be told from."""

import re

from statecast.errors import TaskError
from statecast.grade.ground import Ground, columns_of
from statecast.grade.rubric.answers import name_words
from statecast.grade.rubric.things import Thing, World
from statecast.grade.rubric.values import overlaps, pointer_of
from statecast.values import Json, quoted, text_of
from statecast.values.words import words

_NAMES = frozenset({"name", "fullname", "displayname", "display", "login", "username", "title", "subject", "label"})
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,6})?")


def pose(value: Json, prompt: str, ground: Ground, end: World) -> tuple[dict[str, Json], bool]:
    """The terms of a `Question`, and whether the state holds the answer only as a guess."""
    wanted = list(dict.fromkeys(map(text_of, value))) if isinstance(value, list) else [text_of(value)]
    if isinstance(value, bool | int | float):
        return {"value": value, "prompt": prompt, "names": [], "rivals": []}, False
    names: dict[str, list[str]] = {text: [text] for text in wanted}
    rivals: dict[str, None] = {}
    is_certain: dict[str, bool] = {}
    tables = [ground.columns, columns_of(list(end.changed.values()))]
    for text in wanted:
        if not name_words(text):
            raise TaskError(f"/answer: {quoted(text)} has no word or number that an agent could say")
        for column in [column for table in tables for column, values in table.items() if text in values]:
            is_name = len(column[1]) == 1 and "".join(words(column[1][0])) in _NAMES
            for held, things in (pair for table in tables for pair in table.get(column, {}).items()):
                others = [name for thing in things for name in _names_of(thing)] if is_name else []
                rivals |= dict.fromkeys([held, *others])
                if held == text:
                    names[text] += [name for name in others if len(things) == 1 and name not in prompt]
                    sure = any(not any(overlaps(g, pointer_of(column[1])) for g in t.guesses) for t in things)
                    is_certain[text] = is_certain.get(text, False) or sure
    if isinstance(value, str) and all(_DECIMAL.fullmatch(text) for text in (value, *rivals)):
        value = float(value) if "." in value else int(value)
    value = wanted if isinstance(value, list) else value
    terms = {"value": value, "prompt": prompt, "names": list(names.values()), "rivals": list(rivals)}
    return terms, not all(is_certain.values())


def as_said(value: Json) -> str:
    """The plainest text that gives this answer."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(as_said, value)) or "none" if isinstance(value, list) else text_of(value)


def _names_of(thing: Thing) -> list[str]:
    """A person goes by a login and by a full name."""
    texts = {"".join(words(name)): value for name, value in thing.fields.items() if value and isinstance(value, str)}
    full = [f"{texts['firstname']} {texts['lastname']}"] if {"firstname", "lastname"} <= texts.keys() else []
    return [value for name, value in texts.items() if name in _NAMES] + full
