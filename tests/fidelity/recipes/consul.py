"""Consul: access policies and roles, intentions, and the key-value store."""

import json

from fidelity.recorder import installed, launch, wait_until

ABOUT = {
    "app": "Consul",
    "version": "1.7.3",
    "install": "micromamba create -y -p $APPS/consul -c conda-forge consul=1.7.3",
    "licence": "MPL-2.0",
    "style": "PUT creates, singular item and plural list paths, log indexes on every entity, values in base64",
}
PORT = 21530
TOKEN = "0b0b0b0b-1111-4222-8333-444444444444"
CONFIG = {
    "server": True,
    "bootstrap": True,
    "node_name": "one",
    "data_dir": "state",
    "bind_addr": "127.0.0.1",
    "client_addr": "127.0.0.1",
    "ports": {"http": PORT, "server": PORT + 1, "serf_lan": PORT + 2, "serf_wan": -1, "dns": -1},
    "disable_update_check": True,
    "disable_coordinates": True,
    "log_level": "err",
    "performance": {"raft_multiplier": 1},
    "primary_datacenter": "dc1",
    "acl": {"enabled": True, "default_policy": "allow", "tokens": {"master": TOKEN}},
}
ACL, INTENTIONS, KV = "/v1/acl", "/v1/connect/intentions", "/v1/kv"


def start(data):
    (data / "consul.json").write_text(json.dumps(CONFIG))
    return launch(data, installed("consul/bin/consul"), "agent", "-config-file", "consul.json")


def login(api):
    api.client.headers["Authorization"] = f"Bearer {TOKEN}"
    wait_until(lambda: api.client.get(f"{ACL}/policies").is_success)


def policy(name, about, access):
    return {"Name": name, "Description": about, "Rules": f'key_prefix "{name}/" {{ policy = "{access}" }}'}


def role(name, about, *policies):
    return {"Name": name, "Description": about, "Policies": [{"ID": id_} for id_ in policies]}


def intention(source, destination, action):
    return {"SourceName": source, "DestinationName": destination, "SourceType": "consul", "Action": action}


def ids(api, listing, name="Name"):
    return {row[name]: row["ID"] for row in api.read(listing)}


def remove(api, item, listing):
    api.delete(f"DELETE {item}")
    api.missing(item)
    api.read(listing)


def seed(api):
    for name, access in ("web", "read"), ("billing", "write"), ("search", "read"):
        made = api.create(f"PUT {ACL}/policy", policy(name, f"Keys of {name}", access))
        api.create(f"PUT {ACL}/role", role(f"{name}-team", f"Runs {name}", made["ID"]))
    for names in ("web", "billing", "allow"), ("search", "db", "deny"), ("billing", "db", "allow"):
        api.create(f"POST {INTENTIONS}", intention(*names))
    for key, value in ("banner", {"text": "Welcome"}), ("limits", {"rate": 50}), ("theme", {"dark": False}):
        api.document(f"PUT {KV}/{key}", value)


def capture(api):
    policies, roles = ids(api, f"{ACL}/policies"), ids(api, f"{ACL}/roles")
    intentions = ids(api, INTENTIONS, "SourceName")
    api.read(*(f"{ACL}/policy/{policies[name]}" for name in ("web", "billing", "search")))
    api.read(f"{ACL}/role/{roles['web-team']}", f"{ACL}/role/name/billing-team", f"{INTENTIONS}/{intentions['web']}")
    api.read(f"{KV}/?keys", f"{KV}/banner", f"{KV}/limits", f"{KV}/theme")
    api.query(f"{ACL}/roles?policy={policies['web']}", f'{INTENTIONS}?filter=Action=="deny"')
    api.missing(f"{KV}/nothing", f"{ACL}/role/name/nobody")

    mail = api.create(f"PUT {ACL}/policy", policy("mail", "Keys of the mailer", "read"))["ID"]
    jobs = api.create(f"PUT {ACL}/policy", policy("jobs", "Batch work", "write"))["ID"]
    api.read(f"{ACL}/policy/{mail}", f"{ACL}/policies")
    api.update(f"PUT {ACL}/policy/{mail}", policy("mail", "Keys of both mailers", "write"))
    api.read(f"{ACL}/policy/{mail}")
    team = api.create(f"PUT {ACL}/role", role("mail-team", "Runs mail", mail))["ID"]
    api.create(f"PUT {ACL}/role", role("night-shift", "On call", jobs, policies["web"]))
    api.read(f"{ACL}/role/{team}", f"{ACL}/roles")
    api.update(f"PUT {ACL}/role/{team}", role("mail-team", "Runs mail and jobs", mail, jobs))
    api.read(f"{ACL}/role/{team}")
    allowed = api.create(f"POST {INTENTIONS}", intention("mail", "queue", "allow"))["ID"]
    api.create(f"POST {INTENTIONS}", intention("jobs", "web", "deny"))
    api.read(f"{INTENTIONS}/{allowed}", INTENTIONS)
    api.update(f"PUT {INTENTIONS}/{allowed}", intention("mail", "queue", "deny"))
    api.read(f"{INTENTIONS}/{allowed}")
    for key, value in ("locale", {"default": "en"}), ("limits", {"rate": 80}):
        api.document(f"PUT {KV}/{key}", value)
        api.read(f"{KV}/{key}", f"{KV}/?keys")
    remove(api, f"{KV}/locale", f"{KV}/?keys")
    remove(api, f"{INTENTIONS}/{allowed}", INTENTIONS)
    remove(api, f"{ACL}/role/{team}", f"{ACL}/roles")
    remove(api, f"{ACL}/policy/{mail}", f"{ACL}/policies")


def probe(api):
    policies, roles = ids(api, f"{ACL}/policies"), ids(api, f"{ACL}/roles")
    intentions = ids(api, INTENTIONS, "SourceName")
    maps = api.create(f"PUT {ACL}/policy", policy("maps", "Tile servers", "write"))["ID"]
    api.read(f"{ACL}/policy/{maps}", f"{ACL}/policies")
    api.update(f"PUT {ACL}/policy/{policies['search']}", policy("search", "Keys of the index", "write"))
    api.read(f"{ACL}/policy/{policies['search']}")
    team = api.create(f"PUT {ACL}/role", role("maps-team", "Runs the maps", maps))["ID"]
    api.read(f"{ACL}/role/{team}", f"{ACL}/role/name/maps-team")
    api.update(f"PUT {ACL}/role/{roles['web-team']}", role("web-team", "Runs web and maps", policies["web"], maps))
    api.read(f"{ACL}/role/{roles['web-team']}")
    api.query(f"{ACL}/roles?policy={policies['billing']}")
    denied = api.create(f"POST {INTENTIONS}", intention("maps", "billing", "deny"))["ID"]
    api.read(f"{INTENTIONS}/{denied}", INTENTIONS)
    api.update(f"PUT {INTENTIONS}/{intentions['search']}", intention("search", "db", "allow"))
    api.read(f"{INTENTIONS}/{intentions['search']}")
    api.query(f'{INTENTIONS}?filter=Action=="allow"')
    for key, value in ("zoom", {"most": 18}), ("banner", {"text": "Closed on Monday"}):
        api.document(f"PUT {KV}/{key}", value)
        api.read(f"{KV}/{key}")
    api.read(f"{KV}/limits")
    remove(api, f"{KV}/theme", f"{KV}/?keys")
    remove(api, f"{INTENTIONS}/{intentions['web']}", INTENTIONS)
    remove(api, f"{ACL}/role/{roles['billing-team']}", f"{ACL}/roles")
    remove(api, f"{ACL}/policy/{policies['billing']}", f"{ACL}/policies")
