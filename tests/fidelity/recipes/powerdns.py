"""PowerDNS: zones with their record sets and metadata, and signing keys."""

import sqlite3
from contextlib import closing
from pathlib import Path

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "PowerDNS",
    "version": "4.7.3",
    "install": "dpkg -x Debian 12's pdns-server, pdns-backend-sqlite3 and the libraries they need into $APPS/powerdns",
    "licence": "GPL-2.0",
    "style": "names as ids, record sets changed by a PATCH of their zone, updates answer 204",
}
PORT = 21550
KEY = "throwaway-key"
ZONES, KEYS = "/api/v1/servers/localhost/zones", "/api/v1/servers/localhost/tsigkeys"


def start(data):
    root = Path(installed("powerdns/usr"))
    libraries = next(root.glob("lib/*-linux-gnu"))
    if not (data / "zones.db").exists():
        with closing(sqlite3.connect(data / "zones.db")) as database:
            database.executescript((root / "share/pdns-backend-sqlite3/schema/schema.sqlite3.sql").read_text())
    options = [
        *("--no-config", "--disable-syslog", "--security-poll-suffix=", "--socket-dir=.", "--loglevel=2"),
        *(f"--module-dir={libraries}/pdns", "--launch=gsqlite3", "--gsqlite3-database=zones.db", "--gsqlite3-dnssec"),
        *("--local-address=127.0.0.1", f"--local-port={PORT + 1}"),
        *("--api", f"--api-key={KEY}", "--webserver-address=127.0.0.1", f"--webserver-port={PORT}"),
    ]
    return launch(data, root / "sbin/pdns_server", *options, LD_LIBRARY_PATH=str(libraries))


def login(api):
    api.client.headers["X-API-Key"] = KEY


def zone(name, account):
    return {"name": name, "kind": "Native", "account": account, "nameservers": ["ns1.example.test."]}


def point(api, name, host, address):
    records = [{"content": address, "disabled": False}]
    change = {"name": f"{host}.{name}", "type": "A", "ttl": 300, "changetype": "REPLACE", "records": records}
    api.update(f"PATCH {ZONES}/{name}", {"rrsets": [change]})


def add_key(api, name):
    return f"{KEYS}/{api.create(f'POST {KEYS}', {'name': name, 'algorithm': 'hmac-sha256'})['id']}"


def remove(api, item, listing):
    api.delete(f"DELETE {item}")
    api.missing(item)
    api.read(listing)


def seed(api):
    for number, name in enumerate(("bakery.test.", "garage.test.", "library.test.", "museum.test."), 1):
        api.create(f"POST {ZONES}", zone(name, "town" if number > 2 else "shops"))
        point(api, name, "www", f"192.0.2.{number}")
    api.create(f"POST {ZONES}/bakery.test./metadata", {"kind": "X-OWNER", "metadata": ["ana"]})
    for name in "transfer", "updates":
        add_key(api, name)


def capture(api):
    api.read(ZONES, KEYS, *(f"{ZONES}/{name}.test." for name in ("bakery", "garage", "library")), f"{KEYS}/transfer.")
    api.read(f"{ZONES}/bakery.test./metadata", f"{ZONES}/bakery.test./metadata/X-OWNER", f"{KEYS}/updates.")
    api.query(f"{ZONES}?zone=garage.test.")
    api.missing(f"{ZONES}/none.test.", f"{KEYS}/none.")

    cinema = f"{ZONES}/cinema.test."
    api.create(f"POST {ZONES}", zone("cinema.test.", "shops"))
    api.create(f"POST {ZONES}", zone("pool.test.", "town"))
    api.refused(f"POST {ZONES}", zone("cinema.test.", "town"))
    api.read(cinema, ZONES)
    api.update(f"PUT {cinema}", {"account": "arts"})
    api.read(cinema)
    for host, address in ("www", "192.0.2.20"), ("tickets", "192.0.2.21"), ("www", "192.0.2.22"):
        point(api, "cinema.test.", host, address)
        api.read(cinema)
    for kind, values in ("X-OWNER", ["bo"]), ("X-TIER", ["gold", "backed-up"]):
        api.create(f"POST {cinema}/metadata", {"kind": kind, "metadata": values})
    api.read(f"{cinema}/metadata", f"{cinema}/metadata/X-TIER")
    api.update(f"PUT {cinema}/metadata/X-OWNER", {"metadata": ["cyd"]})
    api.read(f"{cinema}/metadata/X-OWNER")
    api.delete(f"DELETE {cinema}/metadata/X-TIER")
    api.read(f"{cinema}/metadata")
    key = add_key(api, "backup")
    add_key(api, "monitor")
    api.refused(f"POST {KEYS}", {"name": "backup", "algorithm": "hmac-sha256"})
    api.read(key, KEYS)
    remove(api, key, KEYS)
    remove(api, f"{ZONES}/pool.test.", ZONES)


def probe(api):
    florist, bakery = f"{ZONES}/florist.test.", f"{ZONES}/bakery.test."
    api.create(f"POST {ZONES}", zone("florist.test.", "market"))
    api.read(florist, ZONES)
    api.refused(f"POST {ZONES}", zone("museum.test.", "town"))
    api.query(f"{ZONES}?zone=florist.test.", f"{ZONES}?zone=library.test.")
    api.update(f"PUT {ZONES}/library.test.", {"account": "county"})
    api.read(f"{ZONES}/library.test.")
    point(api, "florist.test.", "shop", "192.0.2.40")
    api.read(florist)
    point(api, "garage.test.", "www", "192.0.2.41")
    api.read(f"{ZONES}/garage.test.")
    api.create(f"POST {bakery}/metadata", {"kind": "X-REGION", "metadata": ["north"]})
    api.read(f"{bakery}/metadata/X-REGION")
    api.update(f"PUT {bakery}/metadata/X-OWNER", {"metadata": ["dara", "eli"]})
    api.read(f"{bakery}/metadata/X-OWNER", f"{bakery}/metadata")
    api.delete(f"DELETE {bakery}/metadata/X-OWNER")
    api.read(f"{bakery}/metadata", bakery)
    api.read(add_key(api, "secondary"), KEYS)
    api.refused(f"POST {KEYS}", {"name": "transfer", "algorithm": "hmac-sha256"})
    remove(api, f"{KEYS}/updates.", KEYS)
    remove(api, f"{ZONES}/museum.test.", ZONES)
