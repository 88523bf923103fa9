"""`runner`: the decision, and what it adds to each task."""

import json
import os
import time
from functools import partial
from pathlib import Path

from .rig import Row, compare, duration, iso, medians, require, run, under

DAY = 86_400
BATCH = """timezone = "UTC"
state = { kind = "file", path = "state" }
[batches.daily]
event_type = "daily-scheduled"
schedule = "0 0 * * *"
"""
JOB = {
    "GITHUB_EVENT_NAME": "repository_dispatch",
    "GITHUB_EVENT_PATH": "event.json",
    "GITHUB_OUTPUT": "output",
}
RUNNER = ("runner", "--config", "runner.toml")
BY_HAND = ("bash", os.fspath(Path(__file__).with_name("derive.sh")))


def write_event(days_ago: int, **payload: object) -> None:
    at = iso((time.time() // DAY - days_ago) * DAY)
    payload = {"relay": {"slot": f"daily@{at}", "date": at[:10]}, **payload}
    event = {"action": "daily-scheduled", "client_payload": payload}
    Path("event.json").write_text(json.dumps(event))
    Path("output").write_text("")


def derive() -> list[Row]:
    Path("runner.toml").write_text(BATCH)
    sides = [(*RUNNER, "derive"), BY_HAND]
    for days_ago, payload in [(0, {"mode": "tset"}), (0, {"dryrun": True}), (-2, {})]:
        write_event(days_ago, **payload)
        for side in sides:
            run(*side, env=JOB, exits=2)
    for payload in [{"mode": "test"}, {"dry_run": "true"}, {"mode": "run"}]:
        write_event(0, **payload)
        ours, theirs = (run(*side, env=JOB).stdout for side in sides)
        require(ours == theirs, f"the two sides disagree:\n{ours}\n{theirs}")
        require(Path("output").read_text() == ours * 2, "GITHUB_OUTPUT lacks the values")

    def timed(side: tuple[str, ...], _turn: int) -> float:
        return run(*side, env=JOB).seconds

    runner, by_hand = medians(100, *(partial(timed, side) for side in sides))
    return [compare("`runner derive`", runner, "bash + jq", by_hand, 1 / 6)]


def tasks() -> list[Row]:
    rounds, count = 15, 40
    commands = [f"echo {number} >>ran" for number in range(count)]
    tables = (
        f'[[batches.daily.tasks]]\nname = "task-{number}"\nrun = ["sh", "-c", "{command}"]\n'
        for number, command in enumerate(commands)
    )
    Path("runner.toml").write_text(BATCH + "".join(tables))
    Path("plain.sh").write_text("".join(f"sh -c '{command}'\n" for command in commands))

    def timed(side: tuple[str, ...], turn: int) -> float:
        write_event(rounds - turn)
        Path("ran").write_text("")
        seconds = run(*side, env=JOB).seconds
        require(Path("ran").read_text().split() == [*map(str, range(count))], "a task did not run")
        return seconds

    runner, plain = medians(
        rounds, partial(timed, (*RUNNER, "run")), partial(timed, ("sh", "plain.sh"))
    )
    run(*RUNNER, "health")
    beside = f"in all {duration(runner)}; a plain script: {duration(plain)}"
    return [under("added to each of 40 tasks, file state", (runner - plain) / count, 0.01, beside)]
