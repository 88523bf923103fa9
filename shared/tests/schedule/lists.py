"""Writes lists.tsv with no code of this project: python3 lists.py > lists.tsv

Needs cronsim, holidays, numpy and python-dateutil.
"""

import random
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import holidays
import numpy
from cronsim import CronSim
from dateutil import rrule

# Wall times, in no zone.
FIRST, LAST = datetime.fromisoformat("2025-06-01"), datetime.fromisoformat("2031-12-31")
LINES = [
    "0 9 * * FRI",
    "0 9 * * 1-5",
    "0 12 * * SAT",
    "30 2 * * SUN",
    "0 3 * * SUN",
    "30 1 * * *",
    "0 9 15 * *",
    "0 17 L * *",
    "0 9,17 1,15 * *",
    "45 23 * * 4#1",
]
ZONES = ["Asia/Tokyo", "America/New_York", "Europe/Berlin"]
# Clock changes, and the end of 2026, which has 53 weeks.
STARTS = ["2026-03-01", "2026-03-22", "2026-10-20", "2026-12-10", "2026-04-25"]


def kept_days(every: str, starting: date) -> set[date]:
    count, unit = int(every.rstrip("dwmo")), every.lstrip("0123456789")
    frequency = {"d": rrule.DAILY, "w": rrule.WEEKLY, "mo": rrule.MONTHLY}[unit]
    whole = {} if unit == "d" else {"byweekday": range(7)}
    days = rrule.rrule(frequency, starting, count, starting.weekday(), until=LAST, **whole)
    return {day.date() for day in days}


def instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """A skipped time fires as the gap ends, and a repeated one on its first pass."""
    while wall.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall:
        wall += timedelta(minutes=1)
    return wall.replace(tzinfo=zone).astimezone(UTC)


def slots(
    lines: list[str],
    kept: set[date] | None,
    zone: ZoneInfo,
    country: str,
    on_day_off: str,
    offset: int,
) -> Iterator[datetime]:
    off = list(holidays.country_holidays(country, years=range(2025, 2033))) if country else []
    days = numpy.busdaycalendar("1111100" if country else "1111111", off)
    roll = "backward" if on_day_off == "previous" else "forward"
    for line in lines:
        for wall in takewhile(lambda wall: wall < LAST, CronSim(line, FIRST)):
            if kept is not None and wall.date() not in kept:
                continue
            if on_day_off == "skip" and not numpy.is_busday(wall.date(), busdaycal=days):
                continue
            day = numpy.busday_offset(wall.date(), offset, roll, busdaycal=days).item()
            yield instant(datetime.combine(day, wall.time()), zone)


def main() -> None:
    pick, rows = random.Random(16), 0
    print("lines\tevery\tstarting\ttimezone\tcountry\ton_day_off\toffset\tfrom\tnext")
    while rows < 300:
        lines = pick.sample(LINES, pick.choice([1, 2, 2, 3]))
        every = pick.choice(["", "", "2w", "2w", "3w", "10d", "1d", "2mo", "3mo"])
        starting = date(2026, 1, 1) + timedelta(days=pick.randrange(150)) if every else ""
        zone, country = pick.choice(ZONES), pick.choice(["", "JP", "US", "DE"])
        on_day_off = pick.choice(["skip", "next", "previous"]) if country else "skip"
        offset = pick.choice([0, 0, 0, -3, -1, 2])
        start = datetime.fromisoformat(pick.choice(STARTS)).replace(tzinfo=UTC)
        kept = kept_days(every, starting) if every else None
        found = set(slots(lines, kept, ZoneInfo(zone), country, on_day_off, offset))
        ahead = sorted(at for at in found if at > start and at.year < 2030)[:8]
        if len(ahead) == 8:
            rows += 1
            start, *ahead = (f"{at:%Y-%m-%dT%H:%M:%SZ}" for at in [start, *ahead])
            rule = [";".join(lines), every, starting, zone, country, on_day_off, offset]
            print(*rule, start, " ".join(ahead), sep="\t")


main()
