"""Timestamps as applications write them, read together with their format so that new ones look alike."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from statecast.values.json import Json

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(?:\.(\d{1,12}))?(Z|z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_EPOCH_RANGE = (10**9, 10**10)  # The years 2001 to 2286; smaller integers are counts and ids.
_EPOCH_UNITS = (1, 10**3, 10**6, 10**9)


@dataclass(frozen=True, slots=True)
class IsoFormat:
    """ISO 8601. With no separator it is a date alone."""

    separator: str
    digits: int
    zone: str
    has_seconds: bool = True

    @property
    def resolution(self) -> float:
        return 86400 if not self.separator else 10.0**-self.digits if self.has_seconds else 60

    def write(self, instant: float) -> Json:
        local = datetime.fromtimestamp(instant, _zone(self.zone))
        if not self.separator:
            return local.date().isoformat()
        fraction = f".{local.microsecond:06}".ljust(self.digits + 1, "0")[: self.digits + 1] if self.digits else ""
        return (
            local.replace(tzinfo=None).isoformat(self.separator, "seconds" if self.has_seconds else "minutes")
            + fraction
            + self.zone
        )


@dataclass(frozen=True, slots=True)
class EpochFormat:
    """A count of `per_second` units since 1970, as an integer, a float or a string of digits."""

    per_second: int
    spelling: type

    @property
    def resolution(self) -> float:
        return 1e-3 if self.spelling is float else 1 / self.per_second

    def write(self, instant: float) -> Json:
        return self.spelling(int(instant * self.per_second))


ClockFormat = IsoFormat | EpochFormat


def read_clock(value: Json) -> tuple[float, ClockFormat] | None:
    """The instant, in seconds since 1970, and the format. None when `value` is no timestamp."""
    if isinstance(value, str):
        return _read_text(value) if 10 <= len(value) <= 40 and value[0].isdigit() else None
    if isinstance(value, int | float) and value >= _EPOCH_RANGE[0]:
        return _read_epoch(value, float if isinstance(value, float) else int)
    return None


def alike(a: ClockFormat, b: ClockFormat) -> bool:
    """Whether one application wrote both. Many drop a fraction's trailing zeros."""
    if isinstance(a, IsoFormat) and isinstance(b, IsoFormat):
        return (a.separator, a.zone) == (b.separator, b.zone)
    return a == b


@lru_cache(maxsize=8192)
def _read_text(text: str) -> tuple[float, ClockFormat] | None:
    if text.isascii() and text.isdigit():
        return _read_epoch(int(text), str)
    if not (found := _ISO.fullmatch(text)):
        return None
    separator, seconds, fraction, zone = (group or "" for group in found.groups())
    try:
        whole = datetime.fromisoformat(text[: 16 + len(seconds)]).replace(tzinfo=_zone(zone))
        return whole.timestamp() + float(f"0.{fraction}"), IsoFormat(separator, len(fraction), zone, bool(seconds))
    except (ValueError, OverflowError):
        return None


def _read_epoch(count: float, spelling: type) -> tuple[float, ClockFormat] | None:
    for unit in _EPOCH_UNITS:
        if _EPOCH_RANGE[0] * unit <= count < _EPOCH_RANGE[1] * unit:
            return count / unit, EpochFormat(unit, spelling)
    return None


def _zone(text: str) -> timezone:
    if len(text) < 3:
        return UTC
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:].lstrip(":") or 0))
    return timezone(-offset if text[0] == "-" else offset)
