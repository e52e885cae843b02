"""New values that look like the recorded ones: plain, plausible, distinct, and the same for one seed."""

import re
from collections.abc import Callable, Iterable
from random import Random

from statecast.values import Json
from statecast.values.clocks import read_clock
from statecast.values.words import UUID, looks_random

_QUALITIES = """amber autumn bold brisk calm cedar clear coastal copper crisp early eastern fair gentle golden granite
hazel humble ivory keen level lively lunar maple mellow misty modest nimble northern olive patient plain polar quiet
rapid rustic sandy silver solar steady sunny swift tidy upper velvet vivid western willow winter woven young zesty"""
_OBJECTS = """anchor archway badger basket beacon bridge canal canyon compass cottage delta engine falcon ferry forest
garden glacier heron island journal kettle ladder lagoon lantern meadow mosaic orchard otter parcel pebble quarry
ribbon river saddle signal station summit terrace thistle tunnel valley voyage wagon window yard zenith"""
_DAY = 86400
_TRIES = 40


class Inventor:
    def __init__(self, seed: int, origin: str) -> None:
        self.random = Random(seed)
        self._origin = origin
        self._taken: set[str] = set()
        self._made: set[Json] = set()

    def avoid(self, values: Iterable[Json]) -> None:
        self._taken.update(str(value).lower() for value in values if isinstance(value, str | int | float))

    def made(self, text: str) -> bool:
        return text in self._made

    def like(self, model: Json, *, is_name: bool = False) -> Json:
        """A text in a syntax that is not understood stays as it is, unless it is a name, which must be new."""
        if isinstance(model, bool):
            return self.random.random() < 0.5
        if clock := read_clock(model):
            instant, form = clock
            return self._new(lambda tries: form.write(instant + _DAY * self.random.randint(1, 60 + tries * 9)))
        if isinstance(model, int | float):
            return self._new(lambda tries: self._number(model, tries, is_name))
        if isinstance(model, str) and (make := self._maker(model, is_name)):
            return self._new(make)
        return model

    def missing(self, model: Json) -> Json:
        """An id that names nothing."""
        if isinstance(model, int) or str(model).isdecimal():
            return type(model)(self._new(lambda _: self.random.randint(900_000, 999_999)))
        return self.like(model, is_name=True)

    def _new(self, make: Callable[[int], Json]) -> Json:
        for tries in range(_TRIES):
            if str(value := make(tries)).lower() not in self._taken:
                break
        self.avoid([value])
        self._made.add(value)
        return value

    def _number(self, model: float, tries: int, is_name: bool) -> float:
        if is_name:  # Far from the ids in use.
            return self.random.randint(70_000, 99_999)
        if isinstance(model, float):
            return round(self.random.uniform(0.05, 0.99) * max(abs(model) * 2 * (model > 1), 1), 2)
        low, high = max(model // 2, 2), max(model * 2, 9 + tries)
        return self.random.randint(low, high) if model >= 0 else model

    def _maker(self, model: str, is_name: bool) -> Callable[[int], Json] | None:
        if re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", model):
            return lambda tries: f"{self._words('.', tries)}@example.com"
        if re.match(r"https?://", model):  # Should the application fetch it, it only calls itself.
            return lambda tries: f"{self._origin}/{self._words('-', tries)}"
        if UUID.fullmatch(model):
            return lambda _: model[:15] + self._scrambled(model[15:19]) + model[19:20] + self._scrambled(model[20:])
        if re.fullmatch(r"#[0-9a-fA-F]{3,8}|(?=.*\d)(?=.*[a-f])[0-9a-f]{6,}", model):
            return lambda _: self._scrambled(model)
        if re.fullmatch(r"[1-9]\d{0,8}", model):
            return lambda tries: str(self._number(int(model), tries, is_name))
        if re.fullmatch(r"(?:[^\W_][\w'%-]*[,.:;!?]? )+[\w'%-]+[.!?]?|[A-Z][a-z]+[.!?]?", model):
            if is_name and model.isalpha():  # It may not take a space.
                return lambda tries: self._words(" ", tries).title().replace(" ", "")
            capital, end = model[0].isupper(), model[-1] * (model[-1] in ".!?")
            return lambda tries: (str.capitalize if capital else str)(self._words(" ", tries)) + end
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*|", model) and not looks_random(model):
            joint = next((mark for mark in "-_" if mark in model), "")
            return lambda tries: (str.upper if model.isupper() else str)(self._words(joint, tries))
        return (lambda _: self._scrambled(model, "bcdfghjklmnpqrstvwxz")) if is_name else None

    def _words(self, joint: str, tries: int) -> str:
        chosen = [self.random.choice(text.split()) for text in (_QUALITIES, _OBJECTS, *[_OBJECTS] * (tries > 9))]
        return joint.join(chosen)

    def _scrambled(self, text: str, letters: str = "abcdef") -> str:
        def other(found: re.Match[str]) -> str:
            character = self.random.choice("123456789" if found[0].isdigit() else letters)
            return character.upper() if found[0].isupper() else character

        return re.sub(r"[A-Za-z0-9]", other, text)
