"""`relay plan` over business days."""

import json
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from .rig import Row, compare, medians, require, run, under

JOB = """timezone = "Asia/Tokyo"
[jobs.daily]
repo = "acme/batch"
event_type = "daily-scheduled"
schedule = "15 21 * * *"
"""


def planned(config: str, start: date, count: int) -> tuple[float, list[date]]:
    options = ("--json", "--from", str(start), "--count", str(count))
    ran = run("relay", "--config", config, "plan", *options)
    return ran.seconds, [date.fromisoformat(slot["date"]) for slot in json.loads(ran.stdout)]


def plan() -> list[Row]:
    # A little over ten years of business days in Japan.
    start, count = date(2020, 1, 1), 2_500
    Path("relay.toml").write_text(JOB + 'calendar = "JP"\non_day_off = "next"\noffset = 1\n')

    def timed(_turn: int) -> float:
        seconds, days = planned("relay.toml", start, count)
        require(days[-1].year >= start.year + 10, "the plan is short of ten years")
        require(
            all(day.weekday() < 5 and (day.month, day.day) != (1, 1) for day in days),
            "a slot is on a day off",
        )
        return seconds

    return [under("ten years of a shifted daily job", *medians(20, timed), 0.05)]


def holidays() -> list[Row]:
    sizes, first = (100_000, 10_000), date(2026, 1, 1)
    for size in sizes:
        rows = (f"{first + timedelta(2 * row)},Holiday {row}\n" for row in range(size))
        Path(f"{size}.csv").write_text("date,name\n" + "".join(rows))
        calendar = f'calendar = "own"\n[calendars.own]\nfiles = ["{size}.csv"]\n'
        Path(f"{size}.toml").write_text(JOB + calendar)

    def timed(size: int, _turn: int) -> float:
        # Among the file's last rows, so that all of it must have been read.
        seconds, days = planned(f"{size}.toml", first + timedelta(2 * size - 40), 5)
        require([(day - first).days % 2 for day in days] == [1] * 5, "a slot is on a holiday")
        return seconds

    many, few = medians(11, *(partial(timed, size) for size in sizes))
    return [compare("a plan over 100,000 holiday rows", many, "10,000 rows", few, 12)]
