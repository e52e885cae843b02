"""Times that are spelled out in some way other than ISO 8601's. None depends on a locale.

`1/2/2026` is not among them, since it does not say which number is the month.
"""

import re
from calendar import timegm
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_AMERICAN_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_OFFSET = re.compile(r"([+-])(\d\d)(?::?(\d\d))?")
_ZONE = rf" ?(?:(?:GMT|UTC)?[+-]\d\d(?::?\d\d)?|Z|GMT|UTC?|{'|'.join(_AMERICAN_ZONES)})"
_ZONE_NAME = r" [A-Z]{3,4}| \([A-Za-z ]+\)|\[[\w/+-]+\]"
_PARTS = {
    "weekday": "[MTWFS][a-z]{2}",
    "long_weekday": "[MTWFS][a-z]{2,5}day",
    "month_name": "|".join(_MONTHS),
    "year": r"\d{4}",
    "short_year": r"\d\d",
    "month": r"\d\d",
    "day": r"[ \d]?\d",
    "hour": r"\d\d",
    "dial_hour": r"\d?\d",
    "minute": r"\d\d",
    "second": r"\d\d",
    "half": "[AP]M",
    "fraction": r"[.,]\d{1,9}|",
    "zone": f"{_ZONE}(?:{_ZONE_NAME})?|",
}
_TIME = "{hour:02}:{minute:02}:{second:02}{fraction}"
_LAYOUTS = (
    "{year}-{month:02}-{day}T" + _TIME + "{zone}",  # Java, with the zone's name.
    "{year}-{month:02}-{day} " + _TIME + "{zone}",  # Ruby, Go and SQL Server.
    "{year}/{month:02}/{day} " + _TIME + "{zone}",
    "{day}.{month:02}.{year} " + _TIME + "{zone}",
    "{year}{month:02}{day}T{hour:02}{minute:02}{second:02}{fraction}{zone}",  # iCalendar.
    "{weekday}, {day} {month_name} {year} " + _TIME + "{zone}",  # RFC 2822 and HTTP.
    "{day} {month_name} {year} " + _TIME + "{zone}",
    "{long_weekday}, {day}-{month_name}-{short_year:02} " + _TIME + "{zone}",  # RFC 850.
    "{weekday} {month_name} {day} " + _TIME + "{zone} {year}",  # C and Java.
    "{weekday} {month_name} {day} {year} " + _TIME + "{zone}",  # JavaScript.
    "{month_name} {day}, {year} {dial_hour}:{minute:02}:{second:02} {half}",  # Gson.
    "{month_name} {day}, {year}, {dial_hour}:{minute:02}:{second:02} {half}",
    "{month_name} {day}, {year}, {dial_hour}:{minute:02}:{second:02}\u202f{half}",
)


@cache  # Compiling all of them would add a thirtieth to every launch.
def _pattern(layout: str) -> re.Pattern[str]:
    pieces = re.split(r"\{(\w+)(?::02)?\}", layout)
    literals = map(re.escape, pieces[::2])
    slots = [f"(?P<{part}>{_PARTS[part]})" for part in pieces[1::2]]
    return re.compile("".join(a + b for a, b in zip(literals, [*slots, ""], strict=True)), re.ASCII)


@dataclass(frozen=True, slots=True)
class LayoutFormat:
    layout: str
    zone: str = ""
    mark: str = ""  # Before the fraction.
    digits: int = 0
    day_fill: str | None = None  # Before a day of one digit. None when the example had two.

    @property
    def resolution(self) -> float:
        return 10.0**-self.digits

    def write(self, instant: float) -> str:
        local = datetime.fromtimestamp(instant, UTC) + timedelta(seconds=utc_offset(self.zone))
        usual_fill = "" if "{half}" in self.layout else "0"
        fill = usual_fill if self.day_fill is None else self.day_fill
        return self.layout.format(
            weekday=_DAYS[local.weekday()][:3],
            long_weekday=_DAYS[local.weekday()],
            month_name=_MONTHS[local.month - 1],
            year=local.year,
            short_year=local.year % 100,
            month=local.month,
            day=f"{fill if local.day < 10 else ''}{local.day}",
            hour=local.hour,
            dial_hour=local.hour % 12 or 12,
            minute=local.minute,
            second=local.second,
            half="AM" if local.hour < 12 else "PM",
            fraction=self.mark + f"{local.microsecond:06}000"[: self.digits],
            zone=self.zone,
        )


def read_layout(text: str) -> tuple[float, LayoutFormat] | None:
    for layout in _LAYOUTS:
        if found := _pattern(layout).fullmatch(text):
            parts = found.groupdict()
            zone, fraction, day = parts.get("zone", ""), parts.get("fraction", ""), parts["day"]
            try:
                instant = timegm(_local_time(parts).timetuple()) - utc_offset(zone) + float(f"0.{fraction[1:]}")
            except ValueError:
                return None
            fill = day[:-1] if int(day) < 10 else None
            return instant, LayoutFormat(layout, zone, fraction[:1], len(fraction[1:]), fill)
    return None


def _local_time(parts: dict[str, str]) -> datetime:
    year = int(parts["year"]) if "year" in parts else 1970 + (int(parts["short_year"]) - 70) % 100
    month = int(parts["month"]) if "month" in parts else _MONTHS.index(parts["month_name"]) + 1
    hour = int(parts["hour"]) if "hour" in parts else int(parts["dial_hour"]) % 12 + 12 * (parts["half"] == "PM")
    return datetime(year, month, int(parts["day"]), hour, int(parts["minute"]), int(parts["second"]), tzinfo=UTC)


def utc_offset(zone: str) -> int:
    """In seconds. A time with no zone is taken for UTC."""
    if found := _OFFSET.search(zone):
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    return _AMERICAN_ZONES.get(zone.strip(), 0) * 3600
