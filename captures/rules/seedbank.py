"""Model-written rules for the invented seed bank: lots, germination trials, growers and their requests."""

from collections import Counter

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)

LOTS = rules.type("/bank/v2/lot", id="lotNo")
GROWERS = rules.type("/bank/v2/grower", id="growerNo")
TRIALS = rules.type("/bank/v2/trial", id="trialNo", references={"lotNo": LOTS}, generated=["readOn"])
REQUESTS = rules.type(
    "/bank/v2/request", id="requestNo", references={"growerNo": GROWERS}, generated=["askedOn", "sentOn"]
)

SHEET_SIZE = 8
PACKET_PRICE = 120
POSTAGE = {"home": 150, "abroad": 480}
LARGEST_PRICED_REQUEST = 9  # Packets. A discount or a heavier parcel could lie beyond.
TIME_FORM = "2025-02-10T08:30:00Z"
MOVES = {
    "approve": (("asked",), "approved"),
    "dispatch": (("approved",), "sent"),
    "withdraw": (("asked", "approved"), "withdrawn"),
}


def without(entity, *names):
    return {name: value for name, value in entity.items() if name not in names}


@rules.start
def start(store):
    for lot in sorted(rules.capture[0].answer["rows"] + rules.capture[1].answer["rows"], key=lambda x: x["lotNo"]):
        store.put(LOTS, without(lot, "label", "stock"))
    for grower in rules.capture[2].answer["rows"]:
        store.put(GROWERS, grower)
    for request in reversed(rules.capture[3].answer["rows"]):
        store.put(REQUESTS, without(request, "growerName"))
    reads = rules.capture.find("GET", "/bank/v2/lot/{lot_id}/trial", before_writes=True)
    for trial in sorted((row for read in reads for row in read.answer["rows"]), key=lambda x: x["trialNo"]):
        store.put(TRIALS, trial)


# Mistakes


def fault(status, code, subject, sure=True):
    return Reject(status if sure else guess(status), {"fault": {"code": code, "subject": str(subject)}})


def bad_field(name, sure=False):
    return fault(422, "BAD_FIELD", name, sure)


def find(store, kind, number, sure=True):
    if (entity := store.get(kind, number)) is None:
        raise fault(404, "UNKNOWN", number, sure)
    return entity


def is_text(value):
    return isinstance(value, str) and bool(value.strip())


def is_count(value):
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0


def is_positive(value):
    return is_count(value) and value > 0


def is_zone(value):
    return is_text(value) and value in POSTAGE


LOT_FIELDS = {"crop": is_text, "variety": is_text, "packets": is_count, "shelf": is_text}
GROWER_FIELDS = {"name": is_text, "zone": is_zone}


def body_of(call):
    return call.body if isinstance(call.body, dict) else {}


def checked(body, fields):
    """The given members of a body, all of which are required."""
    for name, valid in fields.items():
        if not valid(body.get(name)):
            recorded_cause = name == "zone" or (name == "variety" and name not in body)
            raise bad_field(name, sure=recorded_cause)
    return {name: body[name] for name in fields}


def revised(entity, body, fields):
    """The entity after a PUT, which merges and must name the current revision."""
    checked(body, {"rev": is_count})
    if body["rev"] != entity["rev"]:
        raise fault(409, "STALE_REV", "rev")
    changes = checked(body, {name: valid for name, valid in fields.items() if name in body})
    return entity | changes | {"rev": entity["rev"] + 1}


def require_open(lot):
    if lot["standing"] != "open":
        raise fault(409, "RETIRED", lot["lotNo"], sure=False)


# Lists


def query_number(call, key, default, least=0):
    try:
        number = int(call.query.get(key, default))
    except (TypeError, ValueError):
        raise bad_field(key) from None
    if number < least:
        raise bad_field(key)
    return number


def matching(call, rows, *keys):
    return [row for row in rows if all(call.query.get(key) in (None, "", str(row[key])) for key in keys)]


def sheet_of(call, rows):
    sheet = query_number(call, "sheet", 1, least=1)
    sheets = max(1, -(-len(rows) // SHEET_SIZE))
    meta = {"sheet": sheet, "sheets": sheets, "matched": len(rows)}
    return 200, {"rows": rows[(sheet - 1) * SHEET_SIZE : sheet * SHEET_SIZE], "meta": meta}


# Lots


def packets_by_lot(lines):
    packets = Counter()
    for line in lines:
        packets[line["lotNo"]] += line["packets"]
    return packets


def held(store, lot):
    lines = [line for request in store.all(REQUESTS, step="approved") for line in request["lines"]]
    return packets_by_lot(lines)[lot["lotNo"]]


def show_lot(store, lot):
    taken = held(store, lot)
    label = f"{lot['crop'][:3].upper()}/{lot['lotNo']}"
    return lot | {"label": label, "stock": {"held": taken, "free": lot["packets"] - taken}}


@rules.route("GET", "/bank/v2/lot")
def list_lots(call, store):
    standing = call.query.get("standing") or "open"
    if standing not in ("open", "retired"):
        call.uncertain()
    least_free = query_number(call, "minFree", 0)
    lots = [show_lot(store, lot) for lot in matching(call, store.all(LOTS), "crop")]
    lots = [lot for lot in lots if standing in (lot["standing"], "all") and lot["stock"]["free"] >= least_free]
    return sheet_of(call, sorted(lots, key=lambda lot: (lot["crop"], lot["variety"])))


@rules.route("POST", "/bank/v2/lot")
def create_lot(call, store):
    given = checked(body_of(call), LOT_FIELDS)
    lot = {"lotNo": store.next_id(LOTS), **given, "viability": None, "standing": "open", "rev": 1}
    return 201, {"lot": show_lot(store, store.put(LOTS, lot))}


@rules.route("GET", "/bank/v2/lot/{id}")
def read_lot(call, store):
    return 200, {"lot": show_lot(store, find(store, LOTS, call.path["id"]))}


@rules.route("PUT", "/bank/v2/lot/{id}")
def update_lot(call, store):
    before = find(store, LOTS, call.path["id"])
    require_open(before)
    lot = revised(before, body_of(call), LOT_FIELDS)
    if lot["packets"] < held(store, lot):
        raise fault(409, "SHORT", lot["lotNo"], sure=False)
    if lot["crop"] != before["crop"]:  # The crop may be fixed at creation.
        call.uncertain("/lot/crop", "/lot/label")
    return 200, {"lot": show_lot(store, store.put(LOTS, lot))}


@rules.route("DELETE", "/bank/v2/lot/{id}")
def retire_lot(call, store):
    lot = find(store, LOTS, call.path["id"])
    require_open(lot)
    if held(store, lot):
        raise fault(409, "IN_USE", lot["lotNo"], sure=False)
    store.put(LOTS, lot | {"standing": "retired"})
    return 204, None


# Trials


@rules.route("GET", "/bank/v2/lot/{lot_id}/trial", query=["sheet"])
def list_trials(call, store):
    lot = find(store, LOTS, call.path["lot_id"])
    return sheet_of(call, store.all(TRIALS, lotNo=lot["lotNo"]))


@rules.route("POST", "/bank/v2/lot/{lot_id}/trial")
def create_trial(call, store):
    lot = find(store, LOTS, call.path["lot_id"])
    require_open(lot)
    given = checked(body_of(call), {"sown": is_positive, "sprouted": is_count})
    if given["sprouted"] > given["sown"]:
        raise bad_field("sprouted", sure=True)
    trial = {"trialNo": store.next_id(TRIALS), "lotNo": lot["lotNo"], **given}
    trial |= {"percent": 100 * given["sprouted"] // given["sown"], "readOn": store.now(like=TIME_FORM)}
    store.put(LOTS, lot | {"viability": trial["percent"]})
    return 201, {"trial": store.put(TRIALS, trial)}


# Growers


@rules.route("GET", "/bank/v2/grower", query=["sheet"])
def list_growers(call, store):
    return sheet_of(call, matching(call, store.all(GROWERS), "zone"))


@rules.route("POST", "/bank/v2/grower")
def create_grower(call, store):
    given = checked(body_of(call), GROWER_FIELDS)
    grower = {"growerNo": store.next_id(GROWERS), **given, "packetsSent": 0, "rev": 1}
    return 201, {"grower": store.put(GROWERS, grower)}


@rules.route("GET", "/bank/v2/grower/{id}")
def read_grower(call, store):
    return 200, {"grower": find(store, GROWERS, call.path["id"])}


@rules.route("PUT", "/bank/v2/grower/{id}")
def update_grower(call, store):
    grower = revised(find(store, GROWERS, call.path["id"]), body_of(call), GROWER_FIELDS)
    return 200, {"grower": store.put(GROWERS, grower)}


# Requests


def show_line(store, line):
    variety = store.get(LOTS, line["lotNo"])["variety"]
    if variety == line["variety"]:
        return line
    return line | {"variety": guess(variety)}  # Taken to follow a rename, as the grower's name does.


def show_request(store, request):
    lines = [show_line(store, line) for line in request["lines"]]
    return request | {"lines": lines, "growerName": store.get(GROWERS, request["growerNo"])["name"]}


def new_line(store, line):
    if not isinstance(line, dict):
        raise bad_field("lines")
    lot = find(store, LOTS, checked(line, {"lotNo": is_count})["lotNo"])
    require_open(lot)
    return {"lotNo": lot["lotNo"], **checked(line, {"packets": is_positive}), "variety": lot["variety"]}


def cost_of(lines, zone):
    packets = sum(line["packets"] for line in lines)
    seed = packets * PACKET_PRICE
    if packets > LARGEST_PRICED_REQUEST:
        seed = guess(seed)
    return {"seed": seed, "postage": POSTAGE[zone], "due": seed + POSTAGE[zone]}


@rules.route("GET", "/bank/v2/request", query=["sheet"])
def list_requests(call, store):
    requests = matching(call, store.all(REQUESTS), "step", "growerNo")
    return sheet_of(call, [show_request(store, request) for request in reversed(requests)])


@rules.route("POST", "/bank/v2/request")
def create_request(call, store):
    body = body_of(call)
    grower = find(store, GROWERS, checked(body, {"growerNo": is_count})["growerNo"], sure=False)
    if not isinstance(body.get("lines"), list) or not body["lines"]:
        raise bad_field("lines")
    lines = [new_line(store, line) for line in body["lines"]]
    if len(packets_by_lot(lines)) < len(lines):  # One lot twice: even odds.
        raise bad_field("lines")
    request = {
        "requestNo": store.next_id(REQUESTS),
        "growerNo": grower["growerNo"],
        "step": "asked",
        "lines": lines,
        "cost": cost_of(lines, grower["zone"]),
        "askedOn": store.now(like=TIME_FORM),
        "sentOn": None,
    }
    return 201, {"request": show_request(store, store.put(REQUESTS, request))}


@rules.route("GET", "/bank/v2/request/{id}")
def read_request(call, store):
    return 200, {"request": show_request(store, find(store, REQUESTS, call.path["id"]))}


def require_stock(store, request):
    for line in request["lines"]:
        lot = store.get(LOTS, line["lotNo"])
        require_open(lot)
        if line["packets"] > lot["packets"] - held(store, lot):
            raise fault(409, "SHORT", lot["lotNo"])


def send_packets(store, request):
    grower = store.get(GROWERS, request["growerNo"])
    for line in request["lines"]:
        lot = store.get(LOTS, line["lotNo"])
        store.put(LOTS, lot | {"packets": lot["packets"] - line["packets"]})
        grower["packetsSent"] += line["packets"]
    store.put(GROWERS, grower)


@rules.route("POST", "/bank/v2/request/{request_id}/move")
def move_request(call, store):
    request = find(store, REQUESTS, call.path["request_id"])
    move = body_of(call).get("do")
    if not is_text(move) or move not in MOVES:
        raise bad_field("do")
    sources, target = MOVES[move]
    if request["step"] not in sources:
        raise fault(409, "BAD_MOVE", request["step"])
    if move == "approve":
        require_stock(store, request)
    elif move == "dispatch":
        send_packets(store, request)
        request["sentOn"] = store.now(like=TIME_FORM)
    return 200, {"request": show_request(store, store.put(REQUESTS, request | {"step": target}))}
