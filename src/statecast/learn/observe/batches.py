"""Routes whose body is a list of other requests."""

from statecast.capture import Capture, Route
from statecast.engine.calls import call_for
from statecast.engine.writes import requests_in
from statecast.learn.observe.steps import elements_of
from statecast.model.plans import Batch, Form, Plan, Reply
from statecast.values import at, leaves, nodes, same


def find_batch(capture: Capture, route: Route) -> Batch | None:
    record = next((each for each in route.records if each.succeeded), None)
    if record is None:
        return None
    members = [((), record.body), *nodes(record.body, 1)]
    defaults = next((pointer for pointer, value in members if pointer and at(value, ("method",))), None)
    for pointer, value in members:
        if (
            not isinstance(first := at(value, (0,)), dict)
            or (results := elements_of(record.answer, len(value))) is None
        ):
            continue
        result = at(record.answer, (*results, 0))
        url = next((name for name, each in first.items() if isinstance(each, str) and each.startswith("/")), None)
        body = next((name for name in ("body", "data", "payload") if name in result), None)
        if url and body:
            echo = next((name for name, each in result.items() if each == first[url]), None)
            status = next((name for name in ("status", "code") if name in result), None)
            for prefix in ("", "/" + route.template.split("/")[1]):
                batch = Batch(pointer, url, body, defaults, results, body, echo, status, prefix)
                requests = requests_in(batch, record.body)
                if requests and all(call_for(capture.routes, *request) for request in requests):
                    return batch
    return None


def plan_batch(route: Route, batch: Batch) -> Plan:
    records = [each for each in route.records if each.succeeded]
    results = [each for record in records for each in at(record.answer, batch.results) or ()]
    filled = (batch.result_body, batch.result_url, batch.result_status)
    uncertain = tuple(
        pointer
        for pointer, value in leaves(results[0])
        if pointer[0] not in filled and not all(same(value, at(each, pointer)) for each in results)
    )
    reply = Reply(records[0], Form(records[0].answer), member=Form(results[0], uncertain=uncertain))
    return Plan("", batch=batch, bulk_reply=reply)
