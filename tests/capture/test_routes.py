"""Route inference, rule by rule and then on the habits of whole families of APIs."""

import pytest
from builder import Capture

from statecast.capture import blank_template
from statecast.errors import UsageError

UUID = "0b0e7a52-6c1d-4d0e-9a57-3f6b1c2d4e5f"
GONE = {"error": "not found"}


def templates(capture, **options):
    return {route.template for route in capture.read(**options).routes}


def blanks(capture):
    return {blank_template(template) for template in templates(capture)}


def reads(answers):
    capture = Capture()
    for url, answer in answers.items():
        capture.get(url, answer, status=404 if answer is GONE else 200)
    return capture


@pytest.mark.parametrize(
    "value", ["7", UUID, "5f3a9c0d11e24b7a", "2026-03-01", "ada@example.test", "PROJ-12", "a%20b", "%2F", "k4kbw4a3zt"]
)
def test_a_segment_spelled_like_a_value_is_a_parameter(value):
    assert templates(reads({f"/things/{value}": {"size": 1}})) == {"/things/{id}"}


@pytest.mark.parametrize("word", ["oauth2", "i18n", "sha256", "getUserByIdAndName", "$metadata", "_all_docs", "v2"])
def test_a_programmers_word_stays_literal(word):
    assert templates(reads({f"/things/{word}": {"size": 1}})) == {f"/things/{word}"}


@pytest.mark.parametrize(
    "answer", [{"login": "ada"}, {"user": {"login": "ada"}}, [{"login": "ada"}], {"users": [{"login": "ada"}]}]
)
def test_an_item_that_answers_with_the_segment_names_the_parameter(answer):
    assert templates(reads({"/users/ada": answer})) == {"/users/{login}"}


def test_a_field_that_says_what_something_is_makes_no_parameter():
    capture = reads(
        {"/billing/balance": {"object": "balance"}, "/jobs": [{"id": 1, "status": "done"}], "/jobs/done": []}
    )
    assert templates(capture) == {"/billing/balance", "/jobs", "/jobs/done"}


def test_a_value_that_the_parent_lists_is_a_parameter():
    assert "/tags/{id}" in templates(Capture().get("/tags", ["red", "search"]).delete("/tags/search"))


def test_the_arrays_of_an_item_list_no_values():
    capture = reads({"/projects/1": {"id": 1, "modules": ["wiki"]}, "/projects/1/wiki": {"pages": 2}})
    assert "/projects/{project_id}/wiki" in templates(capture)


def test_a_value_that_a_create_returned_is_a_parameter():
    assert "/folders/{uid}" in templates(Capture().post("/folders", {}, {"uid": "fxkq"}).delete("/folders/fxkq"))


def test_a_value_that_a_create_located_is_a_parameter():
    capture = Capture().get("/me", {}).post("/roles", {}, status=201, location="/roles/editor").delete("/roles/editor")
    assert "/roles/{id}" in templates(capture)


def test_a_constant_owner_is_a_parameter_when_the_item_shows_it():
    capture = reads({"/repos/acme/site": {"id": 4, "name": "site", "owner": {"id": 9, "login": "acme"}}})
    assert templates(capture) == {"/repos/{repo_owner}/{name}"}


def test_words_that_vary_with_one_shape_are_a_parameter():
    capture = reads({"/weather/oslo": {"wind": 3, "rain": 0}, "/weather/lima": {"wind": 1, "rain": 2}})
    assert templates(capture) == {"/weather/{id}"}


def test_sibling_lists_of_one_shape_stay_literal():
    people = [{"id": 2, "login": "bo"}]
    capture = reads({"/users/1/followers": people, "/users/1/following": people})
    assert blanks(capture) == {"/users/{}/followers", "/users/{}/following"}


def test_two_kinds_of_thing_with_one_shape_stay_literal():
    capture = reads({"/geo/regions/1": {"id": 1, "depth": 0}, "/geo/zones/1": {"id": 1, "depth": 0}})
    assert blanks(capture) == {"/geo/regions/{}", "/geo/zones/{}"}


def test_tables_of_different_shapes_stay_literal_though_each_row_names_its_table():
    capture = reads(
        {
            "/tables/cats/rows": [{"id": 1, "table": "cats", "lives": 9, "fur": "red"}],
            "/tables/cars/rows": [{"id": 1, "table": "cars", "doors": 4, "fuel": "gas"}],
        }
    )
    assert templates(capture) == {"/tables/cats/rows", "/tables/cars/rows"}


def test_a_value_that_only_got_a_404_joins_the_parameter():
    assert templates(reads({"/users/1": {"id": 1}, "/users/nobody": GONE})) == {"/users/{id}"}


def test_every_method_shares_the_parameter():
    capture = Capture().get("/users/ada", {"name": "ada"}).put("/users/bo", {}).post("/users/bo/keys", {})
    assert templates(capture) == {"/users/{name}", "/users/{user_name}/keys"}


@pytest.mark.parametrize("word", ["me", "search", "settings", "bulk-delete", "count"])
def test_a_fixed_word_beside_a_parameter_stays_literal(word):
    capture = reads({"/users/ada": {"name": "ada"}, f"/users/{word}": {"name": "ada"}})
    assert templates(capture) == {"/users/{name}", f"/users/{word}"}


def test_a_name_that_starts_like_an_operation_is_a_value_when_the_item_shows_it():
    assert templates(reads({"/cities/new-york": {"slug": "new-york"}})) == {"/cities/{slug}"}


def test_an_item_that_is_called_like_an_operation_joins_its_siblings():
    capture = reads({"/queues/mail": {"name": "mail", "size": 1}, "/queues/archive": {"name": "archive", "size": 0}})
    assert templates(capture) == {"/queues/{name}"}


def test_a_word_beside_numbers_stays_literal():
    capture = reads({"/issues/1/comments": [], "/issues/comments/4": {"id": 4}})
    assert blanks(capture) == {"/issues/{}/comments", "/issues/comments/{}"}


def test_a_value_from_another_route_is_recognised():
    capture = reads({"/queues/picks": {"name": "picks"}}).post("/bindings/q/picks", {})
    assert "/bindings/q/{name}" in templates(capture)


def test_a_format_suffix_stays_literal_around_ids_and_names():
    project = {"project": {"id": 1, "identifier": "shop"}}
    capture = reads(
        {"/projects/1.json": project, "/projects/2.json": {"project": {"id": 2}}, "/projects/shop.json": project}
    )
    assert templates(capture.put("/projects/1/archive.json")) == {
        "/projects/{id}.json",
        "/projects/{project_id}/archive.json",
    }


def test_one_trailing_slash_changes_nothing():
    assert templates(reads({"/sites/1/": {"id": 1}, "/sites/2": {"id": 2}, "/": {}})) == {"/sites/{id}", "/"}


def test_a_file_path_is_one_parameter_with_slashes():
    capture = reads(
        {
            "/api/files/notes": {"path": "notes"},
            "/api/files/notes/a.json": {"path": "notes/a.json"},
            "/api/files/notes/a.json/versions": [],
        }
    ).delete("/api/files/old/deep/b.txt")
    assert templates(capture) == {"/api/files/{path+}", "/api/files/{file_path+}/versions"}


def test_the_parameter_is_named_for_the_field_that_shows_every_value():
    capture = reads({"/issues/1": {"id": 1, "number": 1}, "/issues/2": {"id": 40, "number": 2}})
    assert templates(capture) == {"/issues/{number}"}


def test_a_route_option_overrides_the_inference():
    capture = reads({"/kv/colour": {"value": 1}, "/kv/7": {"text": "x"}, "/kv/search": []})
    assert templates(capture, routes=["/kv/search", "/kv/{key}/"]) == {"/kv/{key}", "/kv/search"}


@pytest.mark.parametrize(
    ("template", "cause"),
    [("kv/{key}", "whole path"), ("/kv/{", "whole path"), ("/{a}/{a}", "name of its own"), ("/no/{id}", "fits no")],
)
def test_a_route_option_that_cannot_work_is_refused(template, cause):
    with pytest.raises(UsageError, match=cause):
        reads({"/kv/1": {}}).read(routes=[template])


def test_resource_discovery_makes_no_parameter_of_the_resources():
    pod = {"kind": "Pod", "metadata": {"name": "web", "namespace": "default"}}
    capture = reads(
        {
            "/api/v1": {"resources": [{"name": "pods"}, {"name": "namespaces"}]},
            "/api/v1/pods": {"items": [pod]},
            "/api/v1/namespaces/default/pods": {"metadata": {}, "items": [pod]},
            "/api/v1/namespaces/default/pods/web": pod,
            "/api/v1/namespaces/default/pods/web/status": pod,
            "/apis": {"groups": [{"name": "apps"}]},
            "/apis/apps/v1/namespaces/default/deployments": {"items": []},
        }
    )
    assert blanks(capture) == {
        "/api/v1",
        "/api/v1/pods",
        "/api/v1/namespaces/{}/pods",
        "/api/v1/namespaces/{}/pods/{}",
        "/api/v1/namespaces/{}/pods/{}/status",
        "/apis",
        "/apis/apps/v1/namespaces/{}/deployments",
    }


def test_databases_at_the_root_with_documents_under_them():
    capture = reads(
        {
            "/_all_dbs": ["shop", "stock", "drafts"],
            "/shop": {"db_name": "shop", "doc_count": 2},
            "/shop/_all_docs": {"rows": [{"id": "chair"}]},
            "/shop/chair": {"_id": "chair", "_rev": "1-a"},
            "/stock/bolt": {"_id": "bolt", "_rev": "1-b"},
            "/missing": GONE,
        }
    )
    capture.put("/drafts", None, {"ok": True}).put("/drafts/one", {}, {"ok": True, "id": "one"})
    capture.post("/shop/_find", {}, {"docs": []}).delete("/shop/table?rev=1", {"ok": True, "id": "table"})
    assert blanks(capture) == {"/_all_dbs", "/{}", "/{}/_all_docs", "/{}/{}", "/{}/_find"}


def test_typed_resources_with_relationships():
    article = {"type": "articles", "id": "1", "attributes": {"title": "Hi"}}
    capture = reads(
        {
            "/api/articles": {"data": [article]},
            "/api/articles/1": {"data": article},
            "/api/articles/1/relationships/author": {"data": {"type": "people", "id": "9"}},
            "/api/articles/1/relationships/editor": {"data": {"type": "people", "id": "8"}},
            "/api/articles/1/relationships/tags": {"data": [{"type": "tags", "id": "2"}]},
        }
    )
    assert blanks(capture) == {
        "/api/articles",
        "/api/articles/{}",
        "/api/articles/{}/relationships/author",
        "/api/articles/{}/relationships/editor",
        "/api/articles/{}/relationships/tags",
    }


def test_realms_with_an_admin_user_and_role():
    capture = reads(
        {
            "/admin/realms/demo": {"id": UUID, "realm": "demo"},
            "/admin/realms/demo/users": [{"id": UUID, "username": "admin"}],
            "/admin/realms/demo/users/count": 1,
            "/admin/realms/demo/users/profile": {"attributes": [{"name": "email"}]},
            f"/admin/realms/demo/users/{UUID}/role-mappings/realm": [{"id": UUID, "name": "admin"}],
            "/admin/realms/demo/roles/admin": {"id": UUID, "name": "admin"},
            "/admin/realms/demo/client-scopes": [{"id": UUID, "name": "profile"}],
        }
    )
    assert blanks(capture) == {
        "/admin/realms/{}",
        "/admin/realms/{}/users",
        "/admin/realms/{}/users/count",
        "/admin/realms/{}/users/profile",
        "/admin/realms/{}/users/{}/role-mappings/realm",
        "/admin/realms/{}/roles/{}",
        "/admin/realms/{}/client-scopes",
    }


def test_lookups_by_uid_and_by_name():
    source = {"id": 1, "uid": "prom", "name": "Metrics"}
    capture = reads(
        {
            "/api/datasources": [source],
            "/api/datasources/1": source,
            "/api/datasources/uid/prom": source,
            "/api/datasources/name/Metrics": source,
            "/api/dashboards/uid/home": {"meta": {"slug": "start"}, "dashboard": {"id": 3, "uid": "home"}},
            "/api/dashboards/tags": [],
            "/api/org": {"id": 1, "name": "Main"},
            "/api/org/users": [{"login": "admin"}],
        }
    ).post("/api/dashboards/db", {}, {"uid": "new"})
    assert blanks(capture) == {
        "/api/datasources",
        "/api/datasources/{}",
        "/api/datasources/uid/{}",
        "/api/datasources/name/{}",
        "/api/dashboards/uid/{}",
        "/api/dashboards/tags",
        "/api/dashboards/db",
        "/api/org",
        "/api/org/users",
    }


def test_procedures_stay_literal():
    capture = Capture()
    for name in ("documents.list", "documents.info", "documents.delete", "shop.v1.Cart/AddItem", "users:create"):
        capture.post(f"/api/{name}", {"id": 1}, {"ok": True, "data": {"id": 1}}, status=200)
    assert templates(capture) == {entry["request"]["url"].removeprefix(capture.origin) for entry in capture.entries}


def test_a_custom_verb_follows_its_parameter():
    capture = Capture().get("/v1/topics/news", {"name": "topics/news"}).post("/v1/topics/news:publish", {}, {})
    assert blanks(capture) == {"/v1/topics/{}", "/v1/topics/{}:publish"}


def test_a_key_in_parentheses_is_a_parameter():
    capture = reads(
        {"/odata/Products(1)": {"ID": 1}, "/odata/Orders(7)/Lines": [], "/odata/People('bo')": {"Key": "bo"}}
    )
    assert blanks(capture) == {"/odata/Products/{}", "/odata/Orders/{}/Lines", "/odata/People/{}"}


def test_a_numbered_api_version_stays_literal():
    capture = reads({"/rest/api/2/issue/AB-1": {"key": "AB-1"}, "/rest/api/2/myself": {"name": "ada"}}).read()
    assert capture.base_path == "/rest/api/2"


def test_a_map_by_name_lists_its_values():
    capture = reads({"/v1/agent/services": {"web": {"Port": 80}, "db": {"Port": 5432}}}).delete(
        "/v1/agent/services/web"
    )
    assert "/v1/agent/services/{}" in blanks(capture)


def test_a_key_that_is_put_and_deleted_is_a_parameter():
    capture = Capture().get("/v1/kv/colour", GONE, 404).put("/v1/kv/colour", "red").get("/v1/kv/colour", {"v": "red"})
    assert blanks(capture.put("/v1/kv/size", "big")) == {"/v1/kv/{}"}


def test_a_name_in_another_case_is_still_shown():
    assert blanks(reads({"/countries/no": {"code": "NO", "people": 5}})) == {"/countries/{}"}


def test_a_listed_name_may_hold_dots():
    capture = reads({"/servers/local/zones": [{"id": "a.test.", "url": "/servers/local/zones/a.test."}]})
    assert "/servers/local/zones/{id}" in templates(capture.patch("/servers/local/zones/a.test.", {}))


def test_a_listed_index_of_endpoints_makes_no_parameter():
    capture = reads(
        {
            "/api/dcim": {"sites": "https://app.test/api/dcim/sites", "racks": "https://app.test/api/dcim/racks"},
            "/api/dcim/sites": [{"id": 1}],
            "/api/dcim/racks": [{"id": 1}],
        }
    )
    assert blanks(capture) == {"/api/dcim", "/api/dcim/sites", "/api/dcim/racks"}


def test_an_action_that_an_answer_repeats_stays_literal():
    capture = (
        Capture()
        .post("/tasks/1/star", None, {"id": 5, "reaction": "star"})
        .get("/tasks/1/owner", {"id": 2, "title": "owner"})
    )
    assert blanks(capture) == {"/tasks/{}/star", "/tasks/{}/owner"}


def test_a_failed_read_of_an_optional_part_stays_literal():
    capture = reads({"/users/1/avatar": GONE, "/users/1/keys": [], "/users/1/keys/2": {"id": 2}})
    assert blanks(capture) == {"/users/{}/avatar", "/users/{}/keys", "/users/{}/keys/{}"}


def test_versions_of_a_package_are_a_parameter():
    capture = reads(
        {"/packages/left/1.0": {"name": "left", "version": "1.0"}, "/packages/left/1.2.3": {"version": "1.2.3"}}
    )
    assert blanks(capture) == {"/packages/{}/{}"}


def test_a_stray_value_at_the_root_takes_in_no_resources():
    capture = reads({"/api/7/avatar": {}, "/api/7": {"id": 7}, "/api/teams/avatar": {}, "/api/users": []})
    assert {"/api/users", "/api/profile", "/api/teams/avatar"} <= templates(capture.put("/api/profile", {}))


def test_several_trailing_slashes_leave_a_template_that_fits():
    assert templates(reads({"/devices///": []})) == {"/devices"}


def test_a_key_with_slashes_in_a_wrapped_item():
    capture = reads({"/v1/kv/app/db/port": [{"Key": "app/db/port"}]}).put("/v1/kv/motd", "hi")
    assert templates(capture) == {"/v1/kv/{Key+}"}


def test_an_items_own_address_is_no_name_with_slashes():
    capture = reads({"/admin/projects/1": {"id": 1, "path": "/projects/1"}, "/admin/users": []})
    assert templates(capture) == {"/admin/projects/{id}", "/admin/users"}


def test_names_at_the_root_beside_reserved_words():
    capture = reads({"/books/_doc/1": {"_index": "books", "_id": "1"}, "/_cluster/health": {"status": "green"}})
    capture.put("/films", {}, {"acknowledged": True}).post("/songs/_doc", {}, {"_id": "x"})
    assert blanks(capture) == {"/{}", "/{}/_doc", "/{}/_doc/{}", "/_cluster/health"}


def test_a_name_after_a_verb_is_a_parameter():
    capture = reads({"/v1/services": [{"name": "web"}]}).put("/v1/service/deregister/web")
    assert "/v1/service/deregister/{name}" in templates(capture)
