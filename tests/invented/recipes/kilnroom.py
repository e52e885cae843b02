"""Records the kiln room. A probe step marked "unseen" meets a rule that the capture never shows."""

import sys
from pathlib import Path

from fidelity.recorder import launch

ABOUT = {
    "app": "Kilnroom",
    "version": "1",
    "install": "none: it is in tests/invented",
    "licence": "this project's",
    "style": "invented, in-house",
}
PORT = 21410
POTTERS, PIECES, FIRINGS = "/studio/potters", "/studio/pieces", "/studio/firings"


def start(data):
    return launch(data, sys.executable, Path(__file__).parents[1] / "kilnroom.py", str(PORT))


def leave(api, potter, title, clay, cm):
    return api.create(f"POST {PIECES}", {"potter": potter, "title": title, "clay": clay, "cm": cm})["result"]["tag"]


def plan(api, **firing):
    return f"{FIRINGS}/{api.create(f'POST {FIRINGS}', firing)['result']['ref']}"


def capture(api):
    api.read(POTTERS, PIECES, FIRINGS, f"{POTTERS}/adaq", f"{POTTERS}/brunot", f"{FIRINGS}/B31", f"{FIRINGS}/G32")
    api.read(f"{PIECES}/P-0101", f"{PIECES}/P-0103", f"{PIECES}/P-0107")
    api.read(*(f"{POTTERS}/{handle}/ledger" for handle in ("adaq", "brunot", "cleom", "devr", "esmel")))
    api.query(f"{POTTERS}?plan=guest", f"{PIECES}?potter=cleom", f"{PIECES}?stage=green", f"{PIECES}?clay=porcelain")
    api.query(f"{PIECES}?like=bowl", f"{PIECES}?take=4", f"{PIECES}?skip=4&take=4", f"{FIRINGS}?kiln=pip")
    api.missing(f"{POTTERS}/nobody", f"{PIECES}/P-0999", f"{FIRINGS}/B99")

    api.create(f"POST {POTTERS}", {"name": "Farah Wells", "plan": "guest"})
    api.create(f"POST {POTTERS}", {"name": "Bea Nolan", "plan": "member"})
    api.refused(f"POST {POTTERS}", {"name": "Farah Wood", "plan": "member"})
    api.refused(f"POST {POTTERS}", {"name": "Gil Amos"})
    api.read(f"{POTTERS}/farahw", POTTERS)
    api.create(f"POST {POTTERS}/farahw/ledger", {"pence": 2000})
    api.create(f"POST {POTTERS}/adaq/ledger", {"pence": 700})
    api.read(f"{POTTERS}/farahw/ledger", f"{POTTERS}/farahw", f"{POTTERS}/adaq")

    jar = leave(api, "farahw", "Honey jar", "stoneware", [15, 15, 19])
    platter = leave(api, "bean", "Fish platter", "porcelain", [45, 24, 6])
    api.refused(f"POST {PIECES}", {"potter": "bean", "title": "Tile", "clay": "mud", "cm": [20, 20, 8]})
    api.read(f"{PIECES}/{jar}", PIECES, f"{POTTERS}/farahw")
    api.update(f"PATCH {PIECES}/{jar}", {"title": "Lidded honey jar"})
    api.update(f"PATCH {PIECES}/{platter}", {"cm": [48, 26, 7], "clay": "stoneware"})
    api.read(f"{PIECES}/{jar}", f"{PIECES}/{platter}")
    api.update(f"PATCH {POTTERS}/bean", {"plan": "guest"})
    api.update(f"PATCH {POTTERS}/farahw", {"name": "Farah Wells-Ito"})
    api.read(f"{POTTERS}/bean", f"{POTTERS}/farahw", f"{PIECES}/{platter}")

    firing = plan(api, kiln="pip", kind="bisque", note="Evening group")
    plan(api, kiln="bertha", kind="glaze")
    api.read(firing, FIRINGS)
    api.action(f"POST {firing}/load", {"tag": jar})
    api.refused(f"POST {firing}/load", {"tag": "P-0104"})
    api.refused(f"POST {firing}/load", {"tag": "P-0105"})
    api.action(f"POST {firing}/load", {"tag": "P-0107"})
    api.read(firing, f"{PIECES}/{jar}")
    api.refused(f"DELETE {PIECES}/{jar}")
    api.refused(f"POST {firing}/unload")
    api.action(f"POST {firing}/light")
    api.read(firing)
    api.query(f"{FIRINGS}?phase=hot")
    api.refused(f"POST {firing}/light")
    api.action(f"POST {firing}/unload")
    api.read(firing, f"{PIECES}/{jar}", f"{POTTERS}/farahw/ledger", f"{POTTERS}/esmel/ledger", POTTERS)
    api.action(f"POST {FIRINGS}/G32/light")
    api.action(f"POST {FIRINGS}/G32/unload")
    api.read(f"{PIECES}/P-0102", f"{POTTERS}/adaq/ledger", FIRINGS)

    for tag in platter, "P-0109":
        api.delete(f"DELETE {PIECES}/{tag}")
        api.missing(f"{PIECES}/{tag}")
    api.read(PIECES, POTTERS)


def probe(api):
    api.create(f"POST {POTTERS}", {"name": "Imran Okafor", "plan": "member"})
    api.read(f"{POTTERS}/imrano")
    api.refused(f"POST {POTTERS}", {"name": "Cleo Moss", "plan": "guest"})
    api.create(f"POST {POTTERS}/imrano/ledger", {"pence": 1500})
    api.refused(f"POST {POTTERS}/imrano/ledger", {"pence": 250})  # unseen
    api.read(f"{POTTERS}/imrano/ledger", POTTERS)
    crock = leave(api, "imrano", "Bread crock", "stoneware", [27, 27, 30])
    api.read(f"{PIECES}/{crock}")
    cup = leave(api, "cleom", "Egg cup", "porcelain", [5, 5, 7])  # unseen
    api.delete(f"DELETE {PIECES}/{cup}")
    api.missing(f"{PIECES}/{cup}")
    api.refused(f"POST {PIECES}", {"potter": "devr", "title": "Mug", "clay": "stoneware", "cm": [14, 12, 13]})  # unseen
    api.update(f"PATCH {PIECES}/P-0108", {"title": "Ramen dish", "cm": [21, 21, 10]})
    api.read(f"{PIECES}/P-0108")
    api.query(f"{PIECES}?like=dish", f"{PIECES}?potter=brunot", f"{PIECES}?skip=2&take=5")

    api.action(f"POST {FIRINGS}/B31/load", {"tag": crock})
    api.action(f"POST {FIRINGS}/B31/load", {"tag": "P-0108"})
    api.refused(f"POST {FIRINGS}/B31/load", {"tag": "P-0110"})
    api.read(f"{FIRINGS}/B31", f"{PIECES}/{crock}")
    api.refused(f"PATCH {PIECES}/{crock}", {"cm": [25, 25, 30]})  # unseen
    api.refused(f"DELETE {PIECES}/P-0101")
    api.action(f"POST {FIRINGS}/B31/light")
    glaze = plan(api, kiln="bertha", kind="glaze", note="Tenmoku batch")
    api.action(f"POST {glaze}/load", {"tag": "P-0110"})
    api.refused(f"POST {glaze}/load", {"tag": "P-0103"})  # unseen
    api.refused(f"POST {glaze}/light")  # unseen
    api.query(f"{FIRINGS}?phase=loading")
    api.action(f"POST {FIRINGS}/B31/unload")
    api.read(f"{PIECES}/P-0101", f"{POTTERS}/imrano", f"{POTTERS}/brunot/ledger")
    api.query(f"{PIECES}?stage=bisqued")
    api.action(f"POST {glaze}/load", {"tag": crock})
    api.action(f"POST {glaze}/light")
    api.read(glaze)
    api.action(f"POST {glaze}/unload")
    api.read(f"{PIECES}/{crock}", f"{POTTERS}/imrano/ledger")
    api.query(f"{FIRINGS}?kiln=bertha")

    api.update(f"PATCH {POTTERS}/brunot", {"plan": "member"})
    api.read(f"{PIECES}/P-0103")
    api.query(f"{POTTERS}?plan=member")
    api.create(f"POST {POTTERS}/devr/ledger", {"pence": 3000})
    api.read(f"{POTTERS}/devr")
    api.delete(f"DELETE {PIECES}/P-0106")
    api.missing(f"{PIECES}/P-0106")
    api.query(f"{PIECES}?clay=stoneware")
    api.read(PIECES, FIRINGS, POTTERS)
