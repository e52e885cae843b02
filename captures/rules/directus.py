"""Model-written rules for a Directus bookshop: genres, authors, books, reviews and the settings."""

import json
import operator
import re

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)

# Many-to-one fields, and the collections that they name.
PARENTS = {"genres": {}, "authors": {}, "books": {"author": "authors", "genre": "genres"}, "reviews": {"book": "books"}}
TYPES = {
    name: rules.type(f"/items/{name}", references={field: f"/items/{parent}" for field, parent in parents.items()})
    for name, parents in PARENTS.items()
}
SETTINGS = rules.document("/settings")

COLUMNS = {
    "genres": {"id": "integer", "name": "text", "shelf": "text"},
    "authors": {"id": "uuid", "name": "text", "country": "text"},
    "books": {
        "id": "integer",
        "date_created": "time",
        "date_updated": "time",
        "title": "text",
        "status": "text",
        "price": "float",
        "stock": "integer",
        "author": "uuid",
        "genre": "integer",
    },
    "reviews": {"id": "integer", "date_created": "time", "book": "integer", "stars": "integer", "text": "text"},
}
CHILDREN = {("authors", "books"): ("books", "author")}  # One-to-many fields, and the field that points back.
DEFAULTS = {"books": {"status": "draft", "stock": 0}}
LIKELY_REQUIRED = {"genres": "name", "authors": "name", "books": "title"}
TIME = "2026-12-25T11:00:43.246Z"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@rules.start
def start(store):
    for name, columns in COLUMNS.items():
        for item in rules.capture.find("GET", f"/items/{name}", before_writes=True)[0].answer["data"]:
            store.put(TYPES[name], {column: item[column] for column in columns})
    store.put(SETTINGS, rules.capture.find("GET", "/settings", before_writes=True)[0].answer["data"])


# Errors


def error(status, code, message, **extensions):
    return Reject(status, {"errors": [{"message": message, "extensions": extensions | {"code": code}}]})


def forbidden(status=403):
    """A missing item looks the same as one that may not be seen."""
    return error(status, "FORBIDDEN", "You don't have permission to access this.")


def unknown_field(name, field):
    reason = (
        f'You don\'t have permission to access field "{field}" in collection "{name}" or it does not exist. '
        "Queried in root."
    )
    return error(guess(403), "FORBIDDEN", reason, reason=reason)


def invalid_payload(reason):
    return error(guess(400), "INVALID_PAYLOAD", f"Invalid payload. {reason}.", reason=reason)


def invalid_query(reason):
    return error(guess(400), "INVALID_QUERY", f"Invalid query. {reason}.", reason=reason)


# Fields and relations


def number(value):
    """Numeric text as a number, as SQLite reads it; anything else as it is."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def cast(name, field, value):
    return number(value) if COLUMNS[name].get(field) in ("integer", "float") else value


def rank(value):
    """SQLite's order: nulls, then numbers, then text."""
    if value is None:
        return 0, 0
    return (1, value) if isinstance(value, (int, float)) else (2, str(value))


def items(store, name, /, **where):
    return sorted(store.all(TYPES[name], **where), key=lambda item: item["id"])


def field_names(name):
    return [*COLUMNS[name], *(field for owner, field in CHILDREN if owner == name)]


def related(store, name, item, field):
    """The collection that a relation leads to, and the items that it names there."""
    if (name, field) in CHILDREN:
        child, back = CHILDREN[name, field]
        return child, items(store, child, **{back: item["id"]})
    if field not in PARENTS[name]:
        raise unknown_field(name, field)
    parent = PARENTS[name][field]
    return parent, [] if item[field] is None else items(store, parent, id=item[field])


def values_at(store, name, item, path):
    field, *rest = path
    if field in COLUMNS[name] and not rest:
        return [item[field]]
    other, neighbours = related(store, name, item, field)
    return [value for each in neighbours for value in values_at(store, other, each, rest or ["id"])] or [None]


def select(store, name, item, fields):
    """The item with only these fields; a dotted field expands a relation."""
    nested = {}
    for path in fields:
        head, _, rest = path.partition(".")
        for field in field_names(name) if head == "*" else [head]:
            nested.setdefault(field, []).extend([rest] if rest else [])
    shown = {}
    for field, inner in nested.items():
        if field in COLUMNS[name] and not (inner and field in PARENTS[name]):
            shown[field] = item[field]
            continue
        other, neighbours = related(store, name, item, field)
        values = [select(store, other, each, inner) if inner else each["id"] for each in neighbours]
        shown[field] = values if (name, field) in CHILDREN else next(iter(values), None)
    return shown


# Queries

COMPARISONS = {
    "_eq": operator.eq,
    "_neq": operator.ne,
    "_lt": operator.lt,
    "_lte": operator.le,
    "_gt": operator.gt,
    "_gte": operator.ge,
}
TEXT_TESTS = {"contains": operator.contains, "starts_with": str.startswith, "ends_with": str.endswith}
OPERATORS = [
    *COMPARISONS,
    "_in",
    "_nin",
    "_between",
    "_nbetween",
    "_null",
    "_nnull",
    "_empty",
    "_nempty",
    *(f"_{prefix}{test}" for test in TEXT_TESTS for prefix in ("", "i", "n")),
]


def filter_keys(name):
    paths = [f"[{field}]" for field in COLUMNS[name]]
    paths += [f"[{field}][{inner}]" for field, parent in PARENTS[name].items() for inner in COLUMNS[parent]]
    return ["filter", *(f"filter{path}{test}" for path in paths for test in ["", *(f"[{op}]" for op in OPERATORS)])]


def as_list(value):
    parts = value if isinstance(value, list) else [value]
    return [piece for part in parts for piece in (part.split(",") if isinstance(part, str) else [part]) if piece != ""]


def query_list(call, key):
    return [part.strip() for part in as_list(call.query.get(key, call.query.get(f"{key}[]", [])))]


def query_integer(call, key, default, least):
    value = number(call.query.get(key, default))
    if not isinstance(value, int):
        raise invalid_query(f'"{key}" must be a number')
    if value < least:
        raise invalid_query(f'"{key}" must be greater than or equal to {least}')
    return value


def holds(value, test, operand):
    def like_value(other):
        return rank(other if isinstance(value, str) else number(other))

    if test in ("_null", "_nnull", "_empty", "_nempty"):
        absent = value is None or (value == "" and test.endswith("empty"))
        return (absent == (test in ("_null", "_empty"))) == (operand not in (False, "false"))
    if test in ("_eq", "_neq") and operand in (None, "null"):
        return (value is None) == (test == "_eq")
    if value is None:  # In SQL, no comparison with null is true.
        return False
    if test in COMPARISONS:
        return COMPARISONS[test](rank(value), like_value(operand))
    if test in ("_in", "_nin"):
        return (rank(value) in map(like_value, as_list(operand))) == (test == "_in")
    if test in ("_between", "_nbetween"):
        if len(bounds := as_list(operand)) != 2:
            raise invalid_query(f'"{test}" has to be an array of two values')
        return (like_value(bounds[0]) <= rank(value) <= like_value(bounds[1])) == (test == "_between")
    if not (match := re.fullmatch(f"_(n?)i?({'|'.join(TEXT_TESTS)})", test)):
        raise invalid_query(f'"{test}" is not a filter operator')
    return TEXT_TESTS[match[2]](str(value).lower(), str(operand).lower()) != bool(match[1])  # LIKE ignores case.


def passes(store, name, item, condition, path=()):
    def check(key, operand):
        if key in ("_and", "_or"):
            return (all if key == "_and" else any)(passes(store, name, item, part, path) for part in operand)
        if key.startswith("_") and path:
            return any(holds(value, key, operand) for value in values_at(store, name, item, path))
        return passes(store, name, item, operand, (*path, key))

    tests = condition if isinstance(condition, dict) else {"_eq": condition}
    return all(check(key, operand) for key, operand in tests.items())


def filter_of(call):
    try:
        conditions = [json.loads(call.query.get("filter", "{}"))]
    except (TypeError, ValueError):
        raise invalid_query("Invalid JSON for filter object") from None
    for key, value in call.query.items():
        if key.startswith("filter["):
            for part in reversed(re.findall(r"\[([^]]+)]", key)):
                value = {part: value}
            conditions.append(value)
    return {"_and": conditions}


def found_by(name, item, search):
    """Text is searched by substring; numbers and uuids must be equal."""
    return not search or any(
        search.lower() in str(item[field]).lower() if kind == "text" else item[field] == cast(name, field, search)
        for field, kind in COLUMNS[name].items()
        if kind != "time" and item[field] is not None
    )


def show(call, store, name, item):
    return select(store, name, item, query_list(call, "fields") or ["*"])


def show_many(call, store, name, keys):
    return [show(call, store, name, item) for item in items(store, name) if item["id"] in keys]


def list_items(call, store, name):
    everything, condition, search = items(store, name), filter_of(call), call.query.get("search", "")
    found = [item for item in everything if passes(store, name, item, condition) and found_by(name, item, search)]
    for term in reversed(query_list(call, "sort")):
        path = term.lstrip("-").split(".")
        found.sort(key=lambda item: rank(values_at(store, name, item, path)[0]), reverse=term.startswith("-"))
    limit, offset = query_integer(call, "limit", 100, -1), query_integer(call, "offset", 0, 0)
    if (page := query_integer(call, "page", 0, 0)) and limit > 0:
        offset = (page - 1) * limit
    answer = {"data": [show(call, store, name, item) for item in found[offset:][: None if limit == -1 else limit]]}
    if wanted := query_list(call, "meta"):
        counts = {"total_count": len(everything), "filter_count": len(found)}
        answer = {"meta": {key: count for key, count in counts.items() if key in wanted or "*" in wanted}} | answer
    return answer


# Writes


def key_of(name, key):
    key = cast(name, "id", key)
    if not (UUID.fullmatch(str(key)) if COLUMNS[name]["id"] == "uuid" else isinstance(key, int)):
        raise forbidden(guess(403))
    return key


def not_unique(status, name, field, value):
    message = f'Value "{value}" for field "{field}" in collection "{name}" has to be unique.'
    return error(status, "RECORD_NOT_UNIQUE", message, collection=name, field=field, value=value)


def changes_of(store, name, body, creating):
    """The columns that a body sets. Unknown members are ignored, and an object in a relation is saved first."""
    if not isinstance(body, dict):
        raise invalid_payload('"value" must be of type object')
    required = LIKELY_REQUIRED.get(name)
    if required and body.get(required) is None and (creating or required in body):
        kind, complaint = ("nnull", "Value can't be null") if required in body else ("required", "Value is required")
        message = f'Validation failed for field "{required}". {complaint}.'
        raise error(guess(400), "FAILED_VALIDATION", message, field=required, type=kind, path=[])
    changes = {field: cast(name, field, value) for field, value in body.items() if field in COLUMNS[name]}
    for field, parent in PARENTS[name].items():
        if isinstance(changes.get(field), dict):
            changes[field] = upsert(store, parent, changes[field])
    return changes


def save(store, name, item, body):
    for field, parent in PARENTS[name].items():
        if item[field] is not None and not items(store, parent, id=item[field]):
            raise error(400, "INVALID_FOREIGN_KEY", "Invalid foreign key.", collection=None, field=None, value=None)
    if name == "genres" and any(other["id"] != item["id"] for other in items(store, name, name=item["name"])):
        raise not_unique(400, name, "name", item["name"])
    store.put(TYPES[name], item)
    for (owner, field), (child, back) in CHILDREN.items():
        if owner == name and isinstance(body.get(field), list):
            adopt(store, child, back, item["id"], body[field])
    return item["id"]


def adopt(store, child, back, parent_key, entries):
    """A list in a one-to-many field replaces the children: those left out lose their parent."""
    kept = []
    for entry in entries:
        if isinstance(entry, dict):
            kept.append(upsert(store, child, entry | {back: parent_key}))
            continue
        if (item := store.get(TYPES[child], key_of(child, entry))) is None:
            raise forbidden(guess(403))
        if item[back] != parent_key:
            update(store, child, item["id"], {back: parent_key})
        kept.append(item["id"])
    for item in items(store, child, **{back: parent_key}):
        if item["id"] not in kept:
            update(store, child, item["id"], {back: None})


def create(store, name, body):
    changes = changes_of(store, name, body, creating=True)
    item = dict.fromkeys(COLUMNS[name]) | DEFAULTS.get(name, {}) | changes
    if item["id"] is None:
        item["id"] = store.uuid() if COLUMNS[name]["id"] == "uuid" else store.next_id(TYPES[name])
    elif store.get(TYPES[name], key_of(name, item["id"])) is not None:
        raise not_unique(guess(400), name, "id", item["id"])
    if "date_created" in item:
        item["date_created"] = store.now(like=TIME)
    return save(store, name, item, body)


def update(store, name, key, body):
    """Updating a missing item is no error: it changes no row."""
    changes = changes_of(store, name, body, creating=False)
    changes.pop("id", None)
    if (item := store.get(TYPES[name], key)) is not None:
        if "date_updated" in item:
            changes["date_updated"] = store.now(like=TIME) if changes else guess(store.now(like=TIME))
        save(store, name, item | changes, body)
    return key


def upsert(store, name, body):
    if body.get("id") is not None and store.get(TYPES[name], key := key_of(name, body["id"])) is not None:
        return update(store, name, key, body)
    return create(store, name, body)


def delete(store, name, key):
    """The database cascades or clears, so no `date_updated` moves."""
    if store.get(TYPES[name], key) is None:
        return
    store.delete(TYPES[name], key)
    if name == "books":
        for review in items(store, "reviews", book=key):
            store.delete(TYPES["reviews"], review["id"])
    elif name == "authors":
        for book in items(store, "books", author=key):
            store.put(TYPES["books"], book | {"author": None})
    elif name == "genres":  # Presumably like authors; only an unused genre was seen to be deleted.
        for book in items(store, "books", genre=key):
            store.put(TYPES["books"], book | {"genre": guess(None)})


def batch_keys(store, name, body):
    if isinstance(body, dict) and isinstance(body.get("query"), dict):
        condition = body["query"].get("filter", {})
        return [item["id"] for item in items(store, name) if passes(store, name, item, condition)]
    keys = body.get("keys") if isinstance(body, dict) else body
    if not isinstance(keys, list):
        raise invalid_payload('"value" must contain at least one of [keys, query]')
    return [key_of(name, key) for key in keys]


# Routes


def add_routes(name):
    collection, single, fields = f"/items/{name}", f"/items/{name}/{{id}}", ["fields", "fields[]"]
    list_keys = [*fields, "sort", "sort[]", "search", "limit", "offset", "page", "meta", *filter_keys(name)]

    @rules.route("GET", collection, query=list_keys)
    def read_many(call, store):
        return 200, list_items(call, store, name)

    @rules.route("GET", single, query=fields)
    def read_one(call, store):
        if (item := store.get(TYPES[name], call.path["id"])) is None:
            raise forbidden()
        return 200, {"data": show(call, store, name, item)}

    @rules.route("POST", collection, query=fields)
    def create_items(call, store):
        if isinstance(call.body, list):
            return 200, {"data": show_many(call, store, name, [create(store, name, body) for body in call.body])}
        return 200, {"data": show_many(call, store, name, [create(store, name, call.body or {})])[0]}

    @rules.route("PATCH", single, query=fields)
    def update_one(call, store):
        key = update(store, name, key_of(name, call.path["id"]), call.body or {})
        if not (shown := show_many(call, store, name, [key])):
            call.uncertain()  # There is nothing to read back, which gives an empty answer or else a 403.
            return 204, None
        return 200, {"data": shown[0]}

    @rules.route("PATCH", collection, query=fields, unrecorded=name != "books")
    def update_many(call, store):
        if isinstance(call.body, list):
            if not all(isinstance(body, dict) and body.get("id") for body in call.body):
                raise invalid_payload("Item in update misses primary key")
            keys = [update(store, name, key_of(name, body["id"]), body) for body in call.body]
        else:
            keys = batch_keys(store, name, call.body)
            if "data" not in call.body:
                raise invalid_payload('"data" is required')
            for key in keys:
                update(store, name, key, call.body["data"])
        return 200, {"data": show_many(call, store, name, keys)}

    @rules.route("DELETE", single)
    def delete_one(call, store):
        delete(store, name, key_of(name, call.path["id"]))
        return 204, None


for collection_name in COLUMNS:
    add_routes(collection_name)


@rules.route("DELETE", "/items/reviews")
def delete_reviews(call, store):
    for key in batch_keys(store, "reviews", call.body):
        delete(store, "reviews", key)
    return 204, None


@rules.route("GET", "/settings", query=["fields"])
def read_settings(call, store):
    settings, fields = store.get(SETTINGS), query_list(call, "fields") or ["*"]
    for field in fields:
        if field != "*" and field not in settings:
            raise unknown_field("directus_settings", field)
    return 200, {"data": {key: value for key, value in settings.items() if key in fields or "*" in fields}}


@rules.route("PATCH", "/settings", query=["fields"])
def update_settings(call, store):
    settings, body = store.get(SETTINGS), call.body or {}
    if not isinstance(body, dict):
        raise invalid_payload('"value" must be of type object')
    store.put(SETTINGS, settings | {key: value for key, value in body.items() if key in settings and key != "id"})
    return read_settings(call, store)
