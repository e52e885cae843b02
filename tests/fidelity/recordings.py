"""The recordings in captures/corpus: which there are, and how to get at their files."""

import json
import random
import shutil
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

CAPTURES = Path(__file__).parents[2] / "captures"
CORPUS = CAPTURES / "corpus"
FILES = ("capture.har", "probe.har", "rerun.har", "about.json")
CUT = "cut.har"  # What `explore` started from.

FIRST = [
    *("gitea", "json_server", "jupyterhub", "kinto", "mailpit", "meilisearch"),
    *("mlflow", "netbox", "pocketbase", "prefect", "rabbitmq", "redmine"),
]
THIN = [f"{name}_{thinning}" for name in FIRST for thinning in ("half", "late")]
LATER = [
    *("airflow", "directus", "doccano", "labelstudio", "mailpit_ui", "mlflow_ui"),
    *("node_red", "nomad", "pocketbase_ui", "syncthing", "wordpress"),
]
GRAPHQL = ["vendure"]
SEEN_BEFORE = sorted(path.stem for path in (Path(__file__).parent / "recipes").glob("*.py"))
INVENTED = ["kilnroom", "seedbank"]


def has_cut(name):
    if name not in stored():
        return False
    with tarfile.open(CORPUS / f"{name}.tar.xz") as archive:
        return f"{name}/{CUT}" in archive.getnames()


def stored():
    return sorted(path.name.removesuffix(".tar.xz") for path in CORPUS.glob("*.tar.xz"))


@cache
def _scratch():
    return TemporaryDirectory(prefix="statecast-corpus-")


@cache
def recording(name):
    """The folder that holds a recording's files, until this process ends. Callers share it, so they only read."""
    folder = Path(_scratch().name, name)
    if name in THIN:
        whole, _, thinning = name.rpartition("_")
        shutil.copytree(recording(whole), folder)
        har = json.loads((folder / "capture.har").read_bytes())
        har["log"]["entries"] = thinned(har["log"]["entries"], thinning, seed=whole)
        (folder / "capture.har").write_text(json.dumps(har))
        return folder
    if name.endswith("_cut"):
        whole = name.removesuffix("_cut")
        shutil.copytree(recording(whole), folder)
        with tarfile.open(CORPUS / f"{whole}_explored.tar.xz") as archive:
            (folder / "capture.har").write_bytes(archive.extractfile(f"{whole}_explored/{CUT}").read())
        return folder
    with tarfile.open(CORPUS / f"{name}.tar.xz") as archive:
        folder.mkdir()
        for file in FILES:
            (folder / file).write_bytes(archive.extractfile(f"{name}/{file}").read())
    return folder


def thinned(entries, thinning, seed):
    """A careless capture: `half` loses each read on a coin's toss, and `late` starts at the first write."""
    reads = [entry["request"]["method"] == "GET" for entry in entries]
    if thinning == "late":
        return entries[reads.index(False) :]
    coin = random.Random(seed)
    return [entry for entry, read in zip(entries, reads, strict=True) if not read or coin.random() < 0.5]


def add(name, capture):
    """Store another capture of an application as `NAME_SUFFIX`: a file with the probe of `NAME`, or a whole folder."""
    if capture.is_dir():
        pack(name, capture)
        return
    with TemporaryDirectory() as scratch:
        shutil.copytree(recording(name.rpartition("_")[0]), scratch, dirs_exist_ok=True)
        shutil.copyfile(capture, Path(scratch, "capture.har"))
        pack(name, Path(scratch))


def pack(name, folder):
    """Store a folder's files as the recording `name`, without their owner or dates."""
    with tarfile.open(CORPUS / f"{name}.tar.xz", "w:xz") as archive:
        for file in [*FILES, *[CUT] * (folder / CUT).exists()]:
            member = tarfile.TarInfo(f"{name}/{file}")
            member.size = (folder / file).stat().st_size
            with (folder / file).open("rb") as content:
                archive.addfile(member, content)
