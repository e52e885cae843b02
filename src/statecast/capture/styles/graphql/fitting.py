"""From one endpoint's recorded exchanges to its Api and the plain records."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from statecast.capture.record import Record
from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.api import Api, Key
from statecast.capture.styles.graphql.effects import Effects, Targets
from statecast.capture.styles.graphql.exchanges import Call, calls_of, find_namespaces, read_exchanges, unaliased
from statecast.capture.styles.graphql.failures import has_failed
from statecast.capture.styles.graphql.finders import finder_of
from statecast.capture.styles.graphql.inference import Inference
from statecast.capture.styles.graphql.layout import Layout
from statecast.capture.styles.graphql.payloads import payload_of
from statecast.capture.styles.graphql.schema import Endpoint, Root, Row, Shape
from statecast.capture.styles.graphql.selections import canonical, size_of
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.capture.styles.graphql.tools import tool_of
from statecast.capture.styles.graphql.transcript import Transcript
from statecast.capture.styles.graphql.writes import Write
from statecast.values import Json, at, leaves
from statecast.values.words import words


def fit_api(
    records: Sequence[Record], other_writes: Sequence[Record], taken: set[str], skipped: Counter[str]
) -> tuple[Api, list[Record]]:
    """`taken` holds the names of tools."""
    texts: dict[str, str] = {}
    exchanges = list(read_exchanges(records, texts, skipped))
    namespaces = find_namespaces(exchanges)
    every_call = list(calls_of(exchanges, namespaces, other_writes))
    calls = [call for call in every_call if not call.name.startswith("__")]
    failed = {call for call in calls if has_failed(call)}
    inference = Inference(calls, failed)
    sightings = Sightings([call for call in calls if call not in failed], inference.roots, list(inference.evidence))
    path = records[0].path
    layout = Layout(path, inference.roots, sightings)
    content_type = next((call.record.content_type for call in sightings.by_call), "application/json")
    api = Api(path, inference.roots, namespaces, texts, layout.entities, layout.checker.habits, content_type)
    _name_types(api)
    usual = {*vocabulary.PAGING, *vocabulary.FILTERS, *vocabulary.OPTIONS, *vocabulary.SORTS, *vocabulary.DIRECTIONS}
    for root in (root for root in api.roots.values() if root.member.listing):
        api.list_arguments |= {
            name for sent in root.member.variants for name in sent if vocabulary.joined(name) in usual
        }
    api.directives = {name for call in sightings.by_call for name in call.document.directives}
    _keep_extras(api, list(sightings.by_call))
    for call in sorted(every_call, key=lambda call: size_of(call.field)):  # The fullest one stays.
        if call.name.startswith("__") and call.value:
            api.introspection[call.name + canonical(call.field.arguments)] = unaliased(call.value)

    by_root: dict[Key, list[Call]] = defaultdict(list)
    for call in calls:
        by_root[call.root].append(call)
    plans: dict[Call, tuple[Write, Targets | None]] = {}
    for key, root in api.roots.items():
        succeeded = [call for call in by_root[key] if call not in failed]
        api.tools[key] = tool_of(path, root, succeeded or by_root[key], taken)
        if root.kind == "mutation":
            plans |= _fit_mutation(api, layout, root, succeeded)
        elif not root.member.listing and (finder := finder_of(layout, root, succeeded)):
            api.finders[key] = finder
    return api, Transcript(api, layout, plans).records(calls)


def _name_types(api: Api) -> None:
    for shape in api.entities:
        api.types[shape.title] = shape
    for name in {name for shape in api.entities if not shape.typenames for name in shape.applies} - {"Node"}:
        fitting = [shape for shape in api.entities if True in shape.applies.get(name, ())]
        if len(fitting) == 1:
            api.types.setdefault(name, fitting[0])


def _keep_extras(api: Api, calls: Sequence[Call]) -> None:
    answers = [call.answer for call in calls if not call.answer.get("errors")]
    for name, value in answers[0].items() if answers else ():
        if name != "data" and all(name in answer for answer in answers):
            api.extras[name] = value
            if value and (len(answers) == 1 or any(answer[name] != value for answer in answers)):
                api.varying.add(name)


def _fit_mutation(api: Api, layout: Layout, root: Root, calls: list[Call]) -> dict[Call, tuple[Write, Targets | None]]:
    plans: dict[Call, tuple[Write, Targets | None]] = {}
    key, groups = (root.kind, root.name), [calls]
    named = [call for call in calls if _gives_id(call)]
    if named and len(named) < len(calls) and Effects(layout, root, named).write():
        groups = [named, [call for call in calls if call not in named]]
    for group in groups:
        effects = Effects(layout, root, group)
        if (write := effects.write()) is None:
            continue
        write.endpoint = _endpoint(api, root, write, is_listed=key not in api.writes)
        api.writes.setdefault(key, []).append(write)
        rows: dict[Call, list[Row]] = {}
        for call in group:
            plans[call] = write, (targets := effects.targets(write, call))
            if targets is not None:
                rows[call] = [_row_after(layout, write.shape, id_, call) for _, id_ in targets]
            for arguments, _ in targets or ():
                for name, pointer, value in write.members(arguments, api.entities):
                    write.sources[name] = pointer
                    if value and not isinstance(value, dict) and (sent := at(dict(arguments), pointer)) != value:
                        write.links[name] = sent
        write.payload = payload_of(layout.sightings, root.member, write.shape, rows)
    return plans


def _row_after(layout: Layout, shape: Shape, id_: Json, call: Call) -> Row:
    row = layout.states.row(shape, id_, call.epoch)
    return row._replace(fields={shape.identity or "": id_, **row.fields})


def _gives_id(call: Call) -> bool:
    sent = leaves(dict(call.field.arguments))
    return any(value is not None and 0 < len(pointer) < 3 and pointer[-1] == "id" for pointer, value in sent)


def _endpoint(api: Api, root: Root, write: Write, is_listed: bool) -> Endpoint:
    said, item = set(words(root.member.name)), write.shape.collection + "/{id}"
    if write.effect != "update":
        method, template = ("POST", write.shape.collection) if write.effect == "create" else ("DELETE", item)
    elif "upsert" in said:
        method, template = "PUT", item
    elif said & vocabulary.UPDATES:
        method, template = "PATCH", item
    else:
        # The learner reads an action's verb, and the type's own name would only hide it.
        verb = [word for word in words(root.member.name) if vocabulary.singulars(word)[0] not in write.shape.noun[-1:]]
        method, template = "POST", f"{item}/{'-'.join(verb) or 'do'}"
    operation = replace(api.tools[root.kind, root.name], template=template, sparse=True)
    if not is_listed:
        operation = replace(operation, tool=f"{operation.tool}_{write.effect}", listed=False, schema=None)
    return Endpoint(method, template, operation)
