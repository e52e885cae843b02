"""`statecast explore --openapi`."""

import json

import pytest
import yaml
from explore.running import explored, sent
from live.tracker import Tracker

import statecast

DOCUMENT = """
openapi: 3.1.0
servers: [{url: "https://tracker.test/api"}]
paths:
  /projects:
    get:
      responses: {200: {content: {application/json: {schema: {items: {$ref: "#/components/schemas/Project"}}}}}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}}
      responses: {201: {content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}}}
  /projects/{id}:
    get: {responses: {200: {description: A project. Größe}}}
    delete: {responses: {204: {description: Gone}}}
  /tasks:
    get:
      parameters: [{in: query, name: status, schema: {enum: [open, doing, done]}}]
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
  /tasks/{id}:
    get: {}
    delete: {}
  /webhooks:
    post: {requestBody: {content: {application/json: {schema: {properties: {url: {type: string}}}}}}}
components:
  schemas:
    Project:
      required: [name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        budget: {type: [integer, "null"]}
        parent: {$ref: "#/components/schemas/Project", readOnly: true}
    Task:
      allOf:
        - {required: [title, projectId], properties: {title: {type: string}, projectId: {type: integer}}}
        - {properties: {status: {enum: [open, doing, done]}}}
"""
SWAGGER = {
    "swagger": "2.0",
    "basePath": "/api",
    "paths": {
        "/projects": {
            "get": {},
            "post": {"parameters": [{"in": "body", "name": "body", "schema": {"$ref": "#/definitions/Project"}}]},
        }
    },
    "definitions": {"Project": {"properties": {"name": {"type": "string"}}}},
}


def with_document(site, folder, data, calls=None, *options):
    (folder / "api.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return explored(site, folder, calls, "--openapi", str(folder / "api.yaml"), *options)


def test_a_document_alone_gives_a_copy_with_the_applications_rules(tmp_path):
    with Tracker() as site:
        before = site.data()
        status, out, _ = with_document(site, tmp_path, DOCUMENT)
    assert (status, site.data(), "POST /api/webhooks" in site.seen) == (0, before, False)
    episode, task = statecast.load(out).episode(), {"title": "Tar the hull", "projectId": 2, "status": "doing"}
    assert episode.request("POST", "/api/tasks", task).body == {"id": 5} | task
    assert [row["id"] for row in episode.request("GET", "/api/tasks?status=doing").body] == [4, 5]
    assert episode.request("POST", "/api/projects", {"name": "Atlas"}).status == 409
    assert episode.request("DELETE", "/api/projects/2").status == 409


def test_a_body_that_the_document_leaves_open_takes_the_members_of_existing_entities(tmp_path):
    document = json.dumps(SWAGGER | {"definitions": {"Project": {"type": "object"}}})
    with Tracker() as site:
        _, out, _ = with_document(site, tmp_path, document, None, "--max-calls", "60")
    made = statecast.load(out).episode().request("POST", "/api/projects", {"name": "Slip", "budget": 5})
    assert made.body == {"id": 4, "name": "Slip", "budget": 5}


def test_an_order_that_the_document_leaves_open_is_tried_with_the_lists_fields(tmp_path):
    paths = {"/projects": {"get": {"parameters": [{"in": "query", "name": "sort", "type": "string"}]}}}
    with Tracker() as site:
        with_document(site, tmp_path, json.dumps(SWAGGER | {"paths": paths}))
    assert "GET /api/projects?sort=name" in site.seen


def test_it_adds_the_operations_and_members_that_a_capture_lacks(tmp_path):
    calls = ["GET /api/projects", ("POST /api/projects", {"name": "Dock"})]
    with Tracker() as site:
        _, out, _ = with_document(site, tmp_path, DOCUMENT, calls, "--only", "/api/projects*")
    assert "DELETE /api/projects/4" in site.writes
    assert any("budget" in body for _, body in sent(out) if body)


@pytest.mark.parametrize("media_type", ["Application/JSON", "application/x-www-form-urlencoded; charset=utf-8"])
def test_a_media_type_counts_in_any_case_and_with_a_charset(tmp_path, media_type):
    body = {"content": {media_type: {"schema": {"properties": {"name": {"type": "string"}}}}}}
    document = {"openapi": "3.1.0", "paths": {"/api/projects": {"get": {}, "post": {"requestBody": body}}}}
    with Tracker() as site:
        with_document(site, tmp_path, json.dumps(document), None, "--max-calls", "14")
    assert "POST /api/projects" in site.seen


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [json.dumps(SWAGGER, indent="\t"), yaml.dump(SWAGGER)], ids=["json", "yaml"])
def test_swagger_is_read_however_it_was_saved(tmp_path, text, encoding):
    with Tracker() as site:
        with_document(site, tmp_path, text.replace("\n", "\r\n").encode(encoding), None, "--max-calls", "14")
    assert len(site.tables["projects"]) > 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no OpenAPI document"),
        ("paths: [\n", "neither JSON nor YAML: see line 2"),
        ("openapi: 3.0.0\npaths: {}", "no operation"),
        ("openapi: 3.0.0\npaths: {/a: {get: 3}}", "does not follow"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: 'URL/api/settings'}}", "leads nowhere in this file"),
    ],
)
def test_a_document_that_cannot_be_used_is_named_with_its_cause(tmp_path, text, cause):
    with Tracker() as site:
        status, _, said = with_document(site, tmp_path, text.replace("URL", site.url))
    assert (status, site.seen) == (2, [])
    assert "api.yaml" in said
    assert cause in said
