"""The bundle's fixed texts. Callers encode each value for the language of its template."""

from importlib import resources
from string import Template


def fill(template: str, /, **values: object) -> bytes:
    text = (resources.files(__name__) / f"{template}.in").read_text(encoding="utf-8")
    return Template(text).substitute(values).encode()
