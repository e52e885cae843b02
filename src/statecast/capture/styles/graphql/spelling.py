"""A plain request as a GraphQL operation, for whoever plans in plain calls and speaks to the application."""

from __future__ import annotations

from urllib.parse import unquote

from statecast.capture.record import match_template
from statecast.capture.styles.graphql.api import Api
from statecast.capture.styles.graphql.schema import Endpoint, Root, decoded
from statecast.capture.styles.graphql.tools import request_body
from statecast.capture.styles.graphql.writes import Write
from statecast.capture.styles.layer import Request
from statecast.values import MISSING, Json, Pointer, at, put


def spelled(api: Api, request: Request) -> Json:
    """The body of the operation, or None if no root field stands for the request."""
    for key, root in api.roots.items():
        arguments = None
        for write in api.writes.get(key, ()):
            if (id_ := _id_in(write.endpoint, request)) is not None:
                arguments = _of_write(api, root, write, id_, request.body)
        if (finder := api.finders.get(key)) and (id_ := _id_in(finder.shape.item, request)):
            for pointer in (pointer for pointer, name in finder.keys.items() if name == finder.shape.identity):
                arguments = put(
                    {}, pointer, finder.shape.spelled_id(finder.shape.plain_id(id_) if not finder.shape.forms else id_)
                )
                for fixed, value in finder.fixed.items():
                    arguments = put(arguments, fixed, value)
        listing, opaque = root.member.listing, api.opaque.get(key)
        if listing and listing.places and _id_in(listing.endpoint, request) is not None:
            arguments = dict(request.query) or dict(min(root.member.variants, key=lambda variant: len(str(variant))))
        if opaque and _id_in(opaque.endpoint, request) is not None:
            sample = dict(root.member.variants[0])
            is_wrapped = request.body is not None and len(sample) == 1 and isinstance(next(iter(sample.values())), dict)
            arguments = dict.fromkeys(sample, request.body) if is_wrapped else request.body or dict(request.query)
        if arguments is not None:
            return request_body(root, arguments)
    return None


def _id_in(endpoint: Endpoint | None, request: Request) -> str | None:
    """Empty for a request on a route that takes none."""
    if endpoint is None or (endpoint.method, endpoint.operation.name) != (request.method, request.operation):
        return None
    values = match_template(endpoint.template, request.path)
    return None if values is None else "".join(map(unquote, values))


def _of_write(api: Api, root: Root, write: Write, id_: str, body: Json) -> dict[str, Json]:
    shape, selector, example = write.shape, write.selector, dict(root.example[-1].arguments)
    parents = [pointer[:-1] for pointer in write.sources.values() if pointer[-1] != "set"]
    usual = min(parents, key=lambda parent: (-parents.count(parent), len(parent)), default=())
    referring = {member.key({}): member.entity for member in shape.members.values() if member.entity}
    arguments: Json = {}
    for name, value in body.items() if isinstance(body, dict) else ():
        recorded = write.links.get(name)
        named = (other for other in api.entities if decoded(recorded, [other]) != recorded)
        target, pointer = referring.get(name) or next(named, None), write.sources.get(name, (*usual, name))
        given = target.spelled_id(value) if target else value
        arguments = _placed(arguments, pointer, _like(recorded, given))
    if selector and selector.pointer:
        own = shape.spelled_id(id_) if shape.identity in shape.forms else shape.plain_id(id_)
        recorded = at(example, selector.pointer)
        if selector.kind == "filter":
            tests = [test for test in recorded.values() if isinstance(test, dict)] if isinstance(recorded, dict) else []
            own = {shape.identity: _like(recorded.get(shape.identity) or {"_eq": 0}, own) if tests else own}
        arguments = _placed(arguments, selector.pointer, [own] if isinstance(recorded, list) else own)
    if write.each is not None:
        arguments = put(arguments, write.each, [at(arguments, write.each) or {}])
    return dict(arguments)


def _like(recorded: Json, value: Json) -> Json:
    """`value` in the wrappers that a recorded one stood in, such as `{connect: {id: …}}`."""
    if isinstance(recorded, list) and recorded:
        return [_like(recorded[0], element) for element in (value if isinstance(value, list) else [value])]
    if isinstance(recorded, dict) and len(recorded) == 1 and value is not None:
        return {name: _like(inner, value) for name, inner in recorded.items()}
    return value


def _placed(value: Json, pointer: Pointer, new: Json) -> Json:
    """Like `put`, but position 0 makes a list."""
    if not pointer:
        return new
    inner = _placed(at(value, pointer[:1]), pointer[1:], new)
    return [inner] if pointer[0] == 0 else {**({} if value is MISSING else value), pointer[0]: inner}
