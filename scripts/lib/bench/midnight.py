"""How late the last of many slots leaves, paced, at a stand-in that enforces GitHub's limits."""

import json
import time
from pathlib import Path

from .github import REPO, GitHub, standin
from .rig import Row, epoch, iso, require, run, under

MIDNIGHT = epoch("2026-07-14T00:00:00Z")
JOBS = 150


def last_of_all(github: GitHub, name: str, tokens: list[str]) -> tuple[float, int]:
    """Seconds from the tick's start to the last arrival, and what `check` foresaw."""
    jobs = (
        f'[jobs.{name}-{number}]\nrepo = "{REPO}"\nevent_type = "{name}"\nschedule = "0 0 * * *"\n'
        f'token = {{ file = "{tokens[number % len(tokens)]}" }}\n'
        for number in range(JOBS)
    )
    head = f'timezone = "UTC"\nledger = "{name}.db"\n[github]\napi_url = "{github.url}"\n'
    Path(f"{name}.toml").write_text(head + "".join(jobs))
    relay = ("relay", "--config", f"{name}.toml")
    crowded = json.loads(run(*relay, "check", "--json").stdout)["crowded"]
    start = time.time()
    ran = run(*relay, "tick", "--json", "--now", iso(MIDNIGHT))
    require(not json.loads(ran.stdout)["alerts"], "GitHub refused a dispatch")
    last = max(arrival.epoch for arrival in github.arrivals(name, JOBS))
    return last - start, max((crowd["late_seconds"] for crowd in crowded), default=0)


def midnight() -> list[Row]:
    sides = [("one", ["token-a"], 65), ("two", ["token-b", "token-c"], 2)]
    tokens = [token for _, own, _ in sides for token in own]
    for token in tokens:
        Path(token).write_text(token)
    rows = []
    with standin("--limit-writes", *(f"--token={token}" for token in tokens)) as github:
        for name, own, limit in sides:
            late, foreseen = last_of_all(github, name, own)
            what = f"the last of {JOBS} slots due at once, credentials: {len(own)}"
            rows.append(under(what, late, limit, f"`check` said {foreseen} s"))
    return rows
