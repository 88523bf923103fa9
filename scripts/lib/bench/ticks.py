"""`relay tick`: one slot, none, many jobs, a long history, and many slots at once."""

import contextlib
import json
import sqlite3
from functools import partial
from pathlib import Path

from .github import standin
from .rig import Row, compare, epoch, iso, medians, require, run, under

START = epoch("2026-07-13T18:00:00Z")
MINUTE, DAY = 60, 86_400
CALENDAR = 'calendar = "JP"'


def timed_tick(name: str, now: int, sends: int) -> float:
    ran = run("relay", "--config", f"{name}.toml", "tick", "--now", iso(now))
    lines = ran.stdout.splitlines()
    require(
        len(lines) == sends and all(line.split()[1].startswith("sent") for line in lines),
        f"a tick should have sent {sends} slots: {ran.stdout[:500]}",
    )
    return ran.seconds


def catch_up(name: str, now: int) -> None:
    """An untimed tick, which records days off and does the daily chores."""
    run("relay", "--config", f"{name}.toml", "tick", "--now", iso(now))


def count(name: str, table: str) -> int:
    with contextlib.closing(sqlite3.connect(f"{name}.db")) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def tick() -> list[Row]:
    rounds = 40
    with standin() as github:
        github.write_config("one", ["0 18 * * *"], CALENDAR)
        plan = ("plan", "--json", "--from", iso(START), "--count", str(rounds + 1))
        planned = json.loads(run("relay", "--config", "one.toml", *plan).stdout)
        slots = [epoch(slot["at"]) for slot in planned]

        def sending(turn: int) -> float:
            catch_up("one", slots[turn] - MINUTE)
            return timed_tick("one", slots[turn], 1)

        busy, idle, curl = medians(
            rounds,
            sending,
            lambda turn: timed_tick("one", slots[turn] + MINUTE, 0),
            lambda turn: run(*github.curl(f"one@{iso(slots[turn])}")).seconds,
        )
        github.require_each_once("relay", rounds + 1)
        github.require_each_once("curl", rounds + 1)
    return [
        compare("a tick that sends one slot over TLS", busy, "one curl POST", curl, 1 / 2),
        compare("a tick with nothing due", idle, "one curl POST", curl, 1 / 6),
    ]


def jobs() -> list[Row]:
    sizes = {"many": 10_000, "few": 1_000}

    def idle(name: str, turn: int) -> float:
        return timed_tick(name, START + turn * MINUTE, 0)

    with standin() as github:
        for name, size in sizes.items():
            mornings = [f"{job % 60} {job // 60 % 12} * * *" for job in range(size)]
            github.write_config(name, mornings, CALENDAR)
        many, few = medians(11, *(partial(idle, name) for name in sizes))
        github.require_each_once("relay", 0)
    for name, size in sizes.items():
        require(count(name, "jobs") == size, f"the ledger does not know all {size} jobs")
    what = "an idle tick, 10,000 jobs"
    return [compare(what, many, "1,000 jobs", few, 12), under(what, many, 0.5)]


def copy_back(name: str, minutes: int) -> None:
    """Copies each job's slot at START to the minutes before it."""
    with contextlib.closing(sqlite3.connect(f"{name}.db")) as db, db:
        db.execute(
            """WITH RECURSIVE past(at) AS (
                   SELECT :first UNION ALL SELECT at + 60 FROM past WHERE at + 60 < :start)
               INSERT INTO slots
               SELECT job, past.at, status, open,
                      replace(row, :iso, strftime('%Y-%m-%dT%H:%M:%SZ', past.at, 'unixepoch'))
               FROM slots, past WHERE slots.at = :start""",
            {"first": START - minutes * MINUTE, "start": START, "iso": iso(START)},
        )


def ledger() -> list[Row]:
    rounds, width, million = 40, 2, 1_000_000

    def side(name: str, offset: int, sends: int, turn: int) -> float:
        return timed_tick(name, START + (turn + 1) * MINUTE + offset, sends)

    with standin() as github:
        for name in ("full", "new"):
            github.write_config(name, ["* * * * *"] * width)
            catch_up(name, START)
        with contextlib.closing(sqlite3.connect("full.db")) as db, db:
            # What a new job found as it looked back is in the way of the copies.
            db.execute("DELETE FROM slots WHERE at < ?", [START])
        copy_back("full", million // width)
        # Whatever runs just after a sending tick is slowed by it, so both idle ticks come there.
        busy_full, idle_full, busy_new, idle_new = medians(
            rounds,
            partial(side, "full", 0, width),
            partial(side, "full", 30, 0),
            partial(side, "new", 0, width),
            partial(side, "new", 30, 0),
        )
        github.require_each_once("relay", 2 * width * (rounds + 2))
    require(count("full", "slots") > million, "the ledger has lost slots")
    return [
        compare("a sending tick over a million slots", busy_full, "a new ledger", busy_new, 1.2),
        compare("an idle tick over a million slots", idle_full, "a new ledger", idle_new, 1.2),
    ]


def burst() -> list[Row]:
    rounds, size = 5, 1_000
    with standin() as github:
        github.write_config("burst", ["0 18 * * *"] * size)
        [ours] = medians(rounds, lambda turn: timed_tick("burst", START + turn * DAY, size))
        Path("slots").write_text("".join(f"burst-{job}@{iso(START)}\n" for job in range(size)))
        theirs = run("xargs", "-a", "slots", "-P", "16", "-I", "SLOT", *github.curl("SLOT")).seconds
        github.require_each_once("relay", size * (rounds + 1))
        github.require_each_once("curl", size)
    return [compare("1,000 slots due at once", ours, "`xargs -P 16 curl`", theirs, 1 / 5)]
