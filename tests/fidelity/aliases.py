"""A copy makes its own ids and times. Aliases say which stand for the application's, so later calls can name them."""

import re
from dataclasses import replace
from urllib.parse import quote, unquote


class Aliases:
    def __init__(self):
        self.tokens = {}  # Values that are unique wherever they appear, such as UUIDs.
        self.serials = {}  # Small numbers, which mean something only with their collection's name.

    def request(self, request):
        """The probe's request, in the copy's terms."""
        segments = request.path.split("/")
        for index in range(1, len(segments)):
            segments[index] = self.segment(segments[index], collection=segments[index - 1])
        query = []
        for name, text in request.query:
            query.append((name, str(self.value(int(text) if re.fullmatch(r"[1-9]\d*", text) else text, name))))
        names = [segment for segment in request.segments if not segment.isdecimal()]
        collection = names[-1] if names else ""
        return replace(
            request,
            path="/".join(segments),
            query=tuple(query),
            body=self.value(request.body, collection, collection),
            headers=tuple((name, self.text(text)) for name, text in request.headers),
        )

    def segment(self, segment, collection):
        number, dot, suffix = segment.partition(".")
        if number.isdecimal():
            return f"{self.number(int(number), collection)}{dot}{suffix}"
        text = self.text(unquote(segment))
        return segment if text == unquote(segment) else quote(text, safe="")

    def value(self, value, name, collection=""):
        if isinstance(value, list):
            return [self.value(member, name, collection) for member in value]
        if isinstance(value, dict):
            members = {}
            for key, member in value.items():
                members[self.text(key)] = self.value(member, name if key == "id" else key, collection)
            return members
        if isinstance(value, str):
            return self.text(value)
        return self.number(value, name, collection) if type(value) is int else value

    def number(self, number, name, collection=""):
        """A member's name says which collection its number belongs to: `label_ids` holds those of `labels`."""
        words = [word for word in re.findall(r"[A-Za-z][a-z]{2,}", name) if word.lower() != "ids"] or [collection]
        stems = {(collection if word == "parent" else word).lower().rstrip("sy") for word in words} - {""}
        for (owner, theirs), ours in self.serials.items():
            if theirs == number and any(stem in owner.lower() for stem in stems):
                return ours
        return self.tokens.get(number, number)

    def text(self, text):
        if text in self.tokens:
            return self.tokens[text]
        for theirs, ours in self.texts():
            text = text.replace(theirs, ours)
        return text

    def texts(self):
        return [(theirs, ours) for theirs, ours in self.tokens.items() if isinstance(theirs, str)]

    def differ_by_serials(self, theirs, ours):
        """Whether two values are the same but for aliased numbers, as `/issues/7` and `/issues/12` may be."""
        known = {(str(number), str(alias)) for (_, number), alias in self.serials.items()}
        their_parts, our_parts = re.split(r"(\d+)", str(theirs)), re.split(r"(\d+)", str(ours))
        if len(their_parts) != len(our_parts):
            return False
        return all(parts[0] == parts[1] or parts in known for parts in zip(their_parts, our_parts, strict=True))
