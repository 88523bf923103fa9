"""`relay tick` over jobs that each wait for the one before."""

import json
from functools import partial
from pathlib import Path

from .github import standin
from .rig import Ran, Row, compare, epoch, iso, medians, require, run

START = epoch("2026-07-13T18:00:00Z")


def chain() -> list[Row]:
    """The first job's slot has been sent, and every pass looks at all the others, which are blocked."""
    sizes = {"long": 1_000, "short": 100}

    def relay(name: str, command: str, now: int, *flags: str) -> Ran:
        return run("relay", "--config", f"{name}.toml", command, "--now", iso(now), *flags)

    def tick(name: str, turn: int) -> float:
        return relay(name, "tick", START + turn * 10).seconds

    with standin() as github:
        for name, size in sizes.items():
            github.write_config(name, ["0 18 * * *"] * size, 'follow = { batch = "b" }\nAFTER')
            first, *rest = Path(f"{name}.toml").read_text().split("AFTER")
            links = ["", *(f'after = ["{name}-{number}"]' for number in range(size - 1))]
            text = first + "".join(link + part for link, part in zip(links, rest, strict=True))
            Path(f"{name}.toml").write_text(text)
        long, short = medians(11, *(partial(tick, name) for name in sizes))
        github.require_each_once("relay", len(sizes))
        for name, size in sizes.items():
            jobs = json.loads(relay(name, "status", START + 120, "--json").stdout)["jobs"]
            blocked = sum(job["last"]["status"] == "blocked" for job in jobs)
            require(blocked == size - 1, f"{blocked} of {size} jobs are blocked")
    return [compare("a tick over a chain of 1,000 jobs", long, "100 jobs", short, 12)]
