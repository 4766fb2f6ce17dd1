"""What the checks and the benchmark of real nodes share."""

import fcntl
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "node_glue" / "quantus" / "devnet"))

from real_nodes import DevnetError, Network, Node, wait_for  # noqa: E402

__all__ = ["DevnetError", "Network", "Node", "wait_for"]

PLUGIN = Path(os.environ.get("QUARRY_PLUGIN") or ROOT / "build" / "lib" / "libquarry.so").absolute()
PACER = PLUGIN.parents[1] / "tests" / "node" / "libfixed_difficulty.so"
SKIPPED = 77
HOPELESS = 2**64 - 1
ISOLATED = "QUARRY_TEST_NAMESPACE"

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def enter_private_network() -> None:
    """Exits as skipped without a node. Otherwise starts this program again with only loopback, if it may."""
    if not os.environ.get("QUANTUS_NODE"):
        print("skipped: QUANTUS_NODE does not name a patched node's binary.")
        sys.exit(SKIPPED)
    if has_private_network():
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    elif ISOLATED not in os.environ and shutil.which("unshare"):
        for unshare in (["unshare", "--net"], ["unshare", "--net", "--map-root-user"]):
            if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode == 0:
                os.environ[ISOLATED] = os.readlink("/proc/self/ns/net")
                os.execvp("unshare", [*unshare, sys.executable, *sys.argv])


def has_private_network() -> bool:
    """Whether this process has left the namespace that it started in."""
    return ISOLATED in os.environ and os.environ[ISOLATED] != os.readlink("/proc/self/ns/net")


def binary() -> Path:
    return Path(shutil.which(os.environ["QUANTUS_NODE"]) or os.environ["QUANTUS_NODE"])


@contextmanager
def network(size: int, difficulty: int | None = None) -> Iterator[Network]:
    """Nodes that have not started. A failure prints the end of each log."""
    with (
        tempfile.TemporaryDirectory(prefix="quarry-nodes-") as folder,
        Network(binary(), PLUGIN, Path(folder), size, difficulty) as nodes,
    ):
        try:
            yield nodes
        except Exception:
            for node in (node for node in nodes.nodes if node.log_file.exists()):
                print(f"--- {node.name}", *node.log().splitlines()[-30:], sep="\n")
            raise


def start(node: Node, *flags: str, **mining: object) -> None:
    """Starts a node with the given `mining` keys, and waits until it and its plugin answer."""
    node.configure(**mining)
    node.start(*flags)
    node.wait_until_up()
    wait_for("the plugin's status", lambda: answers(node))


def start_paced(node: Node, difficulty: int, *flags: str, **mining: object) -> None:
    """Starts a node that mines at `difficulty` whatever the chain asks. It keeps that until it stops."""
    os.environ.update(QUARRY_PLUGIN=str(PLUGIN), QUARRY_TEST_DIFFICULTY=str(difficulty))
    start(node, *flags, plugin=str(PACER), **mining)


def measure_hashrate(node: Node) -> float:
    """Of a node that is mining a template that it will not solve."""
    await_state(node, "mining")
    time.sleep(2)
    return float(wait_for("a hash rate", lambda: node.status()["hashrate"]))


def log_times(log: str, pattern: str) -> dict[str, float]:
    """For each value of the pattern's one group, when a detailed log first has it, in milliseconds."""
    lines = re.findall(rf"^(\S+ \S+) .*{pattern}", log, re.MULTILINE)
    return {key: datetime.fromisoformat(when).timestamp() * 1000 for when, key in reversed(lines)}


def answers(node: Node) -> bool:
    try:
        return bool(node.status())
    except ConnectionError:
        return False


def await_state(node: Node, state: str) -> None:
    wait_for(f"{node.name} to be {state}", lambda: node.status()["state"] == state, every=0.05)


def await_height(node: Node, height: int) -> None:
    wait_for(f"{node.name} to reach #{height}", lambda: node.height() >= height, 900)


def rest(*nodes: Node) -> int:
    """Turns mining off, waits until every seal is answered and the nodes agree, and returns their height."""
    for node in nodes:
        node.configure(enabled=False)
    for node in nodes:
        await_state(node, "disabled")

    def agreed() -> bool:
        fates = [block["fate"] for node in nodes for block in node.status()["blocks"]["recent"][:1]]
        return "submitted" not in fates and len({node.rpc("chain_getBlockHash") for node in nodes}) == 1

    wait_for("the nodes to agree", agreed)
    return nodes[0].height()


@dataclass(frozen=True)
class Header:
    """What a header's digest says of its miner, in hex."""

    inner_hash: str
    seal: str


def header(node: Node, block_hash: str) -> Header:
    logs = node.rpc("chain_getHeader", block_hash)["digest"]["logs"]
    return Header("0x" + logs[0][-64:], logs[-1][-128:])


def best_chain(node: Node, last: int) -> list[Header]:
    """Blocks 1 to `last`."""
    return [header(node, block_hash) for block_hash in node.rpc("chain_getBlockHash", list(range(1, last + 1)))]


def journal(node: Node) -> list[dict[str, Any]]:
    """Each seal in the journal, with the fields of its later lines laid over those of its first."""
    blocks: dict[str, dict[str, Any]] = {}
    for line in (node.chain_dir / "quarry" / "blocks.jsonl").read_text(encoding="utf-8").split("\n")[:-1]:
        entry = json.loads(line)
        blocks.setdefault(entry["seal"], {}).update(entry)
    return list(blocks.values())


def note(text: str) -> None:
    print(f"\n  {text}", end=" ", flush=True)
