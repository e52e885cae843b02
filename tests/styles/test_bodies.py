"""Overrides, forms, patches and bare arrays."""

import json

import pytest
from builder import Capture
from serve.harness import hosted
from styles.jobs import NEW, Jobs, job, refusal, styles_of, sure

OVERRIDES = {
    "header": lambda method, url, body: ("POST", url, body, {"X-HTTP-Method-Override": method}),
    "OData's header": lambda method, url, body: (
        "POST",
        url,
        body,
        {"X-HTTP-Method": method.replace("PATCH", "MERGE")},
    ),
    "query": lambda method, url, body: ("POST", f"{url}?_method={method}", body, None),
    "body": lambda method, url, body: ("POST", url, {"_method": method.lower(), **(body or {})}, None),
}


@pytest.mark.parametrize("place", OVERRIDES)
def test_a_post_stands_for_the_method_that_it_names(place):
    class Overridden(Jobs):
        def record(self, action, id_, fields, status, answer):
            if action not in ("update", "delete"):
                return super().record(action, id_, fields, status, answer)
            *request, headers = OVERRIDES[place](self.method(action), self.url(id_), fields)
            return self.add(*request, answer, status, headers=headers)

    episode = Overridden().episode()
    assert sure(episode.request(*OVERRIDES[place]("PATCH", "/api/jobs/4", {"points": 21}))) == job(4, points=21)
    sure(episode.request(*OVERRIDES[place]("DELETE", "/api/jobs/3", None)), 204)
    sure(episode.call("delete_jobs_by_id", {"id": 1}), 204)
    assert sure(episode.request("GET", "/api/jobs")) == [job(2), job(4, points=21), job(5)]
    assert "must be one of" in refusal(episode.request, *OVERRIDES[place]("BREW", "/api/jobs/4", None))


def test_a_method_that_the_application_stores_is_no_override():
    capture = Capture().post("/api/hooks", {"_method": "DELETE"}, {"id": 1, "_method": "DELETE"})
    assert styles_of(capture.post("/api/hooks", {"httpMethod": "PUT"}, {"id": 2})) == []


def test_an_override_that_was_never_recorded_is_refused_and_not_ignored():
    headers = {"X-HTTP-Method-Override": "DELETE"}
    assert "never overrode" in refusal(Jobs().episode().request, "POST", "/api/jobs", NEW, headers)


def multipart(pairs):
    parts = (f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in pairs)
    return "".join(parts) + "--cut--\r\n"


class Formed(Jobs):
    def __init__(self, spelling, is_multipart=False):
        super().__init__()
        self.spelling, self.is_multipart = spelling, is_multipart

    def record(self, action, id_, fields, status, answer):
        pairs = [(self.spelling.format(name), value) for name, value in (fields or {}).items()]
        if not pairs:
            super().record(action, id_, fields, status, answer)
        elif self.is_multipart:
            self.add(self.method(action), self.url(id_), multipart(pairs), answer, status)
            self.sent_as("multipart/form-data; boundary=cut")
        else:
            self.form(self.method(action), self.url(id_), pairs, answer, status)


@pytest.mark.parametrize(("spelling", "is_multipart"), [("{}", False), ("job[{}]", False), ("job[{}]", True)])
def test_a_forms_text_takes_the_kinds_that_answers_show(spelling, is_multipart):
    episode = Formed(spelling, is_multipart).episode()
    form = {spelling.format("title"): "12", spelling.format("points"): "11"}
    assert sure(episode.request("POST", "/api/jobs", form), 201) == {"id": 6, "title": "12", "points": 11}
    assert sure(episode.request("PATCH", "/api/jobs/4", {spelling.format("points"): "0"})) == job(4, points=0)


@pytest.mark.parametrize("spelling", ["tags[]", "tags[{}]", "tags"])
def test_a_forms_array_is_one_even_with_one_element(spelling):
    class Tagged(Jobs):
        def made(self, id_, fields):
            return {"id": id_, **fields, "tags": fields["title"].lower().split()[: 1 + id_ % 2]}

        def record(self, action, id_, fields, status, answer):
            if action != "create":
                return super().record(action, id_, fields, status, answer)
            tags = [(spelling.format(index), tag) for index, tag in enumerate(answer["tags"])]
            return self.form("POST", self.url(), [*fields.items(), *tags], answer, status)

    created = Tagged().episode().request("POST", "/api/jobs", NEW | {spelling.format(0): "green"})
    assert sure(created, 201) == {"id": 6, **NEW, "tags": ["green"]}


@pytest.mark.anyio
async def test_the_text_beside_a_file_is_learned_and_may_be_json():
    class Uploading(Jobs):
        def made(self, id_, fields):
            return {"id": id_, **fields, "photo": f"{fields['title'][:4]}.png"}

        def record(self, action, id_, fields, status, answer):
            if action != "create":
                return super().record(action, id_, fields, status, answer)
            parts = [("data", json.dumps(fields)), (f'photo"; filename="{answer["photo"]}', "PNG")]
            self.post(self.url(), multipart(parts), answer)
            return self.sent_as("multipart/form-data; boundary=cut")

    environment = Uploading().session().load()
    assert environment.capture.unmodelled == {"file upload": 3}
    async with hosted(environment) as http:
        files = {"photo": ("hedge.png", b"\x89PNG")}
        created = await http.post("/app/api/jobs", data={"data": json.dumps(NEW)}, files=files)
        assert created.json() == {"id": 6, **NEW, "photo": "hedge.png"}
        assert "must hold a JSON" in (await http.post("/app/api/jobs", data={"data": "{"}, files=files)).text


def test_a_form_past_a_limit_or_at_odds_with_itself_is_refused():
    episode = Formed("job[{}]").episode()
    assert "may nest 32" in refusal(episode.request, "POST", "/api/jobs", {"job" + "[a]" * 40: "x"})
    assert "1000 fields" in refusal(episode.request, "POST", "/api/jobs", {f"job[{n}]": "x" for n in range(1001)})
    assert "value and as a holder" in refusal(episode.request, "POST", "/api/jobs", {"job": "x", "job[title]": "y"})
    assert "1000 query keys" in refusal(episode.request, "GET", "/api/jobs?" + "a=1&" * 1001)


def test_brackets_in_a_json_body_are_part_of_the_name():
    assert styles_of(Capture().post("/api/jobs", {"size[cm]": "4"}, {"id": 1, "size[cm]": "4"})) == []


class Patched(Jobs):
    def made(self, id_, fields):
        return {"id": id_, **fields, "tags": ["yard"], "place": {"row": id_, "side": "north"}}

    def record(self, action, id_, fields, status, answer):
        if action == "update":
            fields = [{"op": "replace", "path": f"/{name}", "value": value} for name, value in fields.items()]
        super().record(action, id_, fields, status, answer)

    def session(self):
        super().session()
        for id_, tag, side in [(3, "stone", "east"), (4, "wood", "west")]:
            self.jobs[id_] = self.jobs[id_] | {"tags": ["yard", tag], "place": {"row": id_, "side": side}}
            patch = [
                {"op": "add", "path": "/tags/-", "value": tag},
                {"op": "add", "path": "/place/side", "value": side},
            ]
            self.patch(self.url(id_), patch, self.jobs[id_]).look(id_)
        return self


def test_a_json_patch_is_applied_to_the_entity_as_it_is_now():
    episode = Patched().episode()
    patch = [
        {"op": "test", "path": "/points", "value": 2},
        {"op": "add", "path": "/tags/0", "value": "first"},
        {"op": "copy", "from": "/place/side", "path": "/title"},
        {"op": "replace", "path": "/place/row", "value": 9},
    ]
    after = job(1, title="north", tags=["first", "yard"], place={"row": 9, "side": "north"})
    assert sure(episode.request("PATCH", "/api/jobs/1", patch)) == after
    removed = episode.request("PATCH", "/api/jobs/1", [{"op": "remove", "path": "/tags/1"}])
    assert sure(removed) == after | {"tags": ["first"]}
    assert episode.request("PATCH", "/api/jobs/99", patch).status == 404


def test_a_json_patch_that_is_malformed_unmet_or_too_large_changes_nothing():
    episode = Patched().episode()
    before, first = episode.get(), {"op": "replace", "path": "/points", "value": 0}
    for cause, operations in {
        "does not hold that value": [{"op": "test", "path": "/title", "value": "x"}],
        "is not there": [{"op": "remove", "path": "/tags/7"}],
        '"op" must be one of': [{"op": "swap", "path": "/title"}],
        'needs "value"': [{"op": "add", "path": "/title"}],
        "JSON pointer": [{"op": "remove", "path": "title"}],
        "100 operations": [first] * 100,
        "more than a body may hold": [{"op": "copy", "from": "/tags", "path": "/tags/-"}] * 60,
    }.items():
        assert cause in refusal(episode.request, "PATCH", "/api/jobs/1", [first, *operations])
    assert episode.get() == before


def test_a_json_patch_may_create():
    def patch(fields):
        return [{"op": "add", "path": f"/fields/{name}", "value": value} for name, value in fields.items()]

    class Building(Jobs):
        def made(self, id_, fields):
            return {"id": id_, "fields": fields}

        def changed(self, job, fields):
            return job | {"fields": job["fields"] | fields}

        def record(self, action, id_, fields, status, answer):
            super().record(action, id_, fields and patch(fields), status, answer)
            if fields:
                self.sent_as("application/json-patch+json")

    episode = Building().episode()
    assert sure(episode.request("POST", "/api/jobs", patch(NEW)), 201) == {"id": 6, "fields": NEW}
    assert sure(episode.request("PATCH", "/api/jobs/6", patch({"points": 0})))["fields"] == NEW | {"points": 0}


@pytest.mark.parametrize("removal", [{"points": None}, [{"op": "remove", "path": "/points"}]])
@pytest.mark.parametrize("left", [{}, {"points": None}])
def test_a_removed_member_is_absent_or_null_as_recorded(removal, left):
    app = (Patched() if isinstance(removal, list) else Merged(merges=True)).session()
    app.jobs[4] = {name: value for name, value in app.jobs[4].items() if name != "points"} | left
    app.patch(app.url(4), removal, app.jobs[4])
    app.sent_as(f"application/{'json' if isinstance(removal, list) else 'merge'}-patch+json")
    app.look(4)
    episode = app.load().episode()
    for answer in (episode.request("PATCH", "/api/jobs/1", removal), episode.request("GET", "/api/jobs/1")):
        assert {name: value for name, value in sure(answer).items() if name == "points"} == left


class Merged(Jobs):
    def __init__(self, merges):
        super().__init__()
        self.merges = merges

    def made(self, id_, fields):
        return {"id": id_, **fields, "place": {"row": id_, "side": "north"}}

    def changed(self, job, fields):
        return job | fields | ({"place": job["place"] | fields.get("place", {})} if self.merges else {})

    def update(self, id_, **fields):
        super().update(id_, **fields)
        self.sent_as("application/merge-patch+json")
        return id_

    def session(self):
        super().session().look(self.update(3, place={"side": "east"}))
        self.look(self.update(4, place={"row": 40}))
        return self


@pytest.mark.parametrize(("merges", "place"), [(True, {"row": 1, "side": "south"}), (False, {"side": "south"})])
def test_a_merge_patch_keeps_what_it_does_not_name_unless_the_application_does_not(merges, place):
    episode = Merged(merges).episode()
    assert episode.request("PATCH", "/api/jobs/1", {"place": {"side": "south"}}).body["place"] == place


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize("by", ["name", "id", None])
@pytest.mark.parametrize("adds", [True, False])
def test_a_bare_array_adds_to_a_set_or_replaces_it_as_recorded(method, by, adds):
    labels = [{"id": 10 + index, "name": name} for index, name in enumerate(["red", "wet", "tall", "old"])]
    members = labels if by else [label["name"] for label in labels]

    def named(*indexes):
        return [labels[index][by or "name"] for index in indexes]

    class Labelled(Jobs):
        def made(self, id_, fields):
            return {"id": id_, **fields, "labels": members[:1] if id_ < 6 else []}

    app = Labelled().get("/api/labels", labels).session()
    for id_, indexes in [(1, [1]), (3, [2, 3]), (1, [3]), (4, [1, 2])]:
        held = [*(app.jobs[id_]["labels"] if adds else []), *(members[index] for index in indexes)]
        app.jobs[id_] = app.jobs[id_] | {"labels": held}
        app.add(method, f"/api/jobs/{id_}/labels", named(*indexes), held, 200).look(id_)
    episode, after = app.load().episode(), [members[0]] * adds + [members[2]]
    assert sure(episode.request(method, "/api/jobs/2/labels", named(2))) == after
    assert sure(episode.request("GET", "/api/jobs/2"))["labels"] == after
