"""Timing a program, and judging the result."""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

PATIENCE = 60  # seconds; only a row that has already failed waits this long
# The caller's environment, which no program gets unless a row hands it on.
CALLER = dict(os.environ)


class Failed(Exception):
    """A tool is missing, or the work that was timed was not really done."""


class Row(NamedTuple):
    what: str
    measured: str
    beside: str
    ratio: str
    target: str
    holds: bool


class Ran(NamedTuple):
    seconds: float
    stdout: str


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def which(program: str) -> str:
    path = shutil.which(program)
    require(path, f"{program} is not installed")
    return str(path)


def run(program: str, *args: str, env: dict[str, str] | None = None, exits: int = 0) -> Ran:
    """Wall time from start to exit. `subprocess` would add a good part of a millisecond."""
    path, environment = which(program), {**os.environ, **(env or {})}
    with open(os.memfd_create("out"), "w+") as out, open(os.memfd_create("err"), "w+") as err:
        streams = [(os.POSIX_SPAWN_DUP2, out.fileno(), 1), (os.POSIX_SPAWN_DUP2, err.fileno(), 2)]
        start = time.perf_counter()
        _, status = os.waitpid(
            os.posix_spawn(path, [program, *args], environment, file_actions=streams), 0
        )
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        code = os.waitstatus_to_exitcode(status)
        require(code == exits, f"{program} {' '.join(args)} exited {code}: {err.read(2000)}")
        return Ran(seconds, out.read())


@contextlib.contextmanager
def background(
    program: str, *args: str, env: dict[str, str] | None = None
) -> Iterator[Callable[[], int]]:
    """Runs a program for the length of the block. Gives its process id, or fails if it has ended."""
    log = Path(f"{program}.log")
    with log.open("w") as file:
        process = subprocess.Popen(
            [which(program), *args], env={**os.environ, **(env or {})}, stdout=file, stderr=file
        )

    def pid() -> int:
        if process.poll() is not None:
            raise Failed(f"{program} has ended: {log.read_text()[-2000:]}")
        return process.pid

    try:
        yield pid
    finally:
        process.kill()
        process.wait()


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.002)


def medians(rounds: int, *sides: Callable[[int], float]) -> list[float]:
    """The sides take turns, so that noise meets all alike. Round 0 only warms the caches."""
    times = [[side(turn) for side in sides] for turn in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def iso(epoch: float) -> str:
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%dT%H:%M:%SZ}"


def epoch(instant: str) -> int:
    return int(datetime.fromisoformat(instant).timestamp())


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def ratio(value: float) -> str:
    return f"1/{1 / value:.3g}" if value <= 0.5 else f"{value:.3g}"


def compare(what: str, ours: float, peer: str, theirs: float, at_most: float) -> Row:
    beside, share = f"{peer}: {duration(theirs)}", ours / theirs
    return Row(what, duration(ours), beside, ratio(share), f"≤ {ratio(at_most)}", share <= at_most)


def under(what: str, ours: float, limit: float, beside: str = "") -> Row:
    return Row(what, duration(ours), beside, "", f"< {duration(limit)}", ours < limit)
