"""The stand-in for GitHub over TLS, and the two ways of sending to it."""

import contextlib
import json
import os
import ssl
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .rig import background, require, wait_until

HOST_CAS = Path("/etc/ssl/certs/ca-certificates.crt")
REPO, TOKEN = "acme/batch", "test-token"


class Arrival(NamedTuple):
    slot: str
    epoch: float


class GitHub(NamedTuple):
    url: str
    # The host's whole CA bundle, and the stand-in's CA.
    bundle: Path

    def write_config(self, name: str, schedules: list[str], keys: str = "") -> None:
        """Writes NAME.toml, with the jobs NAME-0, NAME-1, … and the ledger NAME.db."""
        head = (
            f'timezone = "UTC"\nledger = "{name}.db"\n'
            f'[github]\napi_url = "{self.url}"\npace = false\n'
        )
        jobs = (
            f'[jobs.{name}-{number}]\nrepo = "{REPO}"\nevent_type = "relay"\n'
            f'payload = {{ mode = "run" }}\nschedule = "{schedule}"\n{keys}\n'
            for number, schedule in enumerate(schedules)
        )
        Path(f"{name}.toml").write_text(head + "".join(jobs))

    def curl(self, slot: str) -> list[str]:
        """The same dispatch by hand."""
        body = {"event_type": "curl", "client_payload": {"mode": "run", "relay": {"slot": slot}}}
        return [
            *("curl", "--fail", "--silent", "--show-error", "--cacert", str(self.bundle)),
            *("--header", f"Authorization: Bearer {TOKEN}", "--json", json.dumps(body)),
            f"{self.url}/repos/{REPO}/dispatches",
        ]

    def arrivals(self, sender: str, count: int) -> list[Arrival]:
        """What `relay` or `curl` sent, which must be `count` dispatches."""
        trust = ssl.create_default_context(cafile=self.bundle)
        with urllib.request.urlopen(f"{self.url}/_standin/dispatches", context=trust) as reply:
            sent = [each for each in json.load(reply) if each["name"] == sender]
        require(len(sent) == count, f"{len(sent)} dispatches came from {sender}, not {count}")
        return [Arrival(each["payload"]["relay"]["slot"], each["epoch"]) for each in sent]

    def require_each_once(self, sender: str, count: int) -> None:
        slots = {arrival.slot for arrival in self.arrivals(sender, count)}
        require(len(slots) == count, f"{sender} sent a slot twice")


@contextlib.contextmanager
def standin(*flags: str) -> Iterator[GitHub]:
    require(HOST_CAS.exists(), "ca-certificates is not installed")
    url, bundle = Path("url"), Path("bundle.pem").resolve()
    flags = ("--url-file", "url", "--tls", "ca.pem", "--no-rate-limit", *flags)
    with background("standin", *flags) as pid:
        wait_until("the stand-in", lambda: pid() and url.exists())
        bundle.write_text(HOST_CAS.read_text() + Path("ca.pem").read_text())
        os.environ.update(GITHUB_TOKEN=TOKEN, SSL_CERT_FILE=str(bundle))
        yield GitHub(url.read_text().strip(), bundle)
