"""What the learner makes of a journal so far: which writes are settled, and what is open about the others."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from statecast.environment import load
from statecast.errors import CaptureError


@dataclass(frozen=True, slots=True)
class Claim:
    """The learner's verdict on one write."""

    method: str
    template: str
    is_served: bool
    is_confirmed: bool  # By a later read.
    guessed: tuple[str, ...]  # Fields, as JSON pointers.
    hint: str
    ordinals: frozenset[int]  # Of its calls in the journal.

    @property
    def is_open(self) -> bool:
        return not (self.is_served and self.is_confirmed) or bool(self.guessed)

    @property
    def summary(self) -> str:
        doubt = f"guesses {', '.join(self.guessed[:5])}" if self.is_confirmed else "is not confirmed"
        return f"{self.method} {self.template} {doubt if self.is_served else 'is withheld'}"

    def __str__(self) -> str:
        route = f"{self.method} {self.template}"
        if not self.is_served:
            return f"withheld   {route}. {self.hint}"
        if not self.is_confirmed:
            return f"unproven   {route}. Open what it changed, and then call it again."
        if self.guessed:
            return f"confirmed  {route}, but for {', '.join(self.guessed[:5])}. Call it again with other values."
        return f"confirmed  {route}"


def claims_in(har: bytes) -> list[Claim]:
    """Takes the file's bytes, because a journal goes on growing."""
    with TemporaryDirectory(prefix="statecast-") as folder:
        (path := Path(folder, "capture.har")).write_bytes(har)
        try:
            environment = load(path)
        except CaptureError:
            return []
    routes = {route.tool: route for route in environment.capture.routes}
    claims = []
    for write in environment.inspect(estimate=False)["writes"]:
        route = routes[write["tool"]]
        if not route.is_session:
            guessed = tuple(guess["field"] for guess in write.get("uncertain", ()) if guess["field"])
            verdict = write["served"], bool(write["checked_record_ordinals"]), guessed, write["hint"] or ""
            ordinals = frozenset(record.ordinal for record in route.records)
            claims.append(Claim(route.method, route.template, *verdict, ordinals))
    return claims
