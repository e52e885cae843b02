"""Examples made up from an OpenAPI 3 or Swagger 2 document. `jsonref` resolves its references, within the file only."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jsonref
import orjson
import yaml

from statecast.capture.bodies import FORM, media_type_of
from statecast.capture.record import parameters_of
from statecast.capture.vocabulary import LOOKUPS, WRITES
from statecast.errors import UsageError
from statecast.explore.examples import BODY, PATH, QUERY, Example
from statecast.explore.nouns import literals
from statecast.explore.schemas import Sampler
from statecast.values import Json
from statecast.values.words import words

_METHODS = ("get", "post", "put", "patch", "delete")


def documented_in(path: Path) -> list[Example]:
    document = _read(path)
    try:
        examples = list(_examples(jsonref.replace_refs(document, loader=_refuse, merge_props=True)))
    except jsonref.JsonRefError as error:
        raise UsageError(f"{path}: the reference {error.reference['$ref']} leads nowhere in this file") from None
    except (AttributeError, TypeError, KeyError, RecursionError):
        raise UsageError(f"{path} does not follow the OpenAPI specification: check it with a validator") from None
    if not examples:
        raise UsageError(f"{path} has no operation that takes and gives JSON")
    return examples


def _read(path: Path) -> Json:
    try:
        data = path.read_bytes()
        try:
            document = json.loads(data)
        except ValueError:  # Through JSON, so that a date or a status code is text again.
            document = orjson.loads(orjson.dumps(yaml.safe_load(data), option=orjson.OPT_NON_STR_KEYS, default=str))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise UsageError(f"{path} is neither JSON nor YAML" + (f": see line {mark.line + 1}" if mark else "")) from None
    if not (isinstance(document, dict) and {"openapi", "swagger"} & document.keys() and "paths" in document):
        raise UsageError(f"{path} is no OpenAPI document: it needs `paths`, and `openapi` or `swagger`")
    return document


def _refuse(uri: str) -> Json:
    raise ValueError(uri)


def _examples(document: Mapping[str, Any]) -> Iterator[Example]:
    for template, item in document["paths"].items():
        for method in _METHODS if template.startswith("/") else ():
            if method in item and not item[method].get("deprecated"):
                parameters = {
                    (p["in"], p["name"]): p for p in [*item.get("parameters", ()), *item[method].get("parameters", ())]
                }
                yield from _example(method.upper(), _base(document) + template, item[method], list(parameters.values()))


def _base(document: Mapping[str, Any]) -> str:
    """Only the path of the first server counts. Calls go to --live."""
    server: Json = next(iter(document.get("servers") or ()), {})
    variables = server.get("variables", {})
    url = re.sub(r"\{(\w+)\}", lambda found: str(variables.get(found[1], {}).get("default", "")), server.get("url", ""))
    base = (document.get("basePath") or urlsplit(url).path).strip("./")
    return f"/{base}" if base else ""


def _example(method: str, template: str, operation: Mapping[str, Any], parameters: list[Any]) -> Iterator[Example]:
    media_type, schema = _request(operation, parameters)
    responses = operation.get("responses", {})
    status = min((code for code in responses if re.fullmatch(r"2\d\d", code)), default="200")
    response = responses.get(status) or {}
    shown = _of_json(_content(response)) or (None, response.get("schema"))
    is_file = "content" in response and response["content"] and not shown[0]
    if media_type is None or (method == "GET" and is_file):
        return
    sampler, last = Sampler(), words(literals(template)[-1])
    looks_up = method == "POST" and not LOOKUPS.isdisjoint(last) and WRITES.isdisjoint(last)
    writes = method != "GET" and not looks_up
    in_query = {p["name"]: p.get("schema", p) for p in parameters if p["in"] == "query"}
    required = [p["name"] for p in parameters if p["in"] == "query" and p.get("required")]
    arguments = {
        PATH: [""] * len(parameters_of(template)),
        QUERY: sampler.request({"properties": in_query, "required": required}, (QUERY,)),
        BODY: sampler.request(schema, (BODY,), is_entity=writes) if schema is not None else None,
    }
    yield Example(
        method,
        template,
        arguments,
        writes,
        status=201 if "201" in responses else int(status),
        answer=sampler.answer(shown[1]),
        media_type=media_type,
        is_documented=True,
        optional=sampler.optional,
        choices=sampler.choices,
    )


def _request(operation: Mapping[str, Any], parameters: list[Any]) -> tuple[str | None, Any]:
    """The body's media type, which is None for one that cannot be made up, and its schema."""
    if content := _content(operation.get("requestBody", {})):
        return _of_json(content) or ((FORM, content[FORM].get("schema", {})) if FORM in content else (None, None))
    if fields := [parameter for parameter in parameters if parameter["in"] == "formData"]:
        schema = {
            "properties": {p["name"]: p for p in fields},
            "required": [p["name"] for p in fields if p.get("required")],
        }
        return None if any(field.get("type") == "file" for field in fields) else FORM, schema
    return "", next((parameter["schema"] for parameter in parameters if parameter["in"] == "body"), None)


def _content(message: Mapping[str, Any]) -> dict[str, Any]:
    """Descriptions by bare media type: a document may write one in any case, and with a charset."""
    return {media_type_of(name): described for name, described in message.get("content", {}).items()}


def _of_json(content: Mapping[str, Any]) -> tuple[str, Any] | None:
    for media_type, described in content.items():
        if "json" in media_type or media_type == "*/*":
            return media_type if "*" not in media_type else "", described.get("schema", {})
    return None
