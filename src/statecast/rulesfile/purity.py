"""Whether a rules file gives the same answers every time.

Three checks, since none catches everything: the source names no clock and no source of chance; the file's own
variables are the same after the replay as before; and every record, run again in reverse order, ends as it did.
"""

import ast
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from types import FunctionType, ModuleType

from statecast.gate.replay import Step
from statecast.rulesfile.blame import changed_by
from statecast.rulesfile.declarations import Rules
from statecast.rulesfile.program import Program
from statecast.rulesfile.recordings import Recording, Recordings
from statecast.values import same

_CLOCK = "reads the wall clock. Use store.now()"
_CHANCE = "differs from run to run. Use store.uuid(), store.token() or store.next_id()"
_UNREPEATABLE = {
    **{f"time.{name}{unit}": _CLOCK for name in ("time", "monotonic", "perf_counter") for unit in ("", "_ns")},
    **{f"datetime.{name}": _CLOCK for name in ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")},
    **dict.fromkeys(("uuid.uuid1", "uuid.uuid4", "uuid.uuid7", "os.urandom", "os.getpid"), _CHANCE),
    "hash": "differs from run to run. Use hashlib",
}
_CLOCK_BY_DEFAULT = {"time.gmtime": 0, "time.localtime": 0, "time.ctime": 0, "time.asctime": 0, "time.strftime": 1}
_HARMLESS = ("random.Random", "secrets.compare_digest")
_DEEPEST = 12


def unrepeatable_calls(program: Program) -> Iterator[tuple[int, str]]:
    """Each line that names one, whether or not a record runs it."""
    tree = ast.parse(program.source.text)
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = _dotted(node.func, imported) or (
                "hash" if ast.unparse(node.func) == "hash" not in program.globals else ""
            )
            if len(node.args) == _CLOCK_BY_DEFAULT.get(name) or (name == "random.Random" and not node.args):
                yield node.lineno, f"{name}() {_CHANCE if name == 'random.Random' else _CLOCK}"
            elif name == "hash":
                yield node.lineno, f"hash() {_UNREPEATABLE[name]}"
        elif isinstance(node, ast.Attribute | ast.Name) and (name := _dotted(node, imported)):
            is_chance = name.startswith(("random.", "secrets.")) and not name.startswith(_HARMLESS)
            if why := _CHANCE if is_chance else _UNREPEATABLE.get(name):
                yield node.lineno, f"{name}() {why}"


def _dotted(node: ast.expr, imported: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := _dotted(node.value, imported)) else ""
    return imported.get(node.id, "") if isinstance(node, ast.Name) else ""


def variables_of(program: Program) -> dict[str, object]:
    """A picture of what the file's names hold, which is equal as long as none of it changes."""
    names = {name: value for name, value in program.globals.items() if not name.startswith("__")}
    return {name: _picture(value, program.source.name, ()) for name, value in names.items()}


def _picture(value: object, file: str, holders: tuple[int, ...]) -> object:
    if value is None or isinstance(value, str | int | float | bytes):
        return repr(value)
    if id(value) in holders or len(holders) > _DEEPEST or isinstance(value, ModuleType | Recording | Recordings):
        return None
    parts: list[object]
    if isinstance(value, Rules):
        parts = list(value._functions.values())
    elif isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)[-8:]]
        parts = (
            [value.__defaults__, value.__kwdefaults__, vars(value), *cells]
            if value.__code__.co_filename == file
            else []
        )
    elif isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, list | tuple | set | frozenset):
        parts = list(value)
    elif is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, field.name, None) for field in fields(value)]
    elif type(value).__module__ in ("itertools", "collections"):
        return repr(value)
    elif getattr(value, "__module__", "").startswith(("statecast_", "types")):
        parts = [member for name, member in getattr(value, "__dict__", {}).items() if not name.startswith("__")]
    else:
        return None
    return [_picture(part, file, (*holders, id(value))) for part in parts]


def ends_alike(first: Step, second: Step) -> bool:
    if not (first.result and second.result):
        return first.result is second.result
    if first.result.status != second.result.status or not same(first.result.body, second.result.body):
        return False
    return all(first.after.get(*name) == second.after.get(*name) for name in (*changed_by(first), *changed_by(second)))


def line_naming(program: Program, name: str) -> int:
    """The first line that defines or assigns a name."""
    for node in ast.walk(ast.parse(program.source.text)):
        if (isinstance(node, ast.Name) and node.id == name) or (
            isinstance(node, ast.FunctionDef) and node.name == name
        ):
            return node.lineno
    return 1
