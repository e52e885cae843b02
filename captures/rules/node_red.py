"""Model-written rules for the Node-RED admin API: flows, inject buttons, global context, the palette and settings."""

import hashlib
import json

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
FLOWS = rules.type("/flow")  # A tab with its nodes, in the order of the flow file.
NODE_SETS = rules.type("/nodes")
CONTEXT = rules.document("/context/global")
RUNTIME = rules.document("/flows/state")
SETTINGS = rules.document("/settings/user")

FIRST_NODES = rules.capture[0].answer["flows"]
FIRST_TABS = [node for node in FIRST_NODES if node["type"] == "tab"]
TAB_OPTIONS = ("info", "disabled", "env")
UNDEFINED = object()  # JavaScript tells an absent value from null.


@rules.start
def start(store):
    for tab in FIRST_TABS:
        store.put(
            FLOWS,
            pick(tab, "id", "label", *TAB_OPTIONS)
            | {
                "nodes": [node for node in FIRST_NODES if node.get("z") == tab["id"]],
            },
        )
    for node_set in rules.capture[7].answer:
        store.put(NODE_SETS, node_set)
    store.put(CONTEXT, {})
    store.put(RUNTIME, rules.capture[4].answer)
    store.put(SETTINGS, rules.capture[6].answer)


def pick(source, *keys):
    return {key: source[key] for key in keys if key in source}


def body_of(call):
    return call.body if isinstance(call.body, dict) else {}


def error(status, code, message):
    return Reject(status, {"code": code, "message": message})


def stringify(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


# Flows


def flow_of(call, store):
    if (flow := store.get(FLOWS, call.path["id"])) is None:
        raise error(404, "not_found", "Error")
    return flow


def all_nodes(store):
    """The flow file: each tab, followed by its nodes."""
    nodes = []
    for flow in store.all(FLOWS):
        nodes += [{"type": "tab"} | pick(flow, "label", "id", *TAB_OPTIONS), *flow["nodes"]]
    return nodes


def build_flow(flow_id, body):
    nodes, configs = body.get("nodes") or [], body.get("configs") or []
    if not all(isinstance(part, list) and all(isinstance(n, dict) for n in part) for part in (nodes, configs)):
        raise error(guess(400), "unexpected_error", guess("invalid nodes"))
    nodes = [node | {"z": flow_id} for node in nodes + configs]
    return {"id": flow_id} | pick(body, "label", *TAB_OPTIONS) | {"nodes": nodes}


@rules.route("GET", "/flows")
def list_flows(call, store):
    nodes = all_nodes(store)
    rev = hashlib.sha256(stringify(nodes).encode()).hexdigest()
    # The revision is a digest of the flow file, so it is unknowable while that holds a random id.
    exact = {flow["id"] for flow in store.all(FLOWS)} <= {tab["id"] for tab in FIRST_TABS}
    return 200, {"flows": nodes, "rev": rev if exact else guess(rev)}


@rules.route("GET", "/flow/{id}")
def get_flow(call, store):
    if call.path["id"] == "global":  # It holds whatever belongs to no tab.
        call.uncertain()
        return 200, {"id": "global"}
    flow = flow_of(call, store)
    if not flow.get("label"):
        flow.pop("label", None)
    # A node without a place on the canvas counts as configuration.
    if configs := [node for node in flow["nodes"] if not ("x" in node and "y" in node)]:
        flow |= {"nodes": [node for node in flow["nodes"] if node not in configs], "configs": configs}
    return 200, flow


@rules.route("POST", "/flow")
def create_flow(call, store):
    body = body_of(call)
    if "nodes" not in body:
        raise error(guess(400), "unexpected_error", "missing nodes property")
    flow = build_flow(store.token(rules.capture[13].answer["id"]), body)
    taken = [node.get("id") for node in all_nodes(store)]
    for node in flow["nodes"]:
        if node.get("id") in taken:
            raise error(400, "unexpected_error", "duplicate id")
        if node.get("type") in ("tab", "subflow"):
            raise error(guess(400), "unexpected_error", f"invalid node type: {node['type']}")
    return 200, {"id": store.put(FLOWS, flow)["id"]}


@rules.route("PUT", "/flow/{id}")
def replace_flow(call, store):
    flow = build_flow(flow_of(call, store)["id"], body_of(call))
    store.delete(FLOWS, flow["id"])  # A replaced flow moves to the end of the file.
    return 200, {"id": store.put(FLOWS, flow)["id"]}


@rules.route("DELETE", "/flow/{id}")
def delete_flow(call, store):
    if call.path["id"] == "global":
        raise error(guess(400), "unexpected_error", "not allowed to remove global")
    store.delete(FLOWS, flow_of(call, store)["id"])
    return 204, None


@rules.route("GET", "/flows/state")
def get_state(call, store):
    return 200, store.get(RUNTIME)


@rules.route("POST", "/flows/state")
def set_state(call, store):
    state = body_of(call).get("state", "")
    if state not in ("start", "stop"):
        raise error(guess(400), "invalid_run_state", guess(f"Cannot change flows runtime state to '{state}'}}"))
    store.put(RUNTIME, {"state": state})
    return 200, {"state": state}


# Running flows


def evaluate(call, store, value, kind, message):
    """The value of a typed property, such as an inject node's payload."""
    if kind in ("msg", "global"):
        return (message if kind == "msg" else store.get(CONTEXT)).get(value, UNDEFINED)
    if kind == "date":
        return store.now(like=1767225600000)
    if kind == "bool":
        return str(value).lower() == "true"
    if kind in ("num", "json"):
        try:
            return json.loads(str(value))
        except ValueError:
            call.uncertain()
            return UNDEFINED
    return value if kind in ("str", None) else guess(value)


def apply_rule(call, store, rule, message):
    scope = rule.get("pt", "msg")
    if scope == "flow":  # No route shows a flow's own context.
        return
    if rule.get("t") not in ("set", "delete"):
        call.uncertain()
        return
    value = evaluate(call, store, rule.get("to"), rule.get("tot"), message) if rule["t"] == "set" else UNDEFINED
    target = store.get(CONTEXT) if scope == "global" else message
    if value is UNDEFINED:
        target.pop(rule.get("p"), None)
    else:
        target[rule.get("p")] = value
    if scope == "global":
        store.put(CONTEXT, target)


def deliver(call, store, running, node, message, trail=()):
    """Runs one node, then those that it is wired to."""
    kind = node.get("type")
    if kind == "inject":
        payload_type = node.get("payloadType") or ("str" if node.get("payload") else "date")
        message["payload"] = evaluate(call, store, node.get("payload", ""), payload_type, message)
        message |= pick(node, "topic")
    elif kind == "change":
        for rule in node.get("rules", []):
            apply_rule(call, store, rule, message)
    elif kind not in ("debug", "junction", "comment"):
        call.uncertain()  # Other nodes may compute anything.
    trail = (*trail, node["id"])
    for output in node.get("wires", []):
        for target in output:
            if target in running and target not in trail:
                deliver(call, store, running, running[target], dict(message), trail)


@rules.route("POST", "/inject/{id}")
def inject(call, store):
    flows = [flow for flow in store.all(FLOWS) if not flow.get("disabled")]
    running = {node.get("id"): node for flow in flows for node in flow["nodes"] if not node.get("d")}
    if all(node.get("id") != call.path["id"] for node in all_nodes(store)):
        raise Reject(404, "Not Found")
    if call.path["id"] not in running or store.get(RUNTIME)["state"] == "stop":
        raise Reject(guess(404), "Not Found")  # Only a running node can be found.
    available = [kind for node_set in store.all(NODE_SETS, enabled=True) for kind in node_set["types"]]
    if any(node.get("type") not in available for node in running.values()):
        call.uncertain()  # Deployed flows wait for missing types before they start.
    deliver(call, store, running, running[call.path["id"]], {})
    return 200, "OK"


# Global context


def encode(value):
    """A value as the editor's context sidebar receives it."""
    if value is UNDEFINED:
        return {"msg": "(undefined)", "format": "undefined"}
    if value is None:
        return {"msg": "(undefined)", "format": "null"}
    if isinstance(value, str):
        return {"msg": value, "format": f"string[{len(value)}]"}
    kinds = {bool: "boolean", int: "number", float: "number", dict: "Object"}
    kind = f"array[{len(value)}]" if isinstance(value, list) else kinds.get(type(value), guess("Object"))
    return {"msg": stringify(value), "format": kind}


@rules.route("GET", "/context/global")
def list_context(call, store):
    return 200, {"memory": {key: encode(value) for key, value in store.get(CONTEXT).items()}}


@rules.route("GET", "/context/global/{key}")
def get_context(call, store):
    return 200, encode(store.get(CONTEXT).get(call.path["key"], UNDEFINED))


@rules.route("DELETE", "/context/global/{key}")
def delete_context(call, store):
    store.put(CONTEXT, {key: value for key, value in store.get(CONTEXT).items() if key != call.path["key"]})
    return 204, None


# The palette


def node_set_of(call, store):
    if (node_set := store.get(NODE_SETS, call.path["id"])) is not None:
        return node_set
    if "/" not in call.path["id"]:
        raise error(guess(404), "not_found", guess("Module not found"))
    raise error(404, "not_found", "Node not found")


@rules.route("GET", "/nodes")
def list_node_sets(call, store):
    return 200, store.all(NODE_SETS)


@rules.route("GET", "/nodes/{id+}")
def get_node_set(call, store):
    if sets := store.all(NODE_SETS, module=call.path["id"]):  # A whole module, which no record shows.
        call.uncertain()
        return 200, {"name": call.path["id"], "nodes": sets} | pick(sets[0], "version", "local", "user")
    return 200, node_set_of(call, store)


@rules.route("PUT", "/nodes/{id+}")
def switch_node_set(call, store):
    if "enabled" not in body_of(call):
        raise error(guess(400), "invalid_request", "Invalid request")
    node_set, enabled = node_set_of(call, store), bool(call.body["enabled"])
    if enabled == node_set["enabled"]:
        return 200, node_set
    used = [node.get("type") for node in all_nodes(store) if node.get("type") in node_set["types"]]
    if used and not enabled:
        raise error(400, "type_in_use", "Type in use: " + ", ".join(dict.fromkeys(used)))
    node_set = store.put(NODE_SETS, node_set | {"enabled": enabled})
    # The two directions answer with different members.
    return 200, node_set | {"loaded": True} if enabled else {k: v for k, v in node_set.items() if k != "version"}


# Editor settings


def merge(target, changes):
    """Objects merge at every depth, null removes a member, and anything else replaces it."""
    for key, value in changes.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict) and isinstance(target.get(key), dict):
            merge(target[key], value)
        else:
            target[key] = value
    return target


@rules.route("GET", "/settings/user")
def get_settings(call, store):
    return 200, store.get(SETTINGS)


@rules.route("POST", "/settings/user")
def update_settings(call, store):
    store.put(SETTINGS, merge(store.get(SETTINGS), body_of(call)))
    return 204, None
