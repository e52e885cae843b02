"""Chroma: databases, collections and their records."""

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "Chroma",
    "version": "1.5.9",
    "install": "python3 -m venv $APPS/chroma && $APPS/chroma/bin/pip install chromadb==1.5.9",
    "licence": "Apache-2.0",
    "style": "read by name and written by UUID, records as parallel arrays, reads by POST",
}
PORT = 21560
DATABASES = "/api/v2/tenants/default_tenant/databases"
COLLECTIONS = f"{DATABASES}/default_database/collections"
COUNT = f"{COLLECTIONS}_count"


def start(data):
    address = ["--host", "127.0.0.1", "--port", str(PORT)]
    return launch(data, installed("chroma/bin/chroma"), "run", "--path", "db", *address, ANONYMIZED_TELEMETRY="False")


def collection(api, name, owner):
    return f"{COLLECTIONS}/{api.create(f'POST {COLLECTIONS}', {'name': name, 'metadata': {'owner': owner}})['id']}"


def add(api, url, **documents):
    vectors = [[len(text), 1.0] for text in documents.values()]
    api.bulk(f"POST {url}/add", {"ids": list(documents), "documents": list(documents.values()), "embeddings": vectors})


def records(api, url, **selection):
    api.search(f"POST {url}/get", {"include": ["documents"]} | selection)


def urls(api):
    return {row["name"]: f"{COLLECTIONS}/{row['id']}" for row in api.read(COLLECTIONS)}


def remove(api, listing, name):
    api.delete(f"DELETE {listing}/{name}")
    api.missing(f"{listing}/{name}")
    api.read(listing)


def seed(api):
    for name in "staging", "trials":
        api.create(f"POST {DATABASES}", {"name": name})
    add(api, collection(api, "manuals", "ana"), m1="Oil the chain", m2="Check the brakes", m3="Pump the tyres")
    add(api, collection(api, "recipes", "bo"), r1="Lentil soup", r2="Rye bread")
    collection(api, "drafts", "cyd")


def capture(api):
    known = urls(api)
    api.read(DATABASES, f"{DATABASES}/staging", COUNT, f"{COLLECTIONS}/manuals", f"{COLLECTIONS}/drafts")
    for url in known["manuals"], known["recipes"]:
        api.read(f"{url}/count")
        records(api, url)
    records(api, known["manuals"], ids=["m2"])
    api.query(f"{COLLECTIONS}?limit=2&offset=0", f"{COLLECTIONS}?limit=2&offset=2")
    api.missing(f"{COLLECTIONS}/nothing", f"{DATABASES}/nothing")

    for name in "archive", "sandbox":
        api.create(f"POST {DATABASES}", {"name": name})
    api.refused(f"POST {DATABASES}", {"name": "archive"})
    api.read(f"{DATABASES}/archive", DATABASES)
    notes = collection(api, "notes", "dara")
    collection(api, "letters", "eli")
    api.refused(f"POST {COLLECTIONS}", {"name": "notes"})
    api.read(f"{COLLECTIONS}/notes", COLLECTIONS, COUNT)
    api.update(f"PUT {notes}", {"new_metadata": {"owner": "fay"}})
    api.read(f"{COLLECTIONS}/notes")
    api.update(f"PUT {notes}", {"new_name": "minutes"})
    api.read(f"{COLLECTIONS}/minutes")
    add(api, notes, n1="Budget agreed", n2="Roof to be mended")
    add(api, notes, n3="Next meeting in May")
    records(api, notes)
    api.read(f"{notes}/count")
    api.bulk(f"POST {notes}/update", {"ids": ["n2"], "documents": ["Roof mended"]})
    records(api, notes, ids=["n2"])
    api.bulk(f"POST {notes}/delete", {"ids": ["n1"]})
    records(api, notes)
    api.read(f"{notes}/count")
    remove(api, COLLECTIONS, "letters")
    remove(api, DATABASES, "sandbox")
    api.read(COUNT)


def probe(api):
    known = urls(api)
    api.create(f"POST {DATABASES}", {"name": "reports"})
    api.read(f"{DATABASES}/reports", DATABASES)
    api.refused(f"POST {DATABASES}", {"name": "staging"})
    poems = collection(api, "poems", "gus")
    api.read(f"{COLLECTIONS}/poems", COUNT)
    api.refused(f"POST {COLLECTIONS}", {"name": "recipes"})
    api.query(f"{COLLECTIONS}?limit=3&offset=1")
    api.update(f"PUT {known['manuals']}", {"new_metadata": {"owner": "hugo"}})
    api.read(f"{COLLECTIONS}/manuals")
    api.update(f"PUT {poems}", {"new_name": "verses"})
    api.read(f"{COLLECTIONS}/verses")
    add(api, known["recipes"], r3="Plum jam", r4="Leek pie")
    records(api, known["recipes"])
    api.read(f"{known['recipes']}/count")
    api.bulk(f"POST {known['manuals']}/update", {"ids": ["m1"], "documents": ["Wax the chain"]})
    records(api, known["manuals"], ids=["m1"])
    api.bulk(f"POST {known['manuals']}/delete", {"ids": ["m3"]})
    records(api, known["manuals"])
    api.read(f"{known['manuals']}/count")
    remove(api, COLLECTIONS, "drafts")
    remove(api, DATABASES, "trials")
    api.read(COUNT)
