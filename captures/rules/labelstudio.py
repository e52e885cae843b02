"""Model-written rules for Label Studio with a single user: projects, tasks, annotations and predictions."""

import math
from urllib.parse import urlencode
from xml.etree import ElementTree

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
OF_TASK = {"task": "/api/tasks", "project": "/api/projects"}
PROJECTS = rules.type("/api/projects")
TASKS = rules.type("/api/tasks", references={"project": "/api/projects"})
ANNOTATIONS = rules.type("/api/annotations", references=OF_TASK)
PREDICTIONS = rules.type("/api/predictions", references=OF_TASK)

VERSION = "1.23.2"
PROJECTS_URL = "http://127.0.0.1:21160/api/projects/"
TIME = "2026-12-25T10:58:20.435693Z"
USER = {"id": 1, "first_name": "", "last_name": "", "avatar": None, "email": "admin@example.com", "initials": "ad"}

# A new entity is a recorded one, less what its caller sent.
NEW_PROJECT = rules.capture[28].answer | {"title": "", "description": "", "label_config": "<View></View>"}
NEW_TASK = rules.capture[30].answer
NEW_ANNOTATION = rules.capture[32].answer | {"result": [], "lead_time": None}
NEW_PREDICTION = rules.capture[34].answer | {"result": [], "score": None, "model_version": guess("")}

# The members that a caller may write, by kind. "?" allows null.
PROJECT_MEMBERS = {
    **dict.fromkeys(("title", "description", "expert_instruction", "color", "model_version"), "text?"),
    **dict.fromkeys(("sampling", "skip_queue", "task_data_login", "task_data_password", "pinned_at"), "text?"),
    **dict.fromkeys(("maximum_annotations", "min_annotations_to_start_training", "overlap_cohort_percentage"), "int"),
    **dict.fromkeys(
        (
            "show_instruction",
            "show_skip_button",
            "enable_empty_annotation",
            "show_annotation_history",
            "is_published",
            "is_draft",
            "show_collab_predictions",
            "show_ground_truth_first",
            "show_overlap_first",
            "annotator_evaluation_enabled",
            "evaluate_predictions_automatically",
            "reveal_preannotations_interactively",
        ),
        "flag",
    ),
    "label_config": "text",
    "control_weights": "json?",
}
TASK_MEMBERS = {"data": "json", "meta": "json?", "overlap": "int", "inner_id": "int?"}
ANNOTATION_MEMBERS = {
    "result": "list",
    "was_cancelled": "flag",
    "ground_truth": "flag",
    "lead_time": "float?",
    "import_id": "int?",
    "draft_created_at": "text?",
    "last_action": "text?",
    "parent_prediction": "int?",
    "parent_annotation": "int?",
}
PREDICTION_MEMBERS = {
    "result": "list",
    "model_version": "text",
    "score": "float?",
    "cluster": "int?",
    "neighbors": "json?",
    "mislabeling": "float",
    "task": "int",
}
CHOICES = {
    "sampling": ("Sequential sampling", "Uniform sampling", "Uncertainty sampling"),
    "skip_queue": ("REQUEUE_FOR_ME", "REQUEUE_FOR_OTHERS", "IGNORE_SKIPPED"),
}


@rules.start
def start(store):
    def answers(path):
        return [read.answer for read in rules.capture.find("GET", path, before_writes=True)]

    def put_all(kind, entities):
        for entity in sorted(entities, key=lambda entity: entity["id"]):
            store.put(kind, entity)

    put_all(PROJECTS, answers("/api/projects")[0]["results"])
    put_all(PREDICTIONS, answers("/api/predictions")[0])
    listed = [annotation for listing in answers("/api/tasks/{task_id}/annotations") for annotation in listing]
    put_all(ANNOTATIONS, listed + answers("/api/annotations/{id}"))
    tasks = [task for listing in answers("/api/tasks") for task in listing["tasks"]]
    put_all(TASKS, [{member: task[member] for member in NEW_TASK} | {"updated_by": USER["id"]} for task in tasks])


# Errors and validation


def error(store, status, code, detail, **more):
    body = {"id": store.uuid(), "status_code": code, "version": VERSION, "detail": detail, "exc_info": None}
    return Reject(status, body | more)


def invalid(store, **problems):
    errors = {member: [message] for member, message in problems.items()}
    return error(store, guess(400), 400, "Validation error", validation_errors=errors)


def find(store, kind, noun, key):
    if key is None or (entity := store.get(kind, str(key))) is None:
        raise error(store, 404, 404, f"No {noun} matches the given query.")
    return entity


def parse(value, kind):
    """The value as its kind, or a ValueError with the complaint."""
    if value is None:
        if not kind.endswith("?"):
            raise ValueError("This field may not be null.")
        return None
    kind = kind.rstrip("?")
    if kind == "text":
        if isinstance(value, (bool, list, dict)):
            raise ValueError("Not a valid string.")
        return str(value).strip()
    if kind == "flag":
        if str(value).lower() not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
            raise ValueError("Must be a valid boolean.")
        return str(value).lower() in ("true", "1", "yes", "on")
    if kind in ("int", "float"):
        try:
            return int(str(value).removesuffix(".0")) if kind == "int" else float(value)
        except (TypeError, ValueError):
            raise ValueError(f"A valid {'integer' if kind == 'int' else 'number'} is required.") from None
    if kind == "list" and not isinstance(value, list):
        raise ValueError(guess("Expected a list of items."))
    return value


def validated(store, body, members, required=()):
    """The writable members of a body; the rest is ignored."""
    body = {} if body is None else body
    if not isinstance(body, dict):
        raise invalid(store, non_field_errors=f"Invalid data. Expected a dictionary, but got {type(body).__name__}.")
    values, problems = {}, {member: "This field is required." for member in required if member not in body}
    for member, kind in members.items():
        if member not in body:
            continue
        try:
            values[member] = parse(body[member], kind)
        except ValueError as complaint:
            problems[member] = complaint.args[0]
        if member in CHOICES and values.get(member) not in (None, *CHOICES[member]):
            problems[member] = f'"{body[member]}" is not a valid choice.'
    if problems:
        raise invalid(store, **problems)
    return values


def paginate(call, store, entities, default_size, largest=math.inf):
    """One page, its number, and the number of the last page."""
    size, page = str(call.query.get("page_size", "")), str(call.query.get("page") or 1)
    size = min(int(size), largest) if size.isdigit() and int(size) else default_size
    last = max(1, math.ceil(len(entities) / size))
    number = last if page == "last" else int(page) if page.isdigit() else 0
    if not 1 <= number <= last:
        raise error(store, guess(404), 404, "Invalid page.")
    return entities[(number - 1) * size : number * size], number, last


def stamps(store):
    return dict.fromkeys(("created_at", "updated_at"), store.now(like=TIME))


# Projects


def config_members(store, config):
    """All that follows from a labelling configuration."""
    try:
        tags = [tag for tag in ElementTree.fromstring(config).iter() if "name" in tag.attrib]
    except ElementTree.ParseError as complaint:
        raise invalid(store, label_config=guess(str(complaint))) from None
    sources = {tag.get("name"): tag for tag in tags if "value" in tag.attrib and "toName" not in tag.attrib}
    parsed = {}
    for control in (tag for tag in tags if "toName" in tag.attrib):
        targets = control.get("toName").split(",")
        if unknown := [name for name in targets if name not in [tag.get("name") for tag in tags]]:
            raise invalid(store, label_config=guess(f'toName="{unknown[0]}" not found in names'))
        options = [tag for tag in control.iter() if tag.tag in ("Choice", "Label")]
        labels = {option.get("alias") or option.get("value"): dict(option.attrib) for option in options}
        inputs = [
            {"type": tag.tag, "valueType": tag.get("valueType"), "value": tag.get("value").lstrip("$")}
            for name, tag in sources.items()
            if name in targets
        ]
        parsed[control.get("name")] = {
            "type": control.tag,
            "to_name": targets,
            "inputs": inputs,
            "labels": list(labels),
            "labels_attrs": labels,
        }
    weights = {
        name: {"overall": 1.0, "type": control["type"], "labels": dict.fromkeys(control["labels"], 1.0)}
        for name, control in parsed.items()
    }
    kinds = {control["type"] for control in parsed.values()}
    bulk = kinds <= {"Choices", "Taxonomy", "TextArea", "Number", "Rating", "DateTime"}
    return {
        "parsed_label_config": parsed,
        "control_weights": weights,
        "config_has_control_tags": bool(parsed),
        "config_suitable_for_bulk_annotation": bulk if kinds == {"Choices"} else guess(bulk),
    }


def project_values(store, body):
    values = validated(store, body, PROJECT_MEMBERS)
    title = values.get("title") or ""
    if 0 < len(title) < 3:
        raise invalid(store, title="Ensure this field has at least 3 characters.")
    if len(title) > 50:
        raise invalid(store, title="Ensure this field has no more than 50 characters.")
    if len(values.get("color") or "") > 16:
        raise invalid(store, color="Ensure this field has no more than 16 characters.")
    return values


def show_project(store, project):
    tasks = [counted(store, task) for task in store.all(TASKS, project=project["id"])]
    annotations = store.all(ANNOTATIONS, project=project["id"])
    submitted = [annotation for annotation in annotations if not annotation["was_cancelled"]]
    useful = [annotation for annotation in submitted if not annotation["ground_truth"]]
    done = submitted if project["skip_queue"] == "REQUEUE_FOR_ME" else annotations
    finished = sum(task["is_labeled"] == True for task in tasks)  # noqa: E712 (it may be a guess)
    return project | {
        "task_number": len(tasks),
        "finished_task_number": finished,
        "num_tasks_with_annotations": len({annotation["task"] for annotation in useful}),
        "useful_annotation_number": len(useful),
        "ground_truth_number": sum(annotation["ground_truth"] for annotation in annotations),
        "skipped_annotations_number": len(annotations) - len(submitted),
        "total_annotations_number": len(submitted),
        "total_predictions_number": len(store.all(PREDICTIONS, project=project["id"])),
        "queue_total": len(tasks),
        "queue_done": len({annotation["task"] for annotation in done}),
    }


def page_link(call, number):
    query = {key: value for key, value in (dict(call.query) | {"page": number}).items() if (key, value) != ("page", 1)}
    return PROJECTS_URL + (f"?{urlencode(sorted(query.items()), doseq=True)}" if query else "")


@rules.route("GET", "/api/projects", query=["ids"])
def list_projects(call, store):
    title, ids = call.query.get("title", "").lower(), call.query.get("ids")
    projects = [
        show_project(store, project)
        for project in store.all(PROJECTS)
        if title in (project["title"] or "").lower() and (not ids or str(project["id"]) in ids.split(","))
    ]
    terms = [term.strip() for term in call.query.get("ordering", "").split(",")]
    terms = [term for term in terms if not isinstance(NEW_PROJECT.get(term.lstrip("-"), {}), dict)]
    for term in reversed(terms or ["-pinned_at", "-created_at"]):
        field = term.lstrip("-").replace("created_at", "id")  # Ids rise with time.
        projects.sort(key=lambda project: (project[field] is not None, project[field]), reverse=term.startswith("-"))
    page, number, last = paginate(call, store, projects, default_size=30, largest=100)
    return 200, {
        "count": len(projects),
        "next": page_link(call, number + 1) if number < last else None,
        "previous": page_link(call, number - 1) if number > 1 else None,
        "results": page,
    }


@rules.route("POST", "/api/projects")
def create_project(call, store):
    values = project_values(store, call.body)
    project = NEW_PROJECT | config_members(store, (NEW_PROJECT | values)["label_config"]) | values
    # The counters are null in this one answer.
    return 201, store.put(PROJECTS, project | {"id": store.next_id(PROJECTS), "created_at": store.now(like=TIME)})


@rules.route("GET", "/api/projects/{id}")
def read_project(call, store):
    return 200, show_project(store, find(store, PROJECTS, "Project", call.path["id"]))


@rules.route("PATCH", "/api/projects/{id}")
def update_project(call, store):
    project = find(store, PROJECTS, "Project", call.path["id"])
    values = project_values(store, call.body)
    if values.get("label_config", project["label_config"]) != project["label_config"]:
        values = config_members(store, values["label_config"]) | values
        check_labels_in_use(store, project, values["parsed_label_config"])
    if values.get("model_version") and not store.all(
        PREDICTIONS, project=project["id"], model_version=values["model_version"]
    ):
        raise invalid(store, model_version="Model version doesn't exist either as live model or as static predictions.")
    shown = show_project(store, project | values)  # Counted before the tasks change.
    if values.get("maximum_annotations", project["maximum_annotations"]) != project["maximum_annotations"]:
        for task in store.all(TASKS, project=project["id"]):
            store.put(TASKS, task | {"overlap": values["maximum_annotations"]})
    store.put(PROJECTS, project | values)
    return 200, shown


def check_labels_in_use(store, project, parsed):
    """A new configuration must keep the controls and choices that annotations use."""
    for annotation in store.all(ANNOTATIONS, project=project["id"]):
        for region in annotation["result"]:
            if not isinstance(region, dict) or "from_name" not in region:
                continue
            control = parsed.get(region["from_name"])
            if control is None or not set(region.get("value", {}).get("choices", [])) <= set(control["labels"]):
                raise invalid(store, label_config=guess("Created annotations are incompatible with provided schema"))


@rules.route("DELETE", "/api/projects/{id}")
def delete_project(call, store):
    project = find(store, PROJECTS, "Project", call.path["id"])
    for task in store.all(TASKS, project=project["id"]):
        remove_task(store, task)
    store.delete(PROJECTS, project["id"])
    return 204, None


# Tasks


def counted(store, task):
    annotations = store.all(ANNOTATIONS, task=task["id"])
    submitted = sum(not annotation["was_cancelled"] for annotation in annotations)
    skips_count = store.get(PROJECTS, task["project"])["skip_queue"] == "IGNORE_SKIPPED"
    labeled = (len(annotations) if skips_count else submitted) >= task["overlap"]
    return task | {
        "total_annotations": submitted,
        "cancelled_annotations": len(annotations) - submitted,
        "total_predictions": len(store.all(PREDICTIONS, task=task["id"])),
        # One user's repeated annotations may not count towards an overlap.
        "is_labeled": guess(labeled) if labeled and task["overlap"] > 1 else labeled,
    }


def task_row(store, task):
    """A task as the data manager lists it, with the costly columns left empty."""
    empty = ("annotations_results", "predictions_results", "annotations_ids", "predictions_model_versions")
    updated_by = [{"user_id": task["updated_by"]}] if task["updated_by"] else []
    columns = {"drafts": [], "annotators": [], "storage_filename": None, "updated_by": updated_by}
    return counted(store, task) | dict.fromkeys(empty, "") | columns


def mean(values):
    values = [value for value in values if value is not None]
    return sum(values) / len(values) if values else None


def joined(values):
    text = ",".join(str(value) for value in values)
    return guess(text) if len(values) > 1 else text  # Only single values were seen.


def task_detail(store, task):
    row, version = task_row(store, task), store.get(PROJECTS, task["project"])["model_version"]
    annotations, predictions = store.all(ANNOTATIONS, task=task["id"]), store.all(PREDICTIONS, task=task["id"])
    current = [prediction for prediction in predictions if prediction["model_version"] == version]
    completed = annotations and row["is_labeled"] == True  # noqa: E712 (it may be a guess)
    return row | {
        "annotations": [annotation | {"completed_by": USER} for annotation in annotations],
        "predictions": current if version else predictions,
        "annotators": [USER["id"]] if annotations else [],
        "annotations_ids": joined([annotation["id"] for annotation in annotations]),
        "predictions_model_versions": joined([prediction["model_version"] for prediction in predictions]),
        "predictions_score": guess(mean(prediction["score"] for prediction in current)) if current else None,
        "avg_lead_time": mean(annotation["lead_time"] for annotation in annotations),
        "completed_at": annotations[-1]["created_at"] if completed else None,
        "draft_exists": False,
    }


def check_data(store, project, data):
    if not isinstance(data, dict):
        raise invalid(store, data=guess('Task "data" must be a dict'))
    for control in project["parsed_label_config"].values():
        for source in control["inputs"]:
            if source["value"] not in data:
                raise invalid(store, data=guess(f'"{source["value"]}" key is expected in task data'))


def add_task(store, project, values, first_inner_id):
    check_data(store, project, values["data"])
    inner_ids = [task["inner_id"] or 0 for task in store.all(TASKS, project=project["id"])]
    task = NEW_TASK | stamps(store) | {"id": store.next_id(TASKS), "project": project["id"]}
    task |= {"inner_id": max(inner_ids, default=first_inner_id - 1) + 1, "overlap": project["maximum_annotations"]}
    return store.put(TASKS, task | values)


def touch_task(store, key):
    """Every write to an annotation or prediction counts as an update of its task."""
    store.put(TASKS, store.get(TASKS, key) | {"updated_at": store.now(like=TIME), "updated_by": USER["id"]})


def remove_task(store, task):
    for kind in (ANNOTATIONS, PREDICTIONS):
        for entity in store.all(kind, task=task["id"]):
            store.delete(kind, entity["id"])
    store.delete(TASKS, task["id"])


@rules.route("GET", "/api/tasks", query=["fields"])
def list_tasks(call, store):
    if not call.query.get("project"):
        raise Reject(guess(404), {"detail": "Neither project nor view id specified"})
    project = find(store, PROJECTS, "Project", call.query["project"])
    show = task_row
    if call.query.get("fields") == "all":
        show = task_detail
        call.uncertain("/tasks/*/annotations/*/completed_by")
    tasks = [show(store, task) for task in store.all(TASKS, project=project["id"])]
    totals = {total: sum(task[total] for task in tasks) for total in ("total_annotations", "total_predictions")}
    return 200, totals | {"total": len(tasks), "tasks": paginate(call, store, tasks, default_size=100)[0]}


@rules.route("POST", "/api/tasks")
def create_task(call, store):
    key = validated(store, call.body, {"project": "int?"}).get("project")
    if key is None:
        raise invalid(store, project=guess("This field is required."))
    project = find(store, PROJECTS, "Project", key)
    values = validated(store, call.body, TASK_MEMBERS, required=["data"])
    return 201, add_task(store, project, values, first_inner_id=2)  # Unlike an import, this skips number 1.


@rules.route("POST", "/api/projects/{id}/import", query=["return_task_ids"])
def import_tasks(call, store):
    project = find(store, PROJECTS, "Project", call.path["id"])
    entries = [call.body] if isinstance(call.body, dict) else call.body
    if not entries or not isinstance(entries, list):
        raise invalid(store, non_field_errors=guess("load_tasks: No tasks added"))
    ids, annotations, predictions = [], 0, 0
    for entry in entries:
        entry = entry if isinstance(entry, dict) and "data" in entry else {"data": entry}  # Bare data is allowed.
        task = add_task(store, project, {"data": entry["data"], "meta": entry.get("meta", {})}, first_inner_id=1)
        ids.append(task["id"])
        for body in entry.get("annotations") or []:
            values = {"updated_by": guess(None), "import_id": body.get("id")}
            add_to_task(store, ANNOTATIONS, NEW_ANNOTATION | values | validated(store, body, ANNOTATION_MEMBERS), task)
            annotations += 1
        for body in entry.get("predictions") or []:
            add_to_task(store, PREDICTIONS, NEW_PREDICTION | validated(store, body, PREDICTION_MEMBERS), task)
            predictions += 1
    answer = {
        "task_count": len(ids),
        "annotation_count": annotations,
        "prediction_count": predictions,
        "duration": guess(0.04),
        "file_upload_ids": [],
        "could_be_tasks_list": False,
        "found_formats": [],
        "data_columns": [],
    }
    return 201, answer | ({"task_ids": ids} if call.query.get("return_task_ids", "").lower() in ("true", "1") else {})


@rules.route("GET", "/api/tasks/{id}")
def read_task(call, store):
    return 200, task_detail(store, find(store, TASKS, "Task", call.path["id"]))


@rules.route("PATCH", "/api/tasks/{id}")
def update_task(call, store):
    task = find(store, TASKS, "Task", call.path["id"])
    values = validated(store, call.body, TASK_MEMBERS)
    if str((call.body or {}).get("project", task["project"])) != str(task["project"]):
        call.uncertain()  # No task was seen to move between projects.
    task = store.put(TASKS, task | values | {"updated_at": store.now(like=TIME)})
    return 200, counted(store, task) | {
        "annotations": store.all(ANNOTATIONS, task=task["id"]),
        "predictions": store.all(PREDICTIONS, task=task["id"]),
    }


@rules.route("DELETE", "/api/tasks/{id}")
def delete_task(call, store):
    remove_task(store, find(store, TASKS, "Task", call.path["id"]))
    return 204, None


# Annotations and predictions


def add_to_task(store, kind, values, task):
    place = {"id": store.next_id(kind), "task": task["id"], "project": task["project"]}
    return store.put(kind, values | stamps(store) | place)


def annotation_saved(store, annotation):
    if annotation["ground_truth"]:  # A task has only one ground truth.
        for other in store.all(ANNOTATIONS, task=annotation["task"], ground_truth=True):
            if other["id"] != annotation["id"]:
                store.put(ANNOTATIONS, other | {"ground_truth": False})
    touch_task(store, annotation["task"])
    return annotation


@rules.route("GET", "/api/tasks/{id}/annotations")
def list_annotations(call, store):
    return 200, store.all(ANNOTATIONS, task=find(store, TASKS, "Task", call.path["id"])["id"])


@rules.route("POST", "/api/tasks/{id}/annotations")
def create_annotation(call, store):
    task = find(store, TASKS, "Task", call.path["id"])
    values = NEW_ANNOTATION | validated(store, call.body, ANNOTATION_MEMBERS)
    return 201, annotation_saved(store, add_to_task(store, ANNOTATIONS, values, task))


@rules.route("GET", "/api/annotations/{id}")
def read_annotation(call, store):
    return 200, find(store, ANNOTATIONS, "Annotation", call.path["id"])


@rules.route("PATCH", "/api/annotations/{id}")
def update_annotation(call, store):
    annotation = find(store, ANNOTATIONS, "Annotation", call.path["id"])
    annotation |= validated(store, call.body, ANNOTATION_MEMBERS) | {"updated_at": store.now(like=TIME)}
    return 200, annotation_saved(store, store.put(ANNOTATIONS, annotation))


@rules.route("DELETE", "/api/annotations/{id}")
def delete_annotation(call, store):
    annotation = find(store, ANNOTATIONS, "Annotation", call.path["id"])
    store.delete(ANNOTATIONS, annotation["id"])
    touch_task(store, annotation["task"])
    return 204, None


def task_of_prediction(call, store, prediction):
    if (task := store.get(TASKS, prediction["task"])) is None:
        raise invalid(store, task=f'Invalid pk "{prediction["task"]}" - object does not exist.')
    controls = store.get(PROJECTS, task["project"])["parsed_label_config"]
    for region in prediction["result"]:
        control = controls.get(region.get("from_name")) if isinstance(region, dict) else None
        if control is None or not set(region.get("value", {}).get("choices", [])) <= set(control["labels"]):
            call.uncertain()  # Results may be checked against the labelling configuration.
    return task


@rules.route("GET", "/api/predictions", query=["project", "task__project"])
def list_predictions(call, store):
    predictions = store.all(PREDICTIONS)
    for key, kind in (("task", TASKS), ("project", PROJECTS), ("task__project", PROJECTS)):
        if not call.query.get(key):
            continue
        if (owner := store.get(kind, call.query[key])) is None:
            raise invalid(store, **{key: "Select a valid choice. That choice is not one of the available choices."})
        predictions = [each for each in predictions if each[key.removeprefix("task__")] == owner["id"]]
    return 200, predictions


@rules.route("POST", "/api/predictions")
def create_prediction(call, store):
    values = NEW_PREDICTION | validated(store, call.body, PREDICTION_MEMBERS, required=["result", "task"])
    task = task_of_prediction(call, store, values)
    touch_task(store, task["id"])
    return 201, add_to_task(store, PREDICTIONS, values, task)


@rules.route("GET", "/api/predictions/{id}")
def read_prediction(call, store):
    return 200, find(store, PREDICTIONS, "Prediction", call.path["id"])


@rules.route("PATCH", "/api/predictions/{id}")
def update_prediction(call, store):
    prediction = find(store, PREDICTIONS, "Prediction", call.path["id"])
    prediction |= validated(store, call.body, PREDICTION_MEMBERS) | {"updated_at": store.now(like=TIME)}
    touch_task(store, task_of_prediction(call, store, prediction)["id"])
    return 200, store.put(PREDICTIONS, prediction)


@rules.route("DELETE", "/api/predictions/{id}")
def delete_prediction(call, store):
    prediction = find(store, PREDICTIONS, "Prediction", call.path["id"])
    store.delete(PREDICTIONS, prediction["id"])
    touch_task(store, prediction["task"])
    return 204, None
