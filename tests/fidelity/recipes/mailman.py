"""Mailman: domains, lists, their members and bans. Only the REST runner starts, so no mail is sent."""

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "Mailman",
    "version": "3.3.10",
    "install": "python3 -m venv $APPS/mailman && $APPS/mailman/bin/pip install mailman==3.3.10 'sqlalchemy<2.1'",
    "licence": "GPL-3.0-or-later",
    "style": "creates answer only a Location, ids made from addresses, a content hash in every object",
}
PORT = 21540
CONFIG = f"""
[mailman]
layout: here
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: 127.0.0.1
port: {PORT}
workers: 1
admin_user: operator
admin_pass: throwaway
"""
DOMAINS, LISTS, MEMBERS = "/3.1/domains", "/3.1/lists", "/3.1/members"


def start(data):
    (data / "mailman.cfg").write_text(CONFIG)
    return launch(data, installed("mailman/bin/runner"), "-C", "mailman.cfg", "--runner=rest:0:1")


def login(api):
    api.client.auth = ("operator", "throwaway")


def subscription(list_id, name):
    agreed = dict.fromkeys(("pre_verified", "pre_confirmed", "pre_approved"), True)
    return {"list_id": list_id, "subscriber": f"{name.lower()}@example.test", "display_name": name} | agreed


def subscribe(api, list_id, name):
    api.create(f"POST {MEMBERS}", subscription(list_id, name))
    return f"{MEMBERS}/{api.entries[-1]['response']['redirectURL'].rpartition('/')[2]}"


def roster(list_id):
    return f"{LISTS}/{list_id}/roster/member"


def remove(api, item, listing):
    api.delete(f"DELETE {item}")
    api.missing(item)
    api.read(listing)


def seed(api):
    for host in "club.test", "town.test", "old.test":
        api.create(f"POST {DOMAINS}", {"mail_host": host, "description": f"Lists of {host}"})
    for address, names in (
        ("chess@club.test", ["Ana", "Bo", "Cyd"]),
        ("choir@club.test", ["Bo", "Dara"]),
        ("news@town.test", ["Eli"]),
        ("roads@town.test", []),
    ):
        api.create(f"POST {LISTS}", {"fqdn_listname": address})
        for name in names:
            subscribe(api, address.replace("@", "."), name)
    for address in "spam@bad.test", "ads@bad.test":
        api.create("POST /3.1/bans", {"email": address})


def capture(api):
    api.read(DOMAINS, LISTS, "/3.1/bans", "/3.1/bans/spam@bad.test", f"{DOMAINS}/club.test")
    api.read(f"{DOMAINS}/town.test/lists", f"{LISTS}/chess.club.test", f"{LISTS}/news.town.test")
    api.read(roster("chess.club.test"), roster("choir.club.test"), roster("news.town.test"))
    api.read(f"{MEMBERS}/{api.read(MEMBERS)['entries'][0]['member_id']}")
    api.query(f"{LISTS}?count=2&page=1", f"{LISTS}?count=2&page=2", f"{MEMBERS}?count=4&page=2")
    api.missing(f"{DOMAINS}/none.test", f"{LISTS}/none.club.test")

    api.create(f"POST {DOMAINS}", {"mail_host": "school.test", "description": "Parents and staff"})
    api.create(f"POST {DOMAINS}", {"mail_host": "farm.test", "description": "Growers"})
    api.refused(f"POST {DOMAINS}", {"mail_host": "school.test"})
    api.read(f"{DOMAINS}/school.test", DOMAINS)
    api.update(f"PATCH {DOMAINS}/school.test", {"description": "Parents, pupils and staff"})
    api.read(f"{DOMAINS}/school.test")
    for address in "parents@school.test", "rowing@club.test":
        api.create(f"POST {LISTS}", {"fqdn_listname": address})
    api.refused(f"POST {LISTS}", {"fqdn_listname": "rowing@club.test"})
    api.read(f"{LISTS}/parents.school.test", LISTS, f"{DOMAINS}/school.test/lists")
    api.update(f"PATCH {LISTS}/parents.school.test/config", {"description": "Term dates", "display_name": "Families"})
    api.read(f"{LISTS}/parents.school.test")
    member = subscribe(api, "parents.school.test", "Fay")
    subscribe(api, "parents.school.test", "Gus")
    api.refused(f"POST {MEMBERS}", subscription("parents.school.test", "Fay"))
    api.read(member, roster("parents.school.test"), f"{LISTS}/parents.school.test")
    api.update(f"PATCH {member}", {"delivery_mode": "mime_digests"})
    api.read(member)
    for address in "junk@bad.test", "bulk@worse.test":
        api.create("POST /3.1/bans", {"email": address})
    api.read("/3.1/bans/junk@bad.test", "/3.1/bans")
    remove(api, "/3.1/bans/junk@bad.test", "/3.1/bans")
    remove(api, member, roster("parents.school.test"))
    remove(api, f"{LISTS}/rowing.club.test", LISTS)
    remove(api, f"{DOMAINS}/farm.test", DOMAINS)


def probe(api):
    api.create(f"POST {DOMAINS}", {"mail_host": "harbour.test", "description": "Boat owners"})
    api.read(f"{DOMAINS}/harbour.test", DOMAINS)
    api.refused(f"POST {DOMAINS}", {"mail_host": "town.test"})
    api.update(f"PATCH {DOMAINS}/club.test", {"description": "Every club"})
    api.read(f"{DOMAINS}/club.test")
    api.create(f"POST {LISTS}", {"fqdn_listname": "tides@harbour.test"})
    api.read(f"{LISTS}/tides.harbour.test", f"{DOMAINS}/harbour.test/lists")
    api.query(f"{LISTS}?count=3&page=2")
    api.update(f"PATCH {LISTS}/news.town.test/config", {"description": "Council notices"})
    api.read(f"{LISTS}/news.town.test")
    member = subscribe(api, "choir.club.test", "Hugo")
    api.read(member, f"{LISTS}/choir.club.test")
    api.refused(f"POST {MEMBERS}", subscription("chess.club.test", "Ana"))
    api.update(f"PATCH {member}", {"delivery_mode": "plaintext_digests"})
    api.read(member, roster("choir.club.test"))
    old = api.read(roster("chess.club.test"))["entries"][1]["member_id"]
    remove(api, f"{MEMBERS}/{old}", roster("chess.club.test"))
    api.query(f"{MEMBERS}?count=3&page=1")
    api.create("POST /3.1/bans", {"email": "noise@bad.test"})
    api.read("/3.1/bans/noise@bad.test")
    remove(api, "/3.1/bans/ads@bad.test", "/3.1/bans")
    remove(api, f"{LISTS}/roads.town.test", LISTS)
    remove(api, f"{DOMAINS}/old.test", DOMAINS)
