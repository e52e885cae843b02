"""Keystone: projects, users, groups, roles and regions."""

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "Keystone",
    "version": "30.0.0",
    "install": "python3 -m venv $APPS/keystone && $APPS/keystone/bin/pip install keystone==30.0.0",
    "licence": "Apache-2.0",
    "style": "hex ids, an envelope named after the type, links to self, membership by PUT with no body",
}
PORT = 21510
PASSWORD = "throwaway-password"
CONFIG = """
[database]
connection = sqlite:///{data}/keystone.db
[fernet_tokens]
key_repository = {data}/keys
[fernet_receipts]
key_repository = {data}/keys
[cache]
enabled = false
"""
SERVER = f"""
from wsgiref.simple_server import make_server
from keystone.wsgi.api import application
make_server("127.0.0.1", {PORT}, application).serve_forever()
"""


def start(data):
    if not (data / "keystone.conf").exists():
        (data / "keystone.conf").write_text(CONFIG.format(data=data))
        (data / "keys").mkdir(0o700)
        owner = ["--keystone-user", data.owner(), "--keystone-group", data.group()]
        for step in ["db_sync"], ["fernet_setup", *owner], ["bootstrap", "--bootstrap-password", PASSWORD]:
            manage = installed("keystone/bin/keystone-manage")
            assert launch(data, manage, "--config-file", "keystone.conf", *step).wait() == 0
    return launch(data, installed("keystone/bin/python"), "-c", SERVER, OS_KEYSTONE_CONFIG_DIR=str(data))


def login(api):
    admin = {"name": "admin", "domain": {"id": "default"}}
    identity = {"methods": ["password"], "password": {"user": admin | {"password": PASSWORD}}}
    answer = api.client.post("/v3/auth/tokens", json={"auth": {"identity": identity, "scope": {"project": admin}}})
    api.client.headers["X-Auth-Token"] = answer.headers["X-Subject-Token"]


def add(api, kind, **fields):
    return api.create(f"POST /v3/{kind}s", {kind: fields})[kind]["id"]


def edit(api, kind, id_, **fields):
    api.update(f"PATCH /v3/{kind}s/{id_}", {kind: fields})
    api.read(f"/v3/{kind}s/{id_}")


def remove(api, kind, id_):
    api.delete(f"DELETE /v3/{kind}s/{id_}")
    api.missing(f"/v3/{kind}s/{id_}")
    api.read(f"/v3/{kind}s")


def ids(api, kind):
    return {row["name"]: row["id"] for row in api.read(f"/v3/{kind}s")[f"{kind}s"]}


def seed(api):
    for name in "billing", "research", "storefront":
        add(api, "project", name=name, description=f"The {name} team", enabled=name != "research", tags=["paid"])
    users = [add(api, "user", name=name, email=f"{name}@example.test") for name in ("ana", "bo", "cyd", "dara", "eli")]
    for name, members in ("operators", users[:2]), ("auditors", users[1:4]), ("interns", users[4:]):
        group = add(api, "group", name=name, description=f"All {name}")
        for user in members:
            api.action(f"PUT /v3/groups/{group}/users/{user}")
    for region in "north", "south":
        add(api, "region", id=region, description=f"The {region} site")


def capture(api):
    projects, users, groups = ids(api, "project"), ids(api, "user"), ids(api, "group")
    api.read("/v3/regions", "/v3/regions/north", f"/v3/projects/{projects['billing']}", f"/v3/users/{users['ana']}")
    api.read(f"/v3/groups/{groups['auditors']}", *(f"/v3/groups/{group}/users" for group in groups.values()))
    api.read(f"/v3/users/{users['bo']}/groups")
    api.query("/v3/projects?enabled=false", "/v3/projects?name=billing", "/v3/users?name=cyd")
    api.query("/v3/groups?name=interns")
    api.missing("/v3/projects/none", "/v3/users/none", "/v3/groups/none")

    project = add(api, "project", name="mobile", description="Phone applications", enabled=True, tags=["trial"])
    add(api, "project", name="archive", description="Old work", enabled=False, tags=[])
    api.refused("POST /v3/projects", {"project": {"name": "mobile"}})
    api.read(f"/v3/projects/{project}", "/v3/projects")
    edit(api, "project", project, description="Phones and tablets")
    edit(api, "project", project, name="handheld", enabled=False)
    user = add(api, "user", name="fay", email="fay@example.test", default_project_id=project)
    other = add(api, "user", name="gus", email="gus@example.test")
    api.refused("POST /v3/users", {"user": {"name": "fay"}})
    api.read(f"/v3/users/{user}", "/v3/users")
    edit(api, "user", user, email="fay.lin@example.test")
    edit(api, "user", other, enabled=False)
    group = add(api, "group", name="testers", description="Release testing")
    add(api, "group", name="writers", description="Manuals")
    api.read(f"/v3/groups/{group}", "/v3/groups")
    edit(api, "group", group, description="Release and load testing")
    for member in user, other:
        api.action(f"PUT /v3/groups/{group}/users/{member}")
    api.read(f"/v3/groups/{group}/users", f"/v3/users/{user}/groups")
    api.action(f"DELETE /v3/groups/{group}/users/{other}")
    api.read(f"/v3/groups/{group}/users")
    add(api, "region", id="east", description="The east site")
    add(api, "region", id="east-2", description="A second hall", parent_region_id="east")
    api.read("/v3/regions/east-2", "/v3/regions")
    edit(api, "region", "east", description="The eastern site")
    remove(api, "region", "east-2")
    remove(api, "user", user)
    api.read(f"/v3/groups/{group}/users")
    remove(api, "group", group)
    remove(api, "project", project)


def probe(api):
    projects, users, groups = ids(api, "project"), ids(api, "user"), ids(api, "group")
    project = add(api, "project", name="logistics", description="Vans and depots", enabled=True, tags=["paid"])
    api.read(f"/v3/projects/{project}")
    api.refused("POST /v3/projects", {"project": {"name": "storefront"}})
    edit(api, "project", projects["billing"], enabled=False)
    api.query("/v3/projects?enabled=false", "/v3/projects?name=logistics")
    user = add(api, "user", name="hugo", email="hugo@example.test", default_project_id=project)
    api.read(f"/v3/users/{user}")
    api.query("/v3/users?name=hugo")
    edit(api, "user", users["dara"], email="dara.oz@example.test")
    group = add(api, "group", name="drivers", description="Everyone with a van")
    api.action(f"PUT /v3/groups/{group}/users/{user}")
    api.read(f"/v3/groups/{group}/users", f"/v3/users/{user}/groups")
    api.action(f"DELETE /v3/groups/{groups['operators']}/users/{users['ana']}")
    api.read(f"/v3/groups/{groups['operators']}/users")
    edit(api, "group", groups["interns"], description="Summer interns")
    api.query("/v3/groups?name=drivers")
    add(api, "region", id="south-2", description="An annexe", parent_region_id="south")
    api.read("/v3/regions/south-2")
    edit(api, "region", "south", description="The southern site")
    remove(api, "region", "north")
    remove(api, "user", users["cyd"])
    api.read(f"/v3/groups/{groups['auditors']}/users")
    remove(api, "group", groups["interns"])
    remove(api, "project", projects["research"])
