"""`relay inbox add`."""

import json
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from .rig import Row, compare, epoch, iso, medians, require, run

START = epoch("2026-01-01T00:00:00Z")


def rows(when: str, prices: Iterable[int]) -> list[object]:
    return [{"when": when, "values": {"price": price}} for price in prices]


def add(inbox: str, minute: int, fetched: list[object], new: int) -> float:
    """Times one fetch, of which `new` rows must be taken as new."""
    config, request = Path(inbox, "relay.toml"), Path("request.json")
    config.parent.mkdir(exist_ok=True)
    config.touch()
    at = iso(START + 60 * minute)
    fetch = {"key": {"item": "a"}, "fetched_at": at, "status": "complete", "rows": fetched}
    request.write_text(json.dumps({"fetches": [fetch]}))
    ran = run("relay", "--config", str(config), "inbox", "add", str(request), "--json")
    added = json.loads(ran.stdout)["added"]
    require(added == new, f"a fetch added {added} rows, not {new}")
    return ran.seconds


def equal_rows() -> list[Row]:
    def twice(size: int, _turn: int) -> float:
        equal = rows("1 hour ago", [1]) * size
        seconds = add("equal", 0, equal, size) + add("equal", 1, equal, 0)
        shutil.rmtree("equal")
        return seconds

    many, few = medians(5, partial(twice, 100_000), partial(twice, 10_000))
    return [compare("100,000 equal rows, fetched twice", many, "10,000 rows", few, 12)]


def stored_rows() -> list[Row]:
    def load(inbox: str, requests: int, size: int) -> None:
        for request in range(requests):
            # Half of the rows are alike, and alike to one row of each timed fetch.
            prices = (request * size + row if row % 2 else 0 for row in range(size))
            add(inbox, 10 * request, rows("1 minute ago", prices), size)

    def fetch(inbox: str, turn: int) -> float:
        def prices(turn: int) -> list[int]:
            return [0, *range(10_000_000 + 100 * turn, 10_000_099 + 100 * turn)]

        seen = rows("11 minutes ago", prices(turn - 1)) if turn else []
        return add(inbox, 120 + 10 * turn, rows("1 minute ago", prices(turn)) + seen, 100)

    load("million", 5, 200_000)
    load("thousand", 1, 1_000)
    many, few = medians(15, partial(fetch, "million"), partial(fetch, "thousand"))
    return [compare("a fetch against a million stored rows", many, "a thousand", few, 2)]
