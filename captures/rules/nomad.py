"""Model-written rules for Nomad: one server with no client nodes, so jobs are accepted but stay pending."""

import base64
import copy
import hashlib
import re

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
NAMESPACES = rules.type("/v1/namespace", id="Name", derived=["Hash"])
POOLS = rules.type("/v1/node/pool", id="Name", derived=["Hash"])
JOBS = rules.type("/v1/namespace/{namespace}/job", id="ID", references={"NodePool": "/v1/node/pool"})
SUMMARIES = rules.type("/v1/namespace/{namespace}/summary", id="JobID")
VARIABLES = rules.type("/v1/namespace/{namespace}/var", id="Path")
SCHEDULER = rules.document("/v1/operator/scheduler/configuration")
INDEXES = rules.document("/indexes")  # The end of the Raft log, and the last write to each table.

SECOND = 10**9
DAY = 86400 * SECOND
BUILT_IN_POOLS = ("all", "default")
LIST_KEYS = ["namespace", "prefix", "per_page", "next_token", "reverse"]
READ_META = {"KnownLeader": True, "LastContact": 0, "NextToken": ""}
WRITE_META = READ_META | {"KnownLeader": False}
NO_ALLOCATIONS = dict.fromkeys(("Complete", "Failed", "Lost", "Queued", "Running", "Starting", "Unknown"), 0)

# A job that was submitted with next to nothing shows the defaults of every level.
SAMPLE_JOB = rules.capture[8].answer
SAMPLE_GROUP = SAMPLE_JOB["TaskGroups"][0]
TASK_DEFAULTS = SAMPLE_GROUP["Tasks"][0] | {"Name": "", "Driver": "", "Config": None}
GROUP_DEFAULTS = SAMPLE_GROUP | {"Name": "", "Count": 1, "Tasks": None}
JOB_DEFAULTS = SAMPLE_JOB | {"Name": "", "NodePool": "default", "Priority": 50, "TaskGroups": None}
BATCH_RESTART = SAMPLE_GROUP["RestartPolicy"] | {"Attempts": 3, "Interval": DAY}
BATCH_RESCHEDULE = {
    "Attempts": 1,
    "Delay": 5 * SECOND,
    "DelayFunction": "constant",
    "Interval": DAY,
    "MaxDelay": 0,
    "Unlimited": False,
}
SERVER_OWNED = (
    "CreateIndex",
    "ModifyIndex",
    "JobModifyIndex",
    "Status",
    "StatusDescription",
    "Stable",
    "SubmitTime",
    "Version",
)
LISTED = [key for key in rules.capture[6].answer[0] if key != "JobSummary"]


@rules.start
def start(store):
    for namespace in rules.capture[0].answer:
        store.put(NAMESPACES, namespace)
    for pool in rules.capture[3].answer:
        store.put(POOLS, pool)
    for stub in rules.capture[6].answer + rules.capture[15].answer + rules.capture[16].answer:
        store.put(JOBS, job_from_stub(stub), stub["Namespace"])
        store.put(SUMMARIES, stub["JobSummary"], stub["Namespace"])
    for number in (8, 9, 10):
        store.put(JOBS, rules.capture[number].answer, "default")
    for stub in rules.capture[7].answer:
        store.put(VARIABLES, stub | {"Items": guess({})}, "default")
    for number in (12, 13, 14):
        store.put(VARIABLES, rules.capture[number].answer, "default")
    store.put(SCHEDULER, rules.capture[76].answer["SchedulerConfig"])
    store.put(INDEXES, {"raft": 37, "jobs": 29, "namespaces": 10, "node_pools": 13, "vars": guess(37)})


def job_from_stub(stub):
    """A job that only a list showed is taken to be built like the others."""
    task = TASK_DEFAULTS | {"Name": "main", "Driver": "docker", "Config": {"image": guess(f"harbor/{stub['ID']}:1.0")}}
    groups = [
        GROUP_DEFAULTS | {"Name": name, "Count": counts["Queued"], "Tasks": [task]}
        for name, counts in stub["JobSummary"]["Summary"].items()
    ]
    return JOB_DEFAULTS | pick(stub, LISTED) | {"Periodic": None, "ParameterizedJob": None, "TaskGroups": groups}


# Shared helpers


def pick(entity, keys):
    return {key: entity[key] for key in keys}


def without(entity, keys):
    return {key: value for key, value in entity.items() if key not in keys}


def now(store):
    return store.now(like=SAMPLE_JOB["SubmitTime"])


def advance(store, table=None, entries=1):
    """Append entries to the Raft log, and return the index of the first."""
    indexes = store.get(INDEXES)
    first = indexes["raft"] + 1
    store.put(INDEXES, indexes | {"raft": first + entries - 1} | ({table: first} if table else {}))
    return first


def stamps(old, index):
    return {"CreateIndex": old["CreateIndex"] if old else index, "ModifyIndex": index}


def body_of(call, status=400):
    if not isinstance(call.body, dict):
        raise Reject(guess(status), guess("EOF"))
    return call.body


def decode(defaults, sent, status=400):
    """Decode as Go does: names match in any case, unknown members and nulls are dropped, and kinds must fit."""
    if not isinstance(sent or {}, dict):
        raise Reject(guess(status), guess("json: cannot unmarshal value into Go struct"))
    result = copy.deepcopy(defaults)
    names = {name.lower(): name for name in defaults}
    for key, value in (sent or {}).items():
        name = names.get(key.lower())
        if name is None or value is None:
            continue
        default = defaults[name]
        if default is not None and type(value) is not type(default):
            raise Reject(guess(status), guess(f"json: cannot unmarshal value into Go struct field {name}"))
        result[name] = decode(default, value, status) if isinstance(default, dict) else value
    return result


def error_list(*problems):
    head = "1 error" if len(problems) == 1 else f"{len(problems)} errors"
    return f"{head} occurred:\n" + "".join(f"\t* {problem}\n" for problem in problems) + "\n"


def digest(*parts, meta):
    text = "".join(parts) + "".join(f"{key}{value}" for key, value in sorted((meta or {}).items()))
    return base64.b64encode(hashlib.blake2b(text.encode(), digest_size=32).digest()).decode()


def found(entity, message):
    if entity is None:
        raise Reject(404, message)
    return entity


def namespace_of(call):
    return call.query.get("namespace") or "default"


def across(store, kind, namespace):
    """The entities of one namespace, or of all for "*"."""
    names = [entry["Name"] for entry in store.all(NAMESPACES)] if namespace == "*" else [namespace]
    return [entity for name in names for entity in store.all(kind, name)]


def by_prefix(call, entities, key):
    matches = [entity for entity in entities if entity[key].startswith(call.query.get("prefix", ""))]
    return sorted(matches, key=lambda entity: (entity.get("Namespace", ""), entity[key]))


def page(call, entities, key):
    """One page of a list. The token of the next page is the name of its first entity, after any namespace."""

    def token(entity):
        return f"{entity['Namespace']}.{entity[key]}" if "Namespace" in entity else entity[key]

    size = call.query.get("per_page") or "0"
    if not size.isdecimal():
        raise Reject(guess(400), guess("Invalid per_page value"))
    size, first = int(size), call.query.get("next_token")
    backwards = call.query.get("reverse") == "true"
    entities = by_prefix(call, entities, key)
    if backwards:
        call.uncertain()  # Not every list can be reversed.
        entities.reverse()
    if first:
        entities = [entity for entity in entities if (token(entity) <= first if backwards else token(entity) >= first)]
    if 0 < size < len(entities):
        return 200, entities[:size], {"X-Nomad-NextToken": token(entities[size])}
    return 200, entities


# Namespaces


@rules.route("GET", "/v1/namespaces", query=["prefix"])
def list_namespaces(call, store):
    return 200, by_prefix(call, store.all(NAMESPACES), "Name")


@rules.route("GET", "/v1/namespace/{name}")
def read_namespace(call, store):
    return 200, found(store.get(NAMESPACES, call.path["name"]), "Namespace not found")


@rules.route("POST", "/v1/namespace/{name}")
def write_namespace(call, store):
    name = call.path["name"]
    optional = ("Capabilities", "ConsulConfiguration", "Meta", "NodePoolConfiguration", "VaultConfiguration")
    namespace = decode({"Name": "", "Description": "", "Quota": ""} | dict.fromkeys(optional), body_of(call))
    if namespace["Name"] != name:
        raise Reject(guess(400), "Namespace name does not match request path")
    problems = []
    if not re.fullmatch(r"[a-zA-Z0-9-]{1,128}", name):
        problems.append(f'invalid name "{name}". Must match regex ^[a-zA-Z0-9-]{{1,128}}$')
    if len(namespace["Description"]) > 256:
        problems.append("description longer than 256")
    if problems:
        raise Reject(guess(500), f'Invalid namespace "{name}": {error_list(*problems)}')
    checksum = digest(name, namespace["Description"], namespace["Quota"], meta=namespace["Meta"])
    namespace["Hash"] = guess(checksum) if any(namespace[key] for key in optional if key != "Meta") else checksum
    store.put(NAMESPACES, namespace | stamps(store.get(NAMESPACES, name), advance(store, "namespaces")))
    return 200, None


@rules.route("DELETE", "/v1/namespace/{name}")
def delete_namespace(call, store):
    name = call.path["name"]
    if name == "default":
        raise Reject(guess(500), "can not delete default namespace")
    if store.get(NAMESPACES, name) is None:
        raise Reject(guess(500), "namespace not found")
    if any(job["Status"] != "dead" for job in store.all(JOBS, name)):
        raise Reject(guess(500), error_list(f'namespace "{name}" has non-terminal jobs in regions: [global]'))
    if store.all(VARIABLES, name):
        raise Reject(guess(500), guess(error_list(f'namespace "{name}" has variables in regions: [global]')))
    advance(store, "namespaces")
    store.delete(NAMESPACES, name)
    return 200, None


# Node pools


@rules.route("GET", "/v1/node/pools", query=LIST_KEYS)
def list_pools(call, store):
    return page(call, store.all(POOLS), "Name")


@rules.route("GET", "/v1/node/pool/{name}")
def read_pool(call, store):
    return 200, found(store.get(POOLS, call.path["name"]), "node pool not found")


@rules.route("POST", "/v1/node/pool/{name}")
def write_pool(call, store):
    name = call.path["name"]
    blank = {"Name": "", "Description": "", "Meta": None, "NodeIdentityTTL": None, "SchedulerConfiguration": None}
    pool = decode(blank, body_of(call))
    if pool["Name"] != name:
        raise Reject(guess(400), "Node pool name does not match request path")
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", name):
        problem = f'invalid name "{name}", must match regex ^[a-zA-Z0-9-_]{{1,128}}$'
        raise Reject(guess(400), f'invalid node pool "{name}": {error_list(problem)}')
    if name in BUILT_IN_POOLS:
        raise Reject(guess(400), f'modifying node pool "{name}" is not allowed')
    if pool["SchedulerConfiguration"] is not None:
        raise Reject(guess(500), guess('Feature "Node Pools Governance" is unlicensed'))
    pool["NodeIdentityTTL"] = pool["NodeIdentityTTL"] or DAY
    checksum = digest(name, pool["Description"], "24h0m0s", meta=pool["Meta"])
    pool["Hash"] = checksum if pool["NodeIdentityTTL"] == DAY else guess(checksum)
    store.put(POOLS, pool | stamps(store.get(POOLS, name), advance(store, "node_pools")))
    return 200, None


@rules.route("DELETE", "/v1/node/pool/{name}")
def delete_pool(call, store):
    name = call.path["name"]
    if name in BUILT_IN_POOLS:
        raise Reject(guess(400), f'deleting node pool "{name}" is not allowed')
    if store.get(POOLS, name) is None:
        raise Reject(guess(500), f"node pool {name} not found")
    if any(job["NodePool"] == name and job["Status"] != "dead" for job in across(store, JOBS, "*")):
        raise Reject(guess(500), error_list(f'node pool "{name}" has non-terminal jobs in regions: [global]'))
    advance(store, "node_pools")
    store.delete(POOLS, name)
    return 200, None


# Jobs


def build_group(sent, job_type, job_update):
    defaults = GROUP_DEFAULTS | {"Update": decode(GROUP_DEFAULTS["Update"] | {"MaxParallel": 1}, job_update)}
    if job_type == "batch":
        defaults |= {"RestartPolicy": BATCH_RESTART, "ReschedulePolicy": BATCH_RESCHEDULE}
    group = decode(defaults, sent)
    if job_type != "service":
        group["Migrate"] = None
        group["Update"] = guess(group["Update"] if job_type == "system" else None)
    if job_type in ("system", "sysbatch"):
        group["ReschedulePolicy"] = guess(None)
    task_defaults = TASK_DEFAULTS | {"RestartPolicy": group["RestartPolicy"]}
    return group | {"Tasks": [decode(task_defaults, task) for task in group["Tasks"] or []]}


def build_job(call, sent):
    job = decode(JOB_DEFAULTS, sent) | pick(JOB_DEFAULTS, SERVER_OWNED)
    job["Namespace"] = call.query.get("namespace") or job["Namespace"] or "default"
    job["Name"] = job["Name"] or job["ID"]
    job["NodePool"] = job["NodePool"] or "default"
    job["Priority"] = job["Priority"] or 50
    job["Datacenters"] = job["Datacenters"] or ["*"]
    job["TaskGroups"] = [build_group(group, job["Type"], sent.get("Update")) for group in job["TaskGroups"] or []]
    # The job keeps only two members of its update block; the rest is handed down to the groups.
    pace = {"MaxParallel": 0, "Stagger": 0}
    if job["Type"] in ("service", "system"):
        pace = pick(job["Update"], pace)
    return job | {"Update": JOB_DEFAULTS["Update"] | pace}


def job_problems(store, job):
    if " " in job["ID"]:
        yield "Job ID contains a space"
    if job["Type"] not in ("service", "batch", "system", "sysbatch"):
        yield f'Invalid job type: "{job["Type"]}"'
    if not job["TaskGroups"]:
        yield "Missing job task groups"
    for group in job["TaskGroups"]:
        if not group["Name"]:
            yield "Missing task group name"
        if group["Count"] < 0:
            yield "Task group count can't be negative"
        if not group["Tasks"]:
            yield "Missing tasks for task group"
        if not all(task["Name"] and task["Driver"] for task in group["Tasks"]):
            yield "Missing task name or driver"
    if not 1 <= job["Priority"] <= 100:
        yield "job priority must be between [1, 100]"
    if store.get(NAMESPACES, job["Namespace"]) is None:
        yield f'job "{job["ID"]}" is in nonexistent namespace "{job["Namespace"]}"'
    if store.get(POOLS, job["NodePool"]) is None:
        yield f'job "{job["ID"]}" is in nonexistent node pool "{job["NodePool"]}"'


def save_version(store, job, old, index):
    job = job | stamps(old, index) | {"JobModifyIndex": index, "SubmitTime": now(store)}
    job |= {"Version": old["Version"] + 1 if old else 0, "Status": "dead" if job["Stop"] else "pending"}
    if job["Type"] != "service" or job["Periodic"] or job["ParameterizedJob"] or not queued(job):
        job["Status"] = guess(job["Status"])  # Only services with work to place were seen.
    return store.put(JOBS, job, job["Namespace"])


def queued(job):
    return 0 if job["Stop"] else sum(group["Count"] for group in job["TaskGroups"])


def summarise(store, job, index):
    """With no nodes, every wanted allocation is queued. The summary moves only when its counts do."""
    summary = store.get(SUMMARIES, job["Namespace"], job["ID"]) or {
        "Children": {"Dead": 0, "Pending": 0, "Running": 0},
        "CreateIndex": job["CreateIndex"],
        "JobID": job["ID"],
        "Namespace": job["Namespace"],
        "Summary": {},
    }
    places = not job["Stop"] and job["Type"] in ("service", "batch")
    counts = summary["Summary"] | {
        group["Name"]: NO_ALLOCATIONS | {"Queued": group["Count"] if places else 0} for group in job["TaskGroups"]
    }
    if counts != summary["Summary"]:
        store.put(SUMMARIES, summary | {"Summary": counts, "ModifyIndex": index}, job["Namespace"])


def evaluation(store, index):
    return WRITE_META | {"EvalCreateIndex": index, "EvalID": store.uuid(), "Index": index, "JobModifyIndex": index}


@rules.route("GET", "/v1/jobs", query=LIST_KEYS)
def list_jobs(call, store):
    stubs = [
        pick(job, LISTED)
        | {"Periodic": bool(job["Periodic"]), "ParameterizedJob": bool(job["ParameterizedJob"])}
        | {"JobSummary": store.get(SUMMARIES, job["Namespace"], job["ID"])}
        for job in across(store, JOBS, namespace_of(call))
    ]
    return page(call, stubs, "ID")


@rules.route("GET", "/v1/job/{id}", query=["namespace"])
def read_job(call, store):
    return 200, found(store.get(JOBS, namespace_of(call), call.path["id"]), "job not found")


@rules.route("GET", "/v1/job/{id}/summary", query=["namespace"])
def read_summary(call, store):
    return 200, found(store.get(SUMMARIES, namespace_of(call), call.path["id"]), "job not found")


@rules.route("POST", "/v1/jobs", query=["namespace"])
@rules.route("POST", "/v1/job/{id}", query=["namespace"])
def register_job(call, store):
    request = decode({"Job": None, "EnforceIndex": False, "JobModifyIndex": 0}, body_of(call))
    sent = request["Job"]
    if not isinstance(sent, dict):
        raise Reject(guess(400), "Job must be specified")
    if sent.get("ID") is None:
        raise Reject(400, "Job ID hasn't been provided")
    if sent["ID"] != call.path.get("id", sent["ID"]):
        raise Reject(guess(400), "Job ID does not match name")
    if store.get(SCHEDULER)["RejectJobRegistration"]:
        raise Reject(guess(500), guess("job registration, dispatch, and scale are disabled"))
    job = build_job(call, sent)
    if problems := list(job_problems(store, job)):
        raise Reject(guess(500), guess(error_list(*problems)))
    old = store.get(JOBS, job["Namespace"], job["ID"])
    if request["EnforceIndex"] and request["JobModifyIndex"] != (old["JobModifyIndex"] if old else 0):
        raise Reject(guess(500), guess(f"Enforcing job modify index {request['JobModifyIndex']}: conflict"))
    if old and old["Type"] != job["Type"]:
        raise Reject(guess(500), f'cannot update job from type "{old["Type"]}" to "{job["Type"]}"')

    # The log takes the job, a blocked evaluation and the finished one, and cancels an earlier blocked one.
    entries = 2 if not queued(job) else 4 if old and queued(old) else 3
    index = advance(store, "jobs", entries)
    if old and without(old, SERVER_OWNED) == without(job, SERVER_OWNED):
        job = old  # An unchanged job is evaluated again, but gets no new version.
    else:
        job = save_version(store, job, old, index)
    last = index + entries - 1
    summarise(store, job, last if entries == 3 else guess(last))  # The cancellation races with the scheduler.
    return 200, evaluation(store, index) | {"JobModifyIndex": job["JobModifyIndex"], "Warnings": ""}


@rules.route("POST", "/v1/job/{id}/scale", query=["namespace"])
def scale_job(call, store):
    request = decode({"Count": None, "Target": None, "Error": False}, body_of(call))
    count, name = request["Count"], decode({"Group": ""}, request["Target"])["Group"]
    if not name:
        raise Reject(guess(400), "missing task group name for scaling action")
    if count is not None:
        if not isinstance(count, int):
            raise Reject(guess(400), guess("json: cannot unmarshal value into Go struct field Count"))
        if request["Error"]:
            raise Reject(guess(400), "scaling action should not contain count if error is true")
        if count < 0:
            raise Reject(guess(400), "scaling action count can't be negative")
    if (old := store.get(JOBS, namespace_of(call), call.path["id"])) is None:
        raise Reject(guess(404), f'job "{call.path["id"]}" not found')
    if all(group["Name"] != name for group in old["TaskGroups"]):
        raise Reject(guess(400), f'task group "{name}" specified for scaling does not exist in job')
    answer = READ_META | {"Warnings": "", "EvalCreateIndex": 0, "EvalID": "", "JobModifyIndex": old["ModifyIndex"]}
    if count is None:  # Only a scaling event is noted.
        return 200, answer | {"Index": advance(store)}

    job = old | {"TaskGroups": [g | {"Count": count} if g["Name"] == name else g for g in old["TaskGroups"]]}
    # The job, its evaluation and the scaling event are separate entries, and race with those of the scheduler.
    entries = 6 if queued(job) else 4
    index = advance(store, "jobs", entries)
    summarise(store, save_version(store, job, old, index), guess(index + entries - 1))
    answer |= {"EvalCreateIndex": index + 1, "EvalID": store.uuid(), "JobModifyIndex": index}
    return 200, answer | {"Index": guess(index + 3)}


@rules.route("DELETE", "/v1/job/{id}", query=["namespace", "global"])
def stop_job(call, store):
    namespace, purge = namespace_of(call), call.query.get("purge") or "false"
    if purge.lower() not in ("true", "t", "1", "false", "f", "0"):
        reason = f'strconv.ParseBool: parsing "{purge}": invalid syntax'
        raise Reject(guess(500), f'Failed to parse value of "purge" ({purge}) as a bool: {reason}')
    volumes = {"VolumeEvalID": "", "VolumeEvalIndex": 0}
    if (old := store.get(JOBS, namespace, call.path["id"])) is None:
        nothing = {"EvalCreateIndex": 0, "EvalID": guess(""), "Index": guess(0), "JobModifyIndex": 0}
        return 200, WRITE_META | nothing | volumes
    index = advance(store, "jobs", entries=2)
    if purge.lower() in ("true", "t", "1"):
        store.delete(JOBS, namespace, old["ID"])
        store.delete(SUMMARIES, namespace, old["ID"])
    else:
        job = save_version(store, old | {"Stop": True}, old, index) | {"Status": "dead"}
        if old["Status"] != "dead":  # The job dies one entry later, when its evaluation ends.
            job["ModifyIndex"] = index + 1
            store.put(INDEXES, store.get(INDEXES) | {"jobs": index + 1})
        summarise(store, store.put(JOBS, job, namespace), index + 1)
    return 200, evaluation(store, index) | volumes


# Variables


def check_and_set(call, old):
    """With ?cas=, a write needs the variable's current index, or 0 if it must be new."""
    if not (expected := call.query.get("cas")):
        return
    if not expected.isdecimal():
        raise Reject(guess(400), guess("can not parse cas"))
    if old and int(expected) != old["ModifyIndex"]:
        raise Reject(409, old)
    if not old and int(expected):
        blank = dict.fromkeys(("CreateIndex", "CreateTime", "ModifyIndex", "ModifyTime"), 0)
        raise Reject(guess(409), blank | {"Items": None, "Namespace": namespace_of(call), "Path": call.path["path"]})


@rules.route("GET", "/v1/vars", query=LIST_KEYS)
def list_variables(call, store):
    namespace = namespace_of(call)
    if namespace == "*" or any(namespace == stub["Name"] != "default" for stub in rules.capture[0].answer):
        call.uncertain()  # Two early log entries are unexplained, and may be variables of other namespaces.
    return page(call, [without(variable, ["Items"]) for variable in across(store, VARIABLES, namespace)], "Path")


@rules.route("GET", "/v1/var/{path+}", query=["namespace"])
def read_variable(call, store):
    return 200, found(store.get(VARIABLES, namespace_of(call), call.path["path"]), "variable not found")


@rules.route("PUT", "/v1/var/{path+}", query=["namespace"])
def write_variable(call, store):
    namespace, path = namespace_of(call), call.path["path"]
    items = decode({"Items": None}, body_of(call))["Items"]
    if not items:
        raise Reject(guess(400), "variable missing required Items object")
    if not isinstance(items, dict) or not all(isinstance(value, str) for value in items.values()):
        raise Reject(guess(400), guess("json: cannot unmarshal value into Go struct field Items of type string"))
    if not re.fullmatch(r"[a-zA-Z0-9_~/-]{1,128}", path):
        raise Reject(guess(400), f'invalid path "{path}"')
    if store.get(NAMESPACES, namespace) is None:
        call.uncertain()
    old = store.get(VARIABLES, namespace, path)
    check_and_set(call, old)
    time = now(store)
    variable = {"Namespace": namespace, "Path": path, "Items": items} | stamps(old, advance(store, "vars"))
    variable |= {"CreateTime": old["CreateTime"] if old else time, "ModifyTime": time}
    return 200, store.put(VARIABLES, variable, namespace)


@rules.route("DELETE", "/v1/var/{path+}", query=["namespace", "cas"])
def delete_variable(call, store):
    old = store.get(VARIABLES, namespace_of(call), call.path["path"])
    check_and_set(call, old)
    advance(store, "vars")
    if old:
        store.delete(VARIABLES, old["Namespace"], old["Path"])
    return 204, None


# Search and scheduler


@rules.route("POST", "/v1/search", query=["namespace"])
def search(call, store):
    request = decode({"Prefix": "", "Context": ""}, body_of(call))
    names = {
        "jobs": [job["ID"] for job in across(store, JOBS, namespace_of(call))],
        "namespaces": [namespace["Name"] for namespace in store.all(NAMESPACES)],
        "node_pools": [pool["Name"] for pool in store.all(POOLS)],
        "vars": [variable["Path"] for variable in across(store, VARIABLES, namespace_of(call))],
    }
    contexts = [request["Context"]]
    if request["Context"] not in names:
        call.uncertain()  # Evaluations, deployments and the like are not kept.
        if request["Context"] == "all":
            contexts = list(names)
    hits = {c: sorted(name for name in names.get(c, []) if name.startswith(request["Prefix"])) for c in contexts}
    return 200, READ_META | {
        "Index": store.get(INDEXES).get(contexts[0], 0),
        "Matches": {context: matches[:20] or None for context, matches in hits.items()},
        "Truncations": {context: len(matches) > 20 for context, matches in hits.items()},
    }


@rules.route("GET", "/v1/operator/scheduler/configuration")
def read_scheduler(call, store):
    config = store.get(SCHEDULER)
    return 200, READ_META | {"Index": config["ModifyIndex"], "SchedulerConfig": config}


@rules.route("PUT", "/v1/operator/scheduler/configuration", query=["cas"])
def write_scheduler(call, store):
    old = store.get(SCHEDULER)
    # The whole configuration is replaced: a switch that is left out goes off.
    blank = dict.fromkeys(("MemoryOversubscriptionEnabled", "PauseEvalBroker", "RejectJobRegistration"), False)
    blank |= {"PreemptionConfig": dict.fromkeys(old["PreemptionConfig"], False), "SchedulerAlgorithm": ""}
    config = decode(blank, body_of(call))
    if config["SchedulerAlgorithm"] not in ("", "binpack", "spread"):
        raise Reject(guess(400), f"invalid scheduler algorithm: {config['SchedulerAlgorithm']}")
    config["SchedulerAlgorithm"] = config["SchedulerAlgorithm"] or "binpack"
    index = guess(advance(store))  # A refused check-and-set also takes a log entry, which is not counted here.
    expected = call.query.get("cas")
    updated = expected is None or (expected.isdecimal() and old["ModifyIndex"] == int(expected))
    if updated:
        store.put(SCHEDULER, config | stamps(old, index))
    return 200, {"Index": index, "Updated": updated}
