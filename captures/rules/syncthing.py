"""Model-written rules for Syncthing: folders, devices, options and ignore patterns."""

import copy
import re

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
DEVICES = rules.type("/rest/config/devices", id="deviceID")
FOLDERS = rules.type("/rest/config/folders", id="id")
IGNORES = rules.type("/rest/db/ignores", id="path")  # A file in the directory, so it outlives the folder's entry.
OPTIONS = rules.document("/rest/config/options")

FOLDER_DEFAULTS = rules.capture[7].answer
DEVICE_DEFAULTS = rules.capture[8].answer
SHARE_DEFAULTS = FOLDER_DEFAULTS["devices"][0] | {"deviceID": ""}
OWN_ID = FOLDER_DEFAULTS["devices"][0]["deviceID"]

BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
YEAR = 365 * 86400
FRACTIONAL = ("value", "fsWatcherDelayS", "fsWatcherTimeoutS", "pullerDelayS")
# An unknown word is not refused: it means the first of these.
CHOICES = {
    "compression": ("metadata", "always", "never"),
    "type": ("sendreceive", "sendonly", "receiveonly", "receiveencrypted"),
    "order": ("random", "alphabetic", "smallestFirst", "largestFirst", "oldestFirst", "newestFirst"),
    "blockPullOrder": ("standard", "random", "inOrder"),
    "copyRangeMethod": ("standard", "ioctl", "copy_file_range", "sendfile", "duplicate_extents", "all"),
}
OLD_NAMES = {"readwrite": "sendreceive", "readonly": "sendonly", "true": "metadata", "false": "never"}
# Some versions put these back to their defaults when a PATCH leaves them out. No record shows either way.
MAY_RESET = (
    "rescanIntervalS",
    "fsWatcherEnabled",
    "fsWatcherDelayS",
    "autoNormalize",
    "maxConflicts",
    "maxConcurrentWrites",
)


@rules.start
def start(store):
    for device in rules.capture[1].answer:
        store.put(DEVICES, device)
    for folder in rules.capture[0].answer:
        store.put(FOLDERS, folder)
        store.put(IGNORES, {"path": folder["path"], "lines": [], "known": False})
    for read in rules.capture.find("GET", "/rest/db/ignores", before_writes=True):
        path = store.get(FOLDERS, read.query["folder"])["path"]
        store.put(IGNORES, {"path": path, "lines": read.answer["ignore"] or [], "known": True})
    store.put(OPTIONS, rules.capture[2].answer)


# Decoding requests


def body_of(call, status=400):
    if call.body is None:
        raise Reject(guess(status), "unexpected end of JSON input\n")
    return call.body


def wrong_kind(name):
    return Reject(guess(400), guess(f"json: cannot unmarshal value into Go struct field {name}\n"))


def decode(current, sent, name=""):
    """Decode over a value as Go does: objects merge, lists are replaced, and unknown members are dropped."""
    if sent is None:
        return [] if isinstance(current, list) else {} if name == "params" else current
    if name in FRACTIONAL and type(sent) in (int, float):
        return sent
    if not any(isinstance(sent, kind) and isinstance(current, kind) for kind in (dict, list, str, int)):
        raise wrong_kind(name)
    if isinstance(sent, bool) != isinstance(current, bool):
        raise wrong_kind(name)
    if name == "params":  # The one map with free keys.
        return current | {key: decode("", value, key) for key, value in sent.items()}
    if not isinstance(current, dict):
        return sent
    result = copy.deepcopy(current)
    names = {member.lower(): member for member in current}
    for key, value in sent.items():
        if member := names.get(key.lower()):
            result[member] = decode(current[member], value, member)
    return result


def settle_choices(entity):
    for name, choices in CHOICES.items():
        if name in entity:
            word = OLD_NAMES.get(entity[name], entity[name])
            entity[name] = word if word in choices else choices[0]
    return entity


# Device IDs


def check_digit(block):
    """Luhn mod 32, with the weights starting from the left."""
    products = (BASE32.index(letter) * (1 + position % 2) for position, letter in enumerate(block))
    return BASE32[-sum(product // 32 + product % 32 for product in products) % 32]


def parse_id(text, status=400):
    """The canonical form of a device ID. Case, dashes and look-alike digits are forgiven."""
    plain = text.strip("=").upper().translate(str.maketrans("018", "OIB", "- "))
    if not plain:
        return ""
    if len(plain) not in (52, 56):
        raise Reject(status, f'"{text}": device ID invalid: incorrect length\n')
    if any(letter not in BASE32 for letter in plain):
        raise Reject(guess(status), guess(f'"{plain}": digit not valid in alphabet "{BASE32}"\n'))
    blocks = [plain[offset : offset + 13] for offset in range(0, len(plain), len(plain) // 4)]
    checked = "".join(block + check_digit(block) for block in blocks)
    if len(plain) == 56 and plain != checked:
        raise Reject(guess(status), f'"{plain}": check digit incorrect\n')
    return "-".join(checked[offset : offset + 7] for offset in range(0, 56, 7))


def id_order(entity):
    """IDs sort by their bytes, which puts digits after letters."""
    return [BASE32.find(letter) for letter in entity["deviceID"]]


# Devices


def device_of(call, store):
    if (device := store.get(DEVICES, parse_id(call.path["id"]))) is None:
        raise Reject(404, "No device with given ID\n")
    return device


def save_device(store, device):
    device = settle_choices(device) | {"deviceID": parse_id(device["deviceID"])}
    device["introducedBy"] = parse_id(device["introducedBy"])
    if device["addresses"] in ([], [""]):
        device["addresses"] = ["dynamic"]
    if device["untrusted"]:
        device |= {"introducer": False, "autoAcceptFolders": False}
    if device["deviceID"]:  # A device with no ID is dropped without complaint.
        store.put(DEVICES, device)
        refresh_shares(store)


def refresh_shares(store):
    for folder in store.all(FOLDERS):
        if (shares := valid_shares(store, folder)) != folder["devices"]:
            store.put(FOLDERS, folder | {"devices": shares})


@rules.route("GET", "/rest/config/defaults/device")
def read_device_defaults(call, store):
    return 200, DEVICE_DEFAULTS


@rules.route("GET", "/rest/config/devices")
def list_devices(call, store):
    return 200, sorted(store.all(DEVICES), key=id_order)


@rules.route("POST", "/rest/config/devices")
def create_device(call, store):  # An existing device of the same ID is replaced.
    save_device(store, decode(DEVICE_DEFAULTS, body_of(call)))
    return 200, None


@rules.route("GET", "/rest/config/devices/{id}")
def read_device(call, store):
    return 200, device_of(call, store)


@rules.route("PATCH", "/rest/config/devices/{id}")
def change_device(call, store):
    save_device(store, decode(device_of(call, store), body_of(call)))
    return 200, None


@rules.route("DELETE", "/rest/config/devices/{id}")
def delete_device(call, store):
    device_id = parse_id(call.path["id"])
    if device_id == OWN_ID:  # It comes straight back, named after the host.
        store.put(DEVICES, DEVICE_DEFAULTS | {"deviceID": OWN_ID, "name": guess("localhost")})
    elif store.get(DEVICES, device_id):
        store.delete(DEVICES, device_id)
        refresh_shares(store)
    return 200, None


# Folders


def folder_of(call, store):
    if (folder := store.get(FOLDERS, call.path["id"])) is None:
        raise Reject(404, "No folder with given ID\n")
    return folder


def valid_shares(store, folder):
    """This device and each known one, once. An untrusted device may only be sent encrypted data."""
    shares = {}
    for share in folder["devices"]:
        device = store.get(DEVICES, share["deviceID"])
        encrypted = share["encryptionPassword"] or folder["type"] == "receiveencrypted"
        if device and (encrypted or not device["untrusted"]):
            shares.setdefault(share["deviceID"], share)
    shares.setdefault(OWN_ID, SHARE_DEFAULTS | {"deviceID": OWN_ID})
    return sorted(shares.values(), key=id_order)


def normalise_folder(store, folder):
    shares = [decode(SHARE_DEFAULTS, share, "devices") for share in folder["devices"]]
    folder = settle_choices(folder) | {"devices": [s | {"deviceID": parse_id(s["deviceID"])} for s in shares]}
    if not folder["id"]:
        raise Reject(guess(500), "folder has empty ID\n")
    if not folder["path"]:
        raise Reject(guess(500), f'folder "{folder["id"]}": folder has empty path\n')
    folder["devices"] = valid_shares(store, folder)
    folder["markerName"] = folder["markerName"] or FOLDER_DEFAULTS["markerName"]
    for holder, name in ((folder, "rescanIntervalS"), (folder["versioning"], "cleanupIntervalS")):
        holder[name] = min(max(holder[name], 0), YEAR)
    if folder["fsWatcherDelayS"] <= 0:
        folder |= {"fsWatcherEnabled": False, "fsWatcherDelayS": FOLDER_DEFAULTS["fsWatcherDelayS"]}
    if folder["maxConcurrentWrites"] <= 0:
        folder["maxConcurrentWrites"] = guess(FOLDER_DEFAULTS["maxConcurrentWrites"])
    if folder["type"] == "receiveencrypted":
        folder["ignorePerms"] = True
    return folder


@rules.route("GET", "/rest/config/defaults/folder")
def read_folder_defaults(call, store):
    return 200, FOLDER_DEFAULTS


@rules.route("GET", "/rest/config/folders")
def list_folders(call, store):
    return 200, sorted(store.all(FOLDERS), key=lambda folder: folder["id"])


@rules.route("POST", "/rest/config/folders")
@rules.route("PUT", "/rest/config/folders/{id}")
def set_folder(call, store):  # Both create or replace the folder that the body names, starting from the defaults.
    store.put(FOLDERS, normalise_folder(store, decode(FOLDER_DEFAULTS, body_of(call))))
    return 200, None


@rules.route("GET", "/rest/config/folders/{id}")
def read_folder(call, store):
    return 200, folder_of(call, store)


@rules.route("PATCH", "/rest/config/folders/{id}")
def change_folder(call, store):
    folder = normalise_folder(store, decode(folder_of(call, store), body_of(call)))
    for name in MAY_RESET:
        if name not in call.body and folder[name] != FOLDER_DEFAULTS[name]:
            folder[name] = guess(folder[name])
    store.put(FOLDERS, folder)
    return 200, None


@rules.route("DELETE", "/rest/config/folders/{id}")
def delete_folder(call, store):
    if store.get(FOLDERS, call.path["id"]):
        store.delete(FOLDERS, call.path["id"])
    return 200, None


# Options


@rules.route("GET", "/rest/config/options")
def read_options(call, store):
    return 200, store.get(OPTIONS)


@rules.route("PATCH", "/rest/config/options")
def change_options(call, store):
    options = decode(store.get(OPTIONS), body_of(call))
    for name in ("listenAddresses", "globalAnnounceServers"):
        options[name] = list(dict.fromkeys(decode("", address, name).strip() for address in options[name]))
    for name, least in (("reconnectionIntervalS", 5), ("connectionLimitEnough", 0), ("connectionLimitMax", 0)):
        options[name] = max(options[name], least)
    for protocol in ("Tcp", "Quic"):  # The local network is always preferred.
        lan, wan = f"connectionPriority{protocol}Lan", f"connectionPriority{protocol}Wan"
        options[wan] = max(options[wan], options[lan] + 1)
    if options["urAccepted"] > 0 and not options["urUniqueId"]:
        options["urUniqueId"] = store.token("xK4mQ7aZ")
    store.put(OPTIONS, options)
    return 200, None


# Ignore patterns


def expand(line):
    """The patterns that a line stands for: the name and what is under it, at the root and at any depth."""
    flags = re.match(r"(?:!|\(\?i\)|\(\?d\))*", line).group()
    name = line[len(flags) :].lower() if "(?i)" in flags else line[len(flags) :]
    prefix = "".join(flag for flag in ("(?d)", "(?i)", "!") if flag in flags)
    stems = [name] if name.endswith("/**") else [name + "**"] if name.endswith("/") else [name, name + "/**"]
    for stem in stems:
        yield prefix + stem
        if not stem.startswith("/"):
            yield prefix + (stem[3:] if stem.startswith("**/") else "**/" + stem)


def ignores_answer(call, file):
    if not file["known"]:  # The folder's file was never read.
        return {"error": None, "expanded": guess(None), "ignore": guess(None)}
    if not file["lines"]:
        return {"error": None, "expanded": None, "ignore": None}
    lines = [line for line in dict.fromkeys(file["lines"]) if line and not line.startswith("//")]
    if any(line.startswith(("#include", "#escape")) or line.count("[") != line.count("]") for line in lines):
        call.uncertain("/error", "/expanded")  # Directives and broken patterns are not parsed here.
    return {"error": None, "expanded": [pattern for line in lines for pattern in expand(line)], "ignore": file["lines"]}


@rules.route("GET", "/rest/db/ignores")
def read_ignores(call, store):
    name = call.query.get("folder", "")
    if (folder := store.get(FOLDERS, name)) is None:
        raise Reject(guess(500), guess(f"folder {name} does not exist\n"))
    return 200, ignores_answer(call, store.get(IGNORES, folder["path"]) or {"lines": [], "known": True})


@rules.route("POST", "/rest/db/ignores")
def write_ignores(call, store):
    body, name = body_of(call, 500), call.query.get("folder", "")
    lines = (body.get("ignore") or []) if isinstance(body, dict) else None
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise Reject(guess(500), guess("json: cannot unmarshal string into Go value of type []string\n"))
    if (folder := store.get(FOLDERS, name)) is None:
        raise Reject(guess(500), guess(f'folder "{name}" does not exist\n'))
    file = store.put(IGNORES, {"path": folder["path"], "lines": [line.strip() for line in lines], "known": True})
    return 200, ignores_answer(call, file)


# Actions


@rules.route("POST", "/rest/db/scan", query=["sub", "next"])
def scan(call, store):
    if name := call.query.get("folder"):  # With no name, all folders are scanned.
        if (folder := store.get(FOLDERS, name)) is None:
            raise Reject(guess(500), "no such folder\n")
        if folder["paused"]:
            raise Reject(guess(500), "folder is paused\n")
    elif store.all(FOLDERS, paused=True):
        call.uncertain()  # A paused folder may fail the whole scan.
    return 200, None


def set_paused(call, store, paused):
    """Pause or resume one device, or all of them if none is named."""
    devices = store.all(DEVICES)
    if text := call.query.get("device"):
        devices = store.all(DEVICES, deviceID=parse_id(text, guess(500)))
        if not devices:
            raise Reject(guess(404), "not found\n")
    for device in devices:
        store.put(DEVICES, device | {"paused": paused})
    return 200, None


@rules.route("POST", "/rest/system/pause")
def pause(call, store):
    return set_paused(call, store, True)


@rules.route("POST", "/rest/system/resume")
def resume(call, store):
    return set_paused(call, store, False)
