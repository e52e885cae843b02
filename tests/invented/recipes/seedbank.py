"""Records the seed bank. A probe step marked "unseen" meets a rule that the capture never shows."""

import sys
from pathlib import Path

from fidelity.recorder import launch

ABOUT = {
    "app": "Seedbank",
    "version": "1",
    "install": "none: it is in tests/invented",
    "licence": "this project's",
    "style": "invented, in-house",
}
PORT = 21420
LOTS, GROWERS, REQUESTS = "/bank/v2/lot", "/bank/v2/grower", "/bank/v2/request"


def start(data):
    return launch(data, sys.executable, Path(__file__).parents[1] / "seedbank.py", str(PORT))


def accession(api, crop, variety, packets, shelf):
    body = {"crop": crop, "variety": variety, "packets": packets, "shelf": shelf}
    return api.create(f"POST {LOTS}", body)["lot"]["lotNo"]


def wanted(grower, *lines):
    return {"growerNo": grower, "lines": [{"lotNo": lot, "packets": packets} for lot, packets in lines]}


def ask(api, grower, *lines):
    return f"{REQUESTS}/{api.create(f'POST {REQUESTS}', wanted(grower, *lines))['request']['requestNo']}"


def move(api, request, verb):
    api.action(f"POST {request}/move", {"do": verb})


def capture(api):
    api.read(LOTS, f"{LOTS}?sheet=2", GROWERS, REQUESTS, f"{LOTS}/410", f"{LOTS}/412", f"{LOTS}/415")
    api.read(f"{GROWERS}/71", f"{GROWERS}/72", f"{REQUESTS}/9001", f"{REQUESTS}/9003")
    api.read(*(f"{LOTS}/{lot}/trial" for lot in (410, 411, 412, 414)))
    api.query(f"{LOTS}?crop=bean", f"{LOTS}?minFree=23", f"{GROWERS}?zone=abroad")
    api.query(f"{REQUESTS}?step=asked", f"{REQUESTS}?growerNo=71")
    api.missing(f"{LOTS}/999", f"{GROWERS}/5", f"{REQUESTS}/1")

    leek = accession(api, "leek", "Grey Sentinel", 30, "D2")
    chard = accession(api, "chard", "Painted Oar", 16, "C3")
    api.refused(f"POST {LOTS}", {"crop": "leek", "packets": 4, "shelf": "D2"})
    api.read(f"{LOTS}/{leek}", LOTS)
    api.update(f"PUT {LOTS}/{leek}", {"rev": 1, "shelf": "D3"})
    api.refused(f"PUT {LOTS}/{leek}", {"rev": 1, "packets": 28})
    api.update(f"PUT {LOTS}/{leek}", {"rev": 2, "packets": 28, "variety": "Grey Sentry"})
    api.read(f"{LOTS}/{leek}")
    api.create(f"POST {LOTS}/{leek}/trial", {"sown": 40, "sprouted": 35})
    api.create(f"POST {LOTS}/411/trial", {"sown": 60, "sprouted": 40})
    api.refused(f"POST {LOTS}/411/trial", {"sown": 30, "sprouted": 31})
    api.read(f"{LOTS}/{leek}/trial", f"{LOTS}/{leek}", f"{LOTS}/411/trial", f"{LOTS}/411")

    grower = api.create(f"POST {GROWERS}", {"name": "Mill Pond Garden", "zone": "home"})["grower"]["growerNo"]
    api.create(f"POST {GROWERS}", {"name": "Huerta Alta", "zone": "abroad"})
    api.refused(f"POST {GROWERS}", {"name": "Moon Farm", "zone": "orbit"})
    api.read(f"{GROWERS}/{grower}", GROWERS)
    first, second = ask(api, grower, (leek, 4), (413, 2)), ask(api, 72, (417, 5))
    api.refused(f"POST {REQUESTS}", wanted(grower, (999, 1)))
    api.read(first, REQUESTS)
    api.update(f"PUT {GROWERS}/{grower}", {"rev": 1, "name": "Mill Pond Community Garden"})
    api.update(f"PUT {GROWERS}/74", {"rev": 1, "zone": "home"})
    api.read(f"{GROWERS}/{grower}", first, f"{REQUESTS}/9004")

    api.refused(f"POST {first}/move", {"do": "dispatch"})
    move(api, first, "approve")
    api.read(first, f"{LOTS}/{leek}")
    move(api, first, "dispatch")
    api.read(first, f"{LOTS}/{leek}", f"{LOTS}/413", f"{GROWERS}/{grower}")
    api.refused(f"POST {first}/move", {"do": "withdraw"})
    api.refused(f"POST {REQUESTS}/9003/move", {"do": "approve"})
    move(api, second, "approve")
    api.read(f"{LOTS}/417")
    move(api, second, "withdraw")
    api.read(second, f"{LOTS}/417", REQUESTS)

    for lot in chard, 419:
        api.delete(f"DELETE {LOTS}/{lot}")
        api.read(f"{LOTS}/{lot}")
    api.query(f"{LOTS}?standing=retired")
    api.read(LOTS, f"{LOTS}?sheet=2", GROWERS)


def probe(api):
    beet = accession(api, "beetroot", "Ruby Drum", 44, "E1")
    api.read(f"{LOTS}/{beet}", LOTS)
    api.update(f"PUT {LOTS}/418", {"rev": 1, "packets": 26, "shelf": "B4"})
    api.refused(f"PUT {LOTS}/418", {"rev": 1, "shelf": "B5"})
    api.query(f"{LOTS}?crop=pea")
    api.create(f"POST {LOTS}/{beet}/trial", {"sown": 70, "sprouted": 61})
    api.refused(f"POST {LOTS}/{beet}/trial", {"sown": 10, "sprouted": 9})  # unseen
    api.read(f"{LOTS}/{beet}/trial", f"{LOTS}/{beet}")
    grower = api.create(f"POST {GROWERS}", {"name": "Kleingarten Aue", "zone": "abroad"})["grower"]["growerNo"]
    api.read(f"{GROWERS}/{grower}")
    request = ask(api, grower, (beet, 6), (410, 1), (416, 2))
    api.read(request)
    api.query(f"{REQUESTS}?step=asked")
    move(api, request, "approve")
    api.read(f"{LOTS}/410")
    api.refused(f"DELETE {LOTS}/{beet}")  # unseen
    api.refused(f"POST {request}/move", {"do": "approve"})
    move(api, request, "dispatch")
    api.read(request, f"{LOTS}/{beet}", f"{GROWERS}/{grower}")
    api.query(f"{LOTS}?minFree=30", f"{REQUESTS}?growerNo={grower}")

    api.update(f"PUT {GROWERS}/71", {"rev": 1, "name": "Hollow Lane Growers"})
    api.read(f"{REQUESTS}/9001")
    move(api, f"{REQUESTS}/9001", "dispatch")
    api.read(f"{LOTS}/411")
    api.query(f"{GROWERS}?zone=home")
    move(api, f"{REQUESTS}/9004", "withdraw")
    api.read(f"{LOTS}/415")
    api.refused(f"POST {REQUESTS}/9005/move", {"do": "approve"})
    short = ask(api, 73, (415, 10))
    api.refused(f"POST {short}/move", {"do": "approve"})
    api.update(f"PUT {LOTS}/412", {"rev": 1, "packets": 15})
    move(api, f"{REQUESTS}/9003", "approve")
    api.read(f"{LOTS}/412")
    api.refused(f"PUT {LOTS}/412", {"rev": 2, "packets": 5})  # unseen
    api.query(f"{REQUESTS}?step=approved")

    api.delete(f"DELETE {LOTS}/413")
    api.read(f"{LOTS}/413")
    api.refused(f"POST {REQUESTS}", wanted(72, (413, 2)))  # unseen
    api.query(f"{LOTS}?crop=tomato", f"{LOTS}?standing=retired")
    api.missing(f"{REQUESTS}/9050")
    api.read(LOTS, f"{LOTS}?sheet=2", REQUESTS, GROWERS)
    api.create(f"POST {LOTS}/419/trial", {"sown": 50, "sprouted": 14})
    api.read(f"{LOTS}/419/trial")
    api.read(f"{LOTS}/419")  # unseen
    ask(api, 72, (417, 14))  # unseen
