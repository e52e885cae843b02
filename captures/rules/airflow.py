"""Model-written rules for Apache Airflow's REST API (v2): variables, pools and connections."""

import json
import re
from collections import namedtuple

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
VARIABLES = rules.type("/api/v2/variables", id="key")
POOLS = rules.type("/api/v2/pools", id="name")
CONNECTIONS = rules.type("/api/v2/connections", id="connection_id")

DEFAULT_POOL = "default_pool"
MASK = "***"
SENSITIVE = (
    "access_token",
    "api_key",
    "apikey",
    "authorization",
    "passphrase",
    "passwd",
    "password",
    "private_key",
    "secret",
    "token",
    "keyfile_dict",
    "service_account",
)
PAGING = ["order_by", "limit", "offset"]
SLOT_COUNTS = ("occupied_slots", "running_slots", "queued_slots", "scheduled_slots", "deferred_slots")
RENAME_ERRORS = {
    "variables": "Invalid body, key from request body doesn't match uri parameter",
    "pools": "Invalid body, pool name from request body doesn't match uri parameter",
    "connections": "The connection_id in the request body does not match the URL parameter",
}


# What callers see


def is_sensitive(name):
    return any(word in name.lower() for word in SENSITIVE)


def redact(value, name=""):
    if isinstance(value, dict):
        return {key: redact(member, name if is_sensitive(name) else key) for key, member in value.items()}
    if isinstance(value, list):
        return [redact(member, name) for member in value]
    return MASK if isinstance(value, str) and is_sensitive(name) else value


def redact_text(text, name=""):
    """Text that holds JSON is redacted member by member, and written out anew."""
    if not isinstance(text, str):
        return text
    try:
        parsed = json.loads(text)
    except ValueError:
        return redact(text, name)
    return guess(MASK) if is_sensitive(name) else json.dumps(redact(parsed))


def show_variable(variable):
    value = variable["value"]
    shown = redact_text(value, variable["key"]) if isinstance(value, str) else guess(json.dumps(value))
    return variable | {"value": shown, "is_encrypted": True}


def show_pool(pool):
    # No task runs, so every slot is open.
    open_slots = guess(-1) if pool["slots"] == -1 else pool["slots"]
    return pool | dict.fromkeys(SLOT_COUNTS, 0) | {"open_slots": open_slots}


def show_connection(connection):
    password = connection["password"]
    return connection | {"password": MASK if password else password, "extra": redact_text(connection["extra"])}


# The three resources differ only in these particulars. `members` gives the kind of each member of a body.
Resource = namedtuple("Resource", "type noun key members required defaults sortable pattern plural_keys show")
RESOURCES = {
    "variables": Resource(
        VARIABLES,
        "Variable",
        "key",
        members={"key": str, "value": object, "description": str, "team_name": str},
        required=("key", "value"),
        defaults={},
        sortable=("key", "id", "_val", "description", "is_encrypted", "team_name"),
        pattern="variable_key_pattern",
        plural_keys="variables with these keys",
        show=show_variable,
    ),
    "pools": Resource(
        POOLS,
        "Pool",
        "name",
        members={"name": str, "slots": int, "description": str, "include_deferred": bool, "team_name": str},
        required=("name", "slots"),
        defaults={"include_deferred": False},
        sortable=("id", "pool", "name"),
        pattern="pool_name_pattern",
        plural_keys="pools with these pool names",
        show=show_pool,
    ),
    "connections": Resource(
        CONNECTIONS,
        "Connection",
        "connection_id",
        members=dict.fromkeys(("connection_id", "conn_type", "description", "host", "login", "schema"), str)
        | {"port": int, "password": str, "extra": str, "team_name": str},
        required=("connection_id", "conn_type"),
        defaults={},
        sortable=("conn_id", "connection_id", "conn_type", "description", "host", "port", "id", "team_name"),
        pattern="connection_id_pattern",
        plural_keys="connections with these connection_ids",
        show=show_connection,
    ),
}


@rules.start
def start(store):
    for name, resource in RESOURCES.items():
        listing = rules.capture.find("GET", f"/api/v2/{name}", before_writes=True)[0]
        for entity in listing.answer[name]:
            store.put(resource.type, {member: entity[member] for member in resource.members})


# Validation, in FastAPI's style


def problem(kind, location, message, value, **context):
    return {"type": kind, "loc": location, "msg": message, "input": value} | ({"ctx": context} if context else {})


def reject_if(problems):
    if problems:
        raise Reject(guess(422), {"detail": problems})


def refuse(message):
    raise Reject(guess(400), {"detail": message})


def coerce(value, kind, location, problems):
    """The value as its kind; numbers and flags may come as text."""
    if kind is str and not isinstance(value, str):
        problems.append(problem("string_type", location, "Input should be a valid string", value))
    elif kind is int:
        if re.fullmatch(r"-?\d+(\.0+)?", str(value)):
            return int(str(value).partition(".")[0])
        if isinstance(value, str):
            message = "Input should be a valid integer, unable to parse string as an integer"
            problems.append(problem("int_parsing", location, message, value))
        else:
            problems.append(problem("int_type", location, "Input should be a valid integer", value))
    elif kind is bool:
        word = str(value).lower()
        if word in ("true", "1", "yes", "on", "false", "0", "no", "off"):
            return word in ("true", "1", "yes", "on")
        message = "Input should be a valid boolean, unable to interpret input"
        problems.append(problem("bool_parsing", location, message, value))
    return value


def broken_constraint(member, value, location):
    if member == "connection_id" and isinstance(value, str) and not re.fullmatch(r"[\w.-]+", value):
        pattern = r"^[\w.-]+$"
        message = f"String should match pattern '{pattern}'"
        return [problem("string_pattern_mismatch", location, message, value, pattern=pattern)]
    if member == "slots" and isinstance(value, int) and value < -1:  # -1 means unlimited.
        return [problem("greater_than_equal", location, "Input should be greater than or equal to -1", value, ge=-1)]
    if member == "extra" and isinstance(value, str) and value:
        try:
            json.loads(value)
        except ValueError:
            message = (
                "Value error, The `extra` field must be a valid JSON object (e.g., {'key': 'value'}), "
                "but encountered non-JSON in `extra` field"
            )
            return [problem("value_error", location, message, value, error={})]
    return []


def validated(resource, body, required, at=("body",)):
    if body is None:
        reject_if([problem("missing", [*at], "Field required", None)])
    if not isinstance(body, dict):
        message = "Input should be a valid dictionary or object to extract fields from"
        reject_if([problem("model_attributes_type", [*at], message, body)])
    values, problems = {}, []
    for member, kind in resource.members.items():
        if member not in body:
            if member in required:
                problems.append(problem("missing", [*at, member], "Field required", body))
        elif body[member] is None and member not in required:
            values[member] = None
        else:
            values[member] = coerce(body[member], kind, [*at, member], problems)
            problems += broken_constraint(member, values[member], [*at, member])
    for member, value in body.items():
        if member not in resource.members:
            problems.append(problem("extra_forbidden", [*at, member], "Extra inputs are not permitted", value))
    reject_if(problems)
    if values.get("team_name") is not None:
        reject_if([problem("value_error", [*at], guess("Value error, multi_team mode is disabled"), body, error={})])
    return values


def query_list(call, key):
    value = call.query.get(key, [])
    return value if isinstance(value, list) else [value]


def query_count(call, key, default):
    text, problems = (query_list(call, key) or [default])[-1], []
    count = coerce(text, int, ["query", key], problems)
    if not problems and count < 0:
        message = "Input should be greater than or equal to 0"
        problems.append(problem("greater_than_equal", ["query", key], message, text, ge=0))
    reject_if(problems)
    return count


# Operations that all resources share


def find(resource, store, key):
    if (entity := store.get(resource.type, key)) is None:
        raise Reject(404, {"detail": f"The {resource.noun} with {resource.key}: `{key}` was not found"})
    return entity


def matches(pattern, text):
    """SQL's ILIKE on a substring; "|" separates alternatives, and "~" matches everything."""
    terms = [term.strip() for term in pattern.split("|") if term.strip()] if "|" in pattern else [pattern]
    expression = "|".join(re.escape(term).replace("%", ".*").replace("_", ".") for term in terms)
    return pattern == "~" or re.search(expression, text, re.IGNORECASE) is not None


def ordered(resource, entities, order_by):
    rows = [entity | {"id": position} for position, entity in enumerate(entities)]
    if order_by and order_by[0].startswith("-"):  # Ties go by id, in the direction of the first field.
        rows.reverse()
    for term in reversed(order_by):
        field = term.lstrip("-")
        if field not in resource.sortable:
            refuse(f"Ordering with '{field}' is disallowed or the attribute does not exist on the model")
        field = resource.key if field in ("pool", "conn_id") else field
        rows.sort(key=lambda row: (row.get(field) is not None, row.get(field)), reverse=term.startswith("-"))
    return [entities[row["id"]] for row in rows]


def insert(resource, store, values):
    return store.put(resource.type, dict.fromkeys(resource.members) | resource.defaults | values)


def apply_update(resource, store, entity, values, mask):
    changes = {member: value for member, value in values.items() if not mask or member in mask}
    changes.pop(resource.key, None)
    return store.put(resource.type, entity | changes)


def duplicate_error(resource, store, key):
    if resource.type is VARIABLES:
        return f"The Variable with key: `{key}` already exists"
    # The others leave it to the database, whose error is hidden behind a log id.
    message = (
        "Serious error when handling your request. Check logs for more details - "
        f"you will find it in api server when you look for ID {store.token('oIDmiABa')}"
    )
    return {"reason": "Unique constraint violation", "statement": "hidden", "orig_error": "hidden", "message": message}


def check_pool_update(name, values, mask):
    if name == DEFAULT_POOL:
        if not mask or any(field.strip() not in ("slots", "include_deferred") for field in mask):
            refuse("Only slots and included_deferred can be modified on Default Pool")
        return
    # The body must describe a whole pool, even if the mask picks one member of it.
    sent = {"pool" if member == "name" else member: value for member, value in values.items()}
    missing = [member for member in ("pool", "slots", "include_deferred") if sent.get(member) is None]
    reject_if([problem("missing", [member], "Field required", sent) for member in missing])


def add_routes(name, resource):
    collection, item = f"/api/v2/{name}", f"/api/v2/{name}/{{{resource.key}}}"

    @rules.route("GET", collection, query=[resource.pattern, *PAGING])
    def list_all(call, store):
        limit, offset = min(query_count(call, "limit", 50), 100), query_count(call, "offset", 0)
        pattern = (query_list(call, resource.pattern) or [""])[-1]
        found = [entity for entity in store.all(resource.type) if matches(pattern, entity[resource.key])]
        page = ordered(resource, found, query_list(call, "order_by"))[offset : offset + limit]
        return 200, {name: [resource.show(entity) for entity in page], "total_entries": len(found)}

    @rules.route("POST", collection)
    def create(call, store):
        values = validated(resource, call.body, resource.required)
        if store.get(resource.type, values[resource.key]) is not None:
            raise Reject(409, {"detail": duplicate_error(resource, store, values[resource.key])})
        if not isinstance(values.get("value", ""), str):  # Only text is sure to be stored.
            call.uncertain()
        return 201, resource.show(insert(resource, store, values))

    @rules.route("GET", item)
    def read(call, store):
        return 200, resource.show(find(resource, store, call.path[resource.key]))

    @rules.route("PATCH", item, query=["update_mask"])
    def update(call, store):
        key, mask = call.path[resource.key], query_list(call, "update_mask")
        values = validated(resource, call.body, () if resource.type is POOLS else resource.required)
        if (values.get(resource.key) or key) != key:
            refuse(RENAME_ERRORS[name])
        entity = find(resource, store, key)
        if resource.type is POOLS:
            check_pool_update(key, values, mask)
        if resource.type is VARIABLES and "key" in mask:
            refuse("Update not allowed: the following fields are immutable and cannot be modified: {'key'}")
        return 200, resource.show(apply_update(resource, store, entity, values, mask))

    @rules.route("DELETE", item)
    def delete(call, store):
        key = call.path[resource.key]
        if resource.type is POOLS and key == DEFAULT_POOL:
            raise Reject(400, {"detail": "Default Pool can't be deleted"})
        find(resource, store, key)
        store.delete(resource.type, key)
        return 204, None

    @rules.route("PATCH", collection, unrecorded=resource.type is CONNECTIONS)
    def bulk(call, store):
        results = dict.fromkeys(BULK_ACTIONS)
        for action, entities in bulk_actions(resource, call.body):
            verb = action["action"]
            results[verb] = results[verb] or {"success": [], "errors": []}
            try:
                results[verb]["success"] += BULK_ACTIONS[verb](call, store, resource, action, entities)
            except ActionFailed as failure:
                results[verb]["errors"].append(failure.args[0])
        return 200, results


# Bulk actions. Each succeeds or fails as a whole, and the call answers 200 either way.


class ActionFailed(Exception):
    """Carries the entry for the action's list of errors."""


def fail_if(resource, keys, complaint, status):
    if keys := list(dict.fromkeys(keys)):
        message = f"The {resource.plural_keys}: {{{', '.join(map(repr, keys))}}} {complaint}."
        # The keys are printed as a set, in no fixed order.
        raise ActionFailed({"error": message if len(keys) == 1 else guess(message), "status_code": status})


def bulk_actions(resource, body):
    """Validates every action before any is run."""
    if not isinstance(body, dict) or not isinstance(body.get("actions"), list):
        reject_if([problem("missing", ["body", "actions"], "Field required", body)])
    actions = []
    for index, action in enumerate(body["actions"]):
        at = ["body", "actions", index]
        if not isinstance(action, dict) or action.get("action") not in tuple(BULK_ACTIONS):
            reject_if([problem("union_tag_invalid", at, guess("Input tag does not match any expected tag"), action)])
        at += [action["action"], "entities"]
        if not isinstance(action.get("entities"), list):
            reject_if([problem("missing", at, "Field required", action)])
        entities = [
            {resource.key: entity}
            if action["action"] == "delete" and isinstance(entity, str)
            else validated(resource, entity, resource.required, [*at, position])
            for position, entity in enumerate(action["entities"])
        ]
        actions.append((action, entities))
    return actions


def bulk_create(call, store, resource, action, entities):
    existing = [e[resource.key] for e in entities if store.get(resource.type, e[resource.key]) is not None]
    policy = action.get("action_on_existence", "fail")
    if policy == "fail":
        fail_if(resource, existing, "already exist", 409)
    written = [e for e in entities if policy == "overwrite" or e[resource.key] not in existing]
    for values in written:
        insert(resource, store, values)
    return [values[resource.key] for values in written]


def present(store, resource, action, entities):
    missing = [e[resource.key] for e in entities if store.get(resource.type, e[resource.key]) is None]
    if action.get("action_on_non_existence", "fail") == "fail":
        fail_if(resource, missing, "were not found", 404)
    return [entity for entity in entities if entity[resource.key] not in missing]


def bulk_update(call, store, resource, action, entities):
    found, mask = present(store, resource, action, entities), action.get("update_mask")
    for values in found:
        if resource.type is POOLS and (values["name"] == DEFAULT_POOL or "include_deferred" not in values):
            call.uncertain()  # The stricter checks of a single pool's update may apply here too.
        apply_update(resource, store, store.get(resource.type, values[resource.key]), values, mask)
    return [values[resource.key] for values in found]


def bulk_delete(call, store, resource, action, entities):
    keys = list(dict.fromkeys(entity[resource.key] for entity in present(store, resource, action, entities)))
    if resource.type is POOLS and DEFAULT_POOL in keys:
        call.uncertain()
    for key in keys:
        store.delete(resource.type, key)
    if len(keys) > 1:  # They are deleted in the order of a set.
        call.uncertain("/delete/success/*")
    return keys


BULK_ACTIONS = {"create": bulk_create, "update": bulk_update, "delete": bulk_delete}

for resource_name, particulars in RESOURCES.items():
    add_routes(resource_name, particulars)
