"""Running a devnet and its observers on loopback, for the checks in this folder."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 90
SKIPPED = 77
ODD_NAME = r'<script>alert("\")</script><img src=x>'  # As in odd_card.cpp.

Found = TypeVar("Found")


def require(*programs: str) -> None:
    """Ends the test as skipped unless all are installed."""
    for program in programs:
        if not shutil.which(program):
            print(f"skipped: needs {program}")
            sys.exit(SKIPPED)


def eventually(what: str, probe: Callable[[], Found | None]) -> Found:
    """The first true thing that the probe gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return found


def fetch(url: str) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_SECONDS) as response:
        return str(response.read().decode())


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    address: str

    def get(self, path: str) -> str:
        return fetch(f"http://{self.address}{path}")

    def json(self, path: str) -> Any:
        return json.loads(self.get(path))


@contextlib.contextmanager
def serving(command: Sequence[str], announcement: str, environment: Mapping[str, str]) -> Iterator[Server]:
    """Runs a server that takes a free loopback port, and logs it after `announcement`."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **environment})

        def address() -> re.Match[str] | None:
            text = Path(log.name).read_text(errors="replace")
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} has ended:\n{text}")
            return re.search(announcement + r".*?(127\.0\.0\.1:[1-9]\d*)\D", text)

        try:
            yield Server(process, eventually(f"{command[0]} to listen", address)[1])
        finally:
            process.terminate()
            process.wait()


def devnet(quarry: str, *options: str, preload: str = "") -> contextlib.AbstractContextManager[Server]:
    command = [quarry, "devnet", "--forever", "--listen", "0", *options]
    return serving(command, "status is served at", {"LD_PRELOAD": preload, "QUARRY_CONFIG": ""})


@contextlib.contextmanager
def odd_card_devnet(quarry: str, odd_card: str) -> Iterator[Server]:
    """A devnet on the stand-in card, once it has blocks of each common fate and a rate to show."""
    options = "--engine cuda --kernel cuda --difficulty 20000 --finality-depth 2 --rivals 25 --seed 1"
    with devnet(quarry, *options.split(), preload=odd_card) as miner:

        def has_history() -> bool:
            status = miner.json("/status")
            return bool(status["blocks"]["final"] and status["blocks"]["orphaned"] and status["history"])

        eventually("final and orphaned blocks", has_history)
        yield miner
