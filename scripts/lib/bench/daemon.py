"""`relay daemon`: how punctual it is beside cron, and how much memory it holds."""

import contextlib
import math
import os
import re
import shlex
import sqlite3
import statistics
import time
from pathlib import Path

from .github import GitHub, standin
from .rig import Row, background, compare, duration, epoch, require, wait_until, which

# Just over a hundred samples a side. More jobs in one minute would only slow the peer.
JOBS, MINUTES = 34, 3
# Seconds for both to start before the first minute, and for the last curl to arrive.
LEAD, TAIL = 5, 15

# Cron sees only the crontab given here, and its lock file is its own.
PRIVATE_CRON = """
for folder in /run /var/spool/cron /etc/cron.d; do mount -t tmpfs none $folder; done
mount --bind "$PWD/crontab" /etc/crontab
exec cron -f
"""

MEGABYTE = 1_000_000
RESIDENT_LIMIT = 25 * MEGABYTE
# Resident size wanders by a few pages. A leak of the smallest allocation a slot would be 3.2 MB.
WANDER = 250_000


def p99(samples: list[float]) -> float:
    return sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def punctuality() -> list[Row]:
    which("cron")
    require(os.geteuid() == 0, "cron and its private mounts need root")
    with standin() as github:
        first = math.ceil((time.time() + LEAD) / 60) * 60
        minutes = [first + 60 * minute for minute in range(MINUTES)]
        fields = [time.gmtime(minute).tm_min for minute in minutes]
        github.write_config("daemon", [f"{','.join(map(str, fields))} * * * *"] * JOBS)
        # Each line names its minute, so that a late request is never counted against the next.
        lines = (
            f"{time.localtime(minute).tm_min} * * * * root {shlex.join(github.curl(str(minute)))}\n"
            for minute in minutes
            for _ in range(JOBS)
        )
        Path("crontab").write_text('MAILTO=""\n' + "".join(lines))
        Path("crontab").chmod(0o644)
        private = ("--mount", "--propagation", "private", "sh", "-ec", PRIVATE_CRON)
        with (
            background("relay", "--config", "daemon.toml", "daemon") as relay,
            background("unshare", *private) as cron,
        ):
            while relay() and cron() and time.time() < minutes[-1] + TAIL:
                time.sleep(0.7)
        samples = JOBS * MINUTES
        github.require_each_once("relay", samples)
        ours = [at - epoch(slot.split("@")[1]) for slot, at in github.arrivals("relay", samples)]
        theirs = [at - int(slot) for slot, at in github.arrivals("curl", samples)]
    what = f"slot to arrival, p99 of {samples}"
    earliest = f"cron + curl: {duration(min(theirs))}"
    return [
        compare(what, p99(ours), "cron + curl", p99(theirs), 1 / 100),
        Row("the earliest of those", duration(min(ours)), earliest, "", "≥ 0", min(ours) >= 0),
    ]


def resident(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Rss: +(\d+) kB", rollup, re.MULTILINE)[0]) * 1024


def megabytes(size: float) -> str:
    return f"{size / MEGABYTE:.2f} MB"


def wait_for_sent(name: str, at: int, count: int) -> None:
    def all_sent() -> bool:
        # Until the daemon has made it, there is no ledger to read.
        with (
            contextlib.suppress(sqlite3.OperationalError),
            contextlib.closing(sqlite3.connect(f"file:{name}.db?mode=ro", uri=True)) as db,
        ):
            query = "SELECT count(*) FROM slots WHERE at = ? AND status = 'sent'"
            return db.execute(query, [at]).fetchone()[0] == count
        return False

    wait_until(f"the daemon to send {count} slots", all_sent)


def at_rest(github: GitHub, jobs: int) -> int:
    """On the real clock, once each job has sent a slot."""
    at = int(time.time()) // 60 * 60
    github.write_config("rest", [time.strftime("%M %H * * *", time.gmtime(at))] * jobs)
    with background("relay", "--config", "rest.toml", "daemon") as pid:
        wait_for_sent("rest", at, jobs)
        time.sleep(2)
        return resident(pid())


def over_time(github: GitHub, jobs: int, minutes: int) -> list[int]:
    """The resident size after each minute's slots, with the wall clock moved by hand."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    require(library, "libfaketime is not installed")
    clock, start = Path("clock").resolve(), epoch("2026-07-13T00:00:00Z")

    def set_clock(minute: int) -> None:
        # Held just short of the next pass, the daemon looks at the clock every millisecond.
        Path("draft").write_text(time.strftime("%Y-%m-%d %H:%M:59.999", time.gmtime(minute)))
        Path("draft").replace(clock)

    env = {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(clock),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "TZ": "UTC",
    }
    github.write_config("busy", ["* * * * *"] * jobs)
    set_clock(start)
    sizes = []
    with background("relay", "--config", "busy.toml", "daemon", env=env) as pid:
        for minute in range(start, start + 60 * minutes, 60):
            set_clock(minute)
            wait_for_sent("busy", minute, jobs)
            sizes.append(resident(pid()))
    return sizes


def memory() -> list[Row]:
    # In minutes of 100 slots. SQLite's page cache, which is bounded, fills while it settles.
    jobs, settling, span, window = 100, 200, 1_000, 20
    with standin() as github:
        rest = at_rest(github, jobs)
        sizes = over_time(github, jobs, settling + span)
        github.require_each_once("relay", jobs * (1 + settling + span))
    before, after = (statistics.median(sizes[end - window : end]) for end in (settling, len(sizes)))
    return [
        Row("daemon at rest, 100 jobs", megabytes(rest), "", "", "< 25 MB", rest < RESIDENT_LIMIT),
        Row(
            "daemon after 120,000 slots",
            megabytes(after),
            f"after 20,000: {megabytes(before)}",
            f"{after / before:.3f}",
            f"< 25 MB; no growth (≤ {megabytes(WANDER)})",
            after < RESIDENT_LIMIT and after - before <= WANDER,
        ),
    ]
