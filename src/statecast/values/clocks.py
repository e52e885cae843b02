"""Timestamps as applications write them, read together with their format so that new ones look alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from statecast.values.json import Json
from statecast.values.layouts import LayoutFormat, read_layout, utc_offset

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(?:\.(\d{1,12}))?(Z|z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_EPOCH_TEXT = re.compile(r"(/Date\()?(\d{10,19})(?(1)((?:[+-]\d{4})?\)/)|(?:\.(\d{1,9}))?)", re.ASCII)
_TIME_OF_DAY = re.compile(r":\d\d:|^\d{8}T\d{6}")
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
    digits: int = 0  # Of a string's fraction.
    frame: str = "{}"  # Around a string, as in .NET's `/Date(…)/`.

    @property
    def resolution(self) -> float:
        return 1e-3 if self.spelling is float else 10.0**-self.digits / self.per_second

    def write(self, instant: float) -> Json:
        count = instant * self.per_second
        if self.spelling is not str:
            return self.spelling(int(count))
        return self.frame.format(f"{count:.{self.digits}f}" if self.digits else int(count))


ClockFormat = IsoFormat | EpochFormat | LayoutFormat


def read_clock(value: Json) -> tuple[float, ClockFormat] | None:
    """The instant, in seconds since 1970, and the format. None when `value` is no timestamp."""
    if isinstance(value, str):
        may_be_time = 10 <= len(value) <= 80 and (value[0].isdigit() or value[-1] == "/" or ":" in value)
        return _read_text(value) if may_be_time else None
    if isinstance(value, int | float) and value >= _EPOCH_RANGE[0]:
        return _read_epoch(value, float if isinstance(value, float) else int)
    return None


def alike(a: ClockFormat, b: ClockFormat) -> bool:
    """Whether one application wrote both. Many drop a fraction's trailing zeros."""
    if isinstance(a, IsoFormat) and isinstance(b, IsoFormat):
        return (a.separator, a.zone) == (b.separator, b.zone)
    if isinstance(a, LayoutFormat) and isinstance(b, LayoutFormat):
        return (a.layout, a.zone) == (b.layout, b.zone)
    if isinstance(a, EpochFormat) and isinstance(b, EpochFormat):
        return (a.per_second, a.spelling, a.frame) == (b.per_second, b.spelling, b.frame)
    return False


def fullest(formats: Iterable[ClockFormat]) -> ClockFormat:
    """The one that says most about how a field is written."""
    return max(formats, key=lambda one: (one.digits, isinstance(one, LayoutFormat) and one.day_fill is not None))


@lru_cache(maxsize=8192)
def _read_text(text: str) -> tuple[float, ClockFormat] | None:
    if found := _EPOCH_TEXT.fullmatch(text):
        opening, count, closing, fraction = found.groups("")
        return _read_epoch(int(count) + float(f"0.{fraction}"), str, len(fraction), f"{opening}{{}}{closing}")
    if not (found := _ISO.fullmatch(text)):
        return read_layout(text) if _TIME_OF_DAY.search(text) else None
    separator, seconds, fraction, zone = (group or "" for group in found.groups())
    try:
        whole = datetime.fromisoformat(text[: 16 + len(seconds)]).replace(tzinfo=_zone(zone))
        return whole.timestamp() + float(f"0.{fraction}"), IsoFormat(separator, len(fraction), zone, bool(seconds))
    except (ValueError, OverflowError):
        return None


def _read_epoch(count: float, spelling: type, digits: int = 0, frame: str = "{}") -> tuple[float, ClockFormat] | None:
    for unit in _EPOCH_UNITS:
        if _EPOCH_RANGE[0] * unit <= count < _EPOCH_RANGE[1] * unit:
            return count / unit, EpochFormat(unit, spelling, digits, frame)
    return None


@lru_cache(maxsize=64)
def _zone(text: str) -> timezone:
    return timezone(timedelta(seconds=utc_offset(text)))
