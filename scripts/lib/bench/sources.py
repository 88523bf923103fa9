"""A source of 100 and of 1,000 repositories: requests, time and memory."""

import contextlib
import json
import sqlite3
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .daemon import megabytes, resident
from .github import TOKEN
from .rig import Row, background, compare, epoch, iso, medians, require, run, wait_until

SIZES = (100, 1_000)
START = epoch("2026-07-13T00:00:00Z")
TICK = 300  # seconds; also the default `refresh`
HOURLY_LIMIT = 5_000
RESIDENT_LIMIT = 40_000_000
WORKFLOW = """on: {repository_dispatch: {types: [daily]}}
run-name: ${{ github.event.client_payload.relay.slot }}
"""


def batch(minute: int) -> str:
    return (
        'timezone = "UTC"\nissues = false\n[batches.daily]\nevent_type = "daily"\n'
        f'schedule = "{minute % 60} {minute // 60} * * *"\ncalendar = "JP"\n'
        '[[batches.daily.tasks]]\nname = "main"\nrun = "true"\n'
    )


class Fleet(NamedTuple):
    """A stand-in whose repositories each have one daily batch, and a relay that finds them."""

    folder: Path
    url: str
    size: int

    def control(self, method: str, route: str, body: str = "") -> bytes:
        request = urllib.request.Request(
            f"{self.url}/_standin/{route}", body.encode() or None, method=method
        )
        with urllib.request.urlopen(request) as reply:
            return bytes(reply.read())

    def requests(self) -> Counter[str]:
        """The relay's since the last call: to `rest` and to `graphql`."""
        return Counter(json.loads(self.control("DELETE", f"requests?token={TOKEN}")))

    def relay(self, command: str, now: int) -> float:
        config = str(self.folder / "relay.toml")
        env = {"GITHUB_TOKEN": TOKEN}
        return run("relay", "--config", config, command, "--now", iso(now), env=env).seconds

    def succeeded(self) -> int:
        with contextlib.closing(sqlite3.connect(self.folder / "relay.db")) as ledger:
            query = "SELECT count(*) FROM slots WHERE status = 'succeeded'"
            return int(ledger.execute(query).fetchone()[0])


@contextlib.contextmanager
def fleet(name: str, size: int, minute_of: Callable[[int], int]) -> Iterator[Fleet]:
    folder = Path(f"{name}-{size}").resolve()
    folder.mkdir()
    job = (
        f'runner run daily --config "{folder}/${{GITHUB_REPOSITORY#*/}}.toml" '
        f'--now "$(cat "{folder}/now")"'
    )
    options = ("--url-file", str(folder / "url"), "--no-rate-limit", "--on-dispatch", job)
    with background("standin", *options) as pid:
        wait_until("the stand-in", lambda: pid() and (folder / "url").exists())
        it = Fleet(folder, (folder / "url").read_text().strip(), size)
        for number in range(size):
            text, place = batch(minute_of(number)), f"file?repo=acme/r{number}&branch=main&path="
            (folder / f"r{number}.toml").write_text(text)
            it.control("PUT", f"{place}.github/runner.toml", text)
            it.control("PUT", f"{place}.github/workflows/daily.yml", WORKFLOW)
        (folder / "relay.toml").write_text(
            f'[github]\napi_url = "{it.url}"\npace = false\n[sources.acme]\nowner = "acme"\n'
        )
        it.relay("sync", START)
        yield it


def spread(size: int) -> Callable[[int], int]:
    """Over the day, but for its first minutes and its last hour."""
    return lambda number: 10 + number * 1_370 // size


def daemon_size(it: Fleet) -> int:
    """Once it has made a pass and a refresh."""
    it.requests()
    seen: Counter[str] = Counter()

    def has_refreshed() -> bool:
        seen.update(it.requests())
        return seen["graphql"] >= it.size // 100

    config = ("--config", str(it.folder / "relay.toml"))
    args = ("daemon", "--now", iso(START + TICK))
    with background("relay", *config, *args, env={"GITHUB_TOKEN": TOKEN}) as pid:
        wait_until("a refresh", lambda: pid() and has_refreshed())
        time.sleep(2)
        return resident(pid())


def refresh() -> list[Row]:
    rows = []
    with contextlib.ExitStack() as stack:
        fleets = [stack.enter_context(fleet("refresh", size, spread(size))) for size in SIZES]
        for it in fleets:
            first = it.requests().total()
            it.relay("sync", START)
            again = it.requests().total()
            what = f"unchanged refresh, {it.size:,} repositories (the first takes {first})"
            beside, share = f"one REST read each: {it.size:,}", f"1/{it.size / again:.0f}"
            rows.append(Row(what, f"{again} requests", beside, share, "≤ 25", again <= 25))
        for what, command in (("unchanged refresh", "sync"), ("idle tick", "tick")):
            sides = [lambda _, it=it, verb=command: it.relay(verb, START) for it in fleets]
            few, many = medians(5, *sides)
            rows.append(compare(f"{what}, {SIZES[1]:,} repositories", many, f"{SIZES[0]}", few, 12))
        few, many = (daemon_size(it) for it in fleets)
    what, beside = f"daemon, {SIZES[1]:,} repositories", f"{SIZES[0]}: {megabytes(few)}"
    target = f"≤ {megabytes(RESIDENT_LIMIT)}"
    return [*rows, Row(what, megabytes(many), beside, "", target, many <= RESIDENT_LIMIT)]


def follow_for(name: str, size: int, minute_of: Callable[[int], int], hours: int) -> list[int]:
    """The relay's REST requests in each hour, with the real runner behind every dispatch."""
    by_hour = [0] * hours
    with fleet(name, size, minute_of) as it:
        for now in range(START, START + hours * 3_600, TICK):
            (it.folder / "now").write_text(iso(now))
            it.control("PUT", "now", iso(now))
            it.requests()
            it.relay("tick", now)
            it.control("POST", "settle")
            by_hour[(now - START) // 3_600] += it.requests()["rest"]
        require(it.succeeded() == size, f"{it.succeeded()} of {size} slots were seen to succeed")
    return by_hour


def following() -> list[Row]:
    def row(what: str, by_hour: list[int], most: int) -> Row:
        measured = (
            f"{max(by_hour):,} in the busiest hour, {sum(by_hour) // len(by_hour):,} on average"
        )
        beside, share = f"GitHub's limit: {HOURLY_LIMIT:,}", f"{max(by_hour) / HOURLY_LIMIT:.2f}"
        return Row(what, measured, beside, share, f"≤ {most:,}", max(by_hour) <= most)

    rows = [
        row(
            f"requests, a day of {size:,} daily jobs",
            follow_for("day", size, spread(size), 24),
            2_000,
        )
        for size in SIZES
    ]
    at_once = follow_for("burst", SIZES[1], lambda _: 10, 2)
    return [*rows, row(f"requests, {SIZES[1]:,} jobs due at once", at_once, 4_000)]
