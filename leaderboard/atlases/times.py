"""Times in the zone that an organiser chose."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([-+\u2212])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", re.IGNORECASE)


def zone(name: str) -> tzinfo:
    """For a name that `zone_name` gave."""
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    return ZoneInfo(name or "UTC")


def zone_name(text: str) -> str:
    """The usual spelling of an offset from UTC, or of a zone's name."""
    if match := _OFFSET.fullmatch(text := text.strip() or "UTC"):
        minutes = f":{match[3]}" if int(match[3] or 0) else ""
        return f"UTC{'+' if match[1] == '+' else '-'}{int(match[2])}{minutes}"
    wanted = text.replace(" ", "_").lower()
    if name := next((name for name in available_timezones() if name.lower() == wanted), None):
        return name
    raise ValidationError("Give a zone such as Europe/Paris, or an offset such as UTC-3.")


def to_local_time(moment: datetime | None, name: str) -> datetime | None:
    """What a clock in the zone shows, labelled UTC so that a form leaves it as it is."""
    return moment.astimezone(zone(name)).replace(tzinfo=UTC) if moment else None


def from_local_time(shown: datetime, name: str) -> datetime:
    if not 2000 <= shown.year < 3000:
        raise ValidationError("Give a year from 2000 to 2999.")
    moment = shown.replace(tzinfo=zone(name))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValidationError(f"The clocks change then in {name}, so that time comes twice or not at all.")
    return moment.astimezone(UTC)


def format_time(moment: datetime, name: str = "UTC") -> str:
    """Such as "1 March 2027, 18:30 UTC-3 (21:30 UTC)"."""
    local, universal = moment.astimezone(zone(name)), moment.astimezone(UTC)
    text = f"{local.day} {local:%B %Y, %H:%M}{f':{local:%S}' if local.second else ''} {name or 'UTC'}"
    if not local.utcoffset():
        return text
    day = "" if local.day == universal.day else f"{universal.day} {universal:%B}, "
    return f"{text} ({day}{universal:%H:%M} UTC)"
