"""A copy beside a fresh instance of its application: a test says what to call, and the application the rest."""

from functools import cache

from statecast.values import MISSING, at, parse_pointer, put


@cache
def environment_of(used):
    return used().capture.load()


class Twins:
    def __init__(self, used, fresh):
        self.episode, self.live = environment_of(used).episode(), fresh()

    def copy(self, query, **variables):
        return self.episode.request("POST", self.live.PATH, {"query": query, "variables": variables})

    def agree(self, query, uncertain=(), **variables):
        """The copy's data, which must be sure and be the application's, except at the `uncertain` places."""
        answer, expected = self.copy(query, **variables), self.live.answer({"query": query, "variables": variables})
        assert (answer.stale, sorted(answer.uncertain)) == (False, sorted(uncertain)), answer
        body = answer.body
        for pointer in uncertain:
            place = tuple(int(step) if step.isdecimal() else step for step in parse_pointer(pointer))
            assert at(body, place) is not MISSING
            body = put(body, place, at(expected, place))
        assert body == expected, f"{body} is not {expected}"
        return answer.body.get("data")
