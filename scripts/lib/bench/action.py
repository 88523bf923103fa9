"""The action: from the start of its step to the first task."""

import os
import re
import shutil
import textwrap
import time
from pathlib import Path

from .batches import BATCH, JOB, write_event
from .rig import CALLER, Row, duration, medians, require, run, under, which

ROOT = Path(__file__).resolve().parents[3]
TASK = 'tasks = [{ name = "first", run = "date +%s.%N >started" }]\n'


def start_step(action: Path) -> str:
    """The script of the step `Start runner`."""
    step = (action / "action.yml").read_text().partition("name: Start runner")[2]
    return textwrap.dedent(re.search(r"run: \|\n((?: {8}.*\n)+)", step)[1])


def time_to_first_task(source: Path, days_ago: int, expected: str, **env: str) -> float:
    """Runs the action's steps as a new job would, on a machine that has no `runner`."""
    write_event(days_ago)
    temp = Path(f"temp-{days_ago}").resolve()
    temp.mkdir()
    inputs = dict.fromkeys(("INPUT_BATCH", "INPUT_OUTCOME", "INPUT_ARGS"), "")
    env = {"PATH": "/usr/bin:/bin", **env, **JOB, **inputs}
    env |= {"INPUT_COMMAND": "run", "INPUT_CONFIG": "runner.toml", "INPUT_CARGO_PROFILE": "release"}
    env |= {"RUNNER_TEMP": str(temp), "GITHUB_PATH": f"{temp}/path", "GITHUB_WORKSPACE": str(temp)}
    install, script = str(source / "runner/action-install.sh"), start_step(source / "runner")
    start = time.time()
    run("sh", install, env=env)
    if "build-key=" in Path("output").read_text():
        run("sh", install, "build", env=env)
    path = f"{(temp / 'path').read_text().strip()}:{env['PATH']}"
    run("sh", "-ec", script, env={**env, "PATH": path})
    require(f"source={expected}\n" in Path("output").read_text(), f"it did not use the {expected}")
    return float(Path("started").read_text()) - start


def from_source(days_ago: int) -> float:
    """A whole build with an empty cache, which takes minutes. The crates are already fetched."""
    names = ("HOME", "CARGO_HOME", "RUSTUP_HOME")
    env = {name: CALLER[name] for name in names if name in CALLER}
    cargo = shutil.which("cargo", path=CALLER["PATH"])
    require(cargo, "cargo is not installed")
    path = f"{os.path.dirname(cargo)}:/usr/bin:/bin"
    return time_to_first_task(ROOT, days_ago, "source", PATH=path, CARGO_NET_OFFLINE="true", **env)


def action() -> list[Row]:
    rounds, ref, machine = 15, Path("ref").resolve(), os.uname()
    programs = ref / f"runner/bin/{machine.sysname}-{machine.machine}"
    programs.mkdir(parents=True)
    shutil.copy(which("runner"), programs)
    for file in ("Cargo.toml", "runner/action.yml", "runner/action-install.sh"):
        shutil.copy(ROOT / file, ref / file)
    Path("runner.toml").write_text(BATCH + TASK)

    built = from_source(rounds + 1)
    (held,) = medians(rounds, lambda turn: time_to_first_task(ref, rounds - turn, "ref"))
    beside = f"with a build from source: {duration(built)}"
    return [under("the action's step to its first task, file state", held, 1, beside)]
