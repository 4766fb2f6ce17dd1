"""A private network of real Quantus nodes, on loopback alone."""

import ctypes
import hashlib
import http.client
import json
import os
import random
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
CHAIN_ID = "quarry_devnet"
MIN_DIFFICULTY = 1000
START_SECONDS = 300.0  # A node compiles its runtime at each start.
STOP_SECONDS = 90.0  # A node gives its tasks a minute.

# Keys of the chain's storage: QPoW::CurrentDifficulty, QPoW::BlockTimeEma and the prefix of System::Account.
DIFFICULTY_KEY = "0xf70798a3fbcee5a2d178b8c516e36ae559769e16105568cee9f916e870cb6e6f"
AVERAGE_GAP_KEY = "0xf70798a3fbcee5a2d178b8c516e36ae5bb106b38a5290e3a95a1967fc922085b"
ACCOUNTS_KEY = "0x26aa394eea5630e07c48ae0c9558cef7b99d880ec681799c0cf30e8886371da9"

BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
PR_SET_PDEATHSIG = 1


class DevnetError(Exception):
    """A node that would not start, stop or answer."""


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = START_SECONDS, every: float = 0.2) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise DevnetError(f"waited {seconds:.0f} s for {what}")
        time.sleep(every)
    return value


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise DevnetError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
    return done


def request(port: int, path: str, body: object = None) -> Any:
    """Exchanges JSON with a port of this machine. Unlike urllib, it heeds no proxy."""
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        if body is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())


@dataclass(frozen=True)
class Wallet:
    """A throw-away address for rewards. Its secret is not kept."""

    address: str
    inner_hash: str

    @classmethod
    def generate(cls, binary: Path) -> "Wallet":
        printed = run(binary, "key", "quantus", "--scheme", "wormhole").stdout
        fields = dict(re.findall(r"^(Address|Inner Hash): (\w+)$", printed, re.MULTILINE))
        if len(fields) != 2:
            raise DevnetError(f"{binary} printed no Address and Inner Hash; is it a quantus-node?")
        return cls(fields["Address"], fields["Inner Hash"])

    def storage_key(self) -> str:
        number = sum(BASE58.index(digit) * 58**place for place, digit in enumerate(reversed(self.address)))
        account = number.to_bytes(36, "big")[2:-2]  # Between the network's prefix and a checksum.
        return ACCOUNTS_KEY + (hashlib.blake2b(account, digest_size=16).digest() + account).hex()


class Node:
    """One node of a Network. It can be stopped and started again, on the same ports and database."""

    def __init__(self, network: "Network", name: str) -> None:
        self.network = network
        self.name = name
        self.folder = network.folder / name
        self.chain_dir = self.folder / "chains" / CHAIN_ID
        self.config_file = self.chain_dir / "node.json"
        self.log_file = self.folder / "node.log"
        self.key_file = self.folder / "node.key"
        self.p2p_port, self.rpc_port, self.http_port = (network.free_port() for _ in range(3))
        self.process: subprocess.Popen[bytes] | None = None
        self._log_start = 0

        self.chain_dir.mkdir(parents=True)
        self.peer_id = run(network.binary, "key", "generate-node-key", "--file", self.key_file).stderr.split()[-1]
        self.wallet = Wallet.generate(network.binary)

    def configure(self, **mining: object) -> None:
        """Writes node.json: the network's plugin, a status port, and the given keys."""
        keys = {"plugin": str(self.network.plugin), "http": {"listen": f"{LOOPBACK}:{self.http_port}"}, **mining}
        draft = self.config_file.with_suffix(".new")
        draft.write_text(json.dumps({"mining": keys}, indent=2) + "\n", encoding="utf-8")
        draft.replace(self.config_file)

    def start(self, *flags: str, validator: bool = True, config: Path | None = None) -> None:
        """Starts the process, and does not wait. `config` stands in for node.json."""
        command = [str(self.network.binary), "--chain", str(self.network.spec), "--base-path", str(self.folder)]
        command += ["--name", self.name, "--node-key-file", str(self.key_file), "--rpc-port", str(self.rpc_port)]
        command += ["--listen-addr", self._address(), "--reserved-only", "--no-mdns", "--no-telemetry"]
        command += ["--no-prometheus", "--offchain-worker", "never"]
        for peer in self.network.nodes:
            if peer is not self:
                command += ["--reserved-nodes", f"{peer._address()}/p2p/{peer.peer_id}"]
        if validator:
            command += ["--validator", "--rewards-inner-hash", self.wallet.inner_hash]

        prctl = ctypes.CDLL(None).prctl
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [*command, *flags],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "QUARRY_CONFIG": str(config or "")},
                start_new_session=True,  # Ctrl-C is ours to pass on.
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),  # Even SIGKILL leaves no node behind.
            )

    def wait_until_up(self) -> None:
        def answers() -> bool:
            self.check_alive()
            # A node whose port is taken moves to another, so ask nothing before it has said that it has ours.
            return f"addr={LOOPBACK}:{self.rpc_port}" in self.log() and self.rpc("system_localPeerId") == self.peer_id

        wait_for(f"{self.name} to serve RPC on port {self.rpc_port}; see {self.log_file}", answers)

    def check_alive(self) -> None:
        if self.process and self.process.poll() is not None:
            tail = "\n".join(self.log().splitlines()[-5:])
            raise DevnetError(f"{self.name} ended with status {self.process.returncode}:\n{tail}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals the process, if it still runs, and returns its exit status."""
        if not self.process:
            return 0
        self.process.send_signal(how)
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
        status, self.process = self.process.wait(), None
        return status

    def log(self) -> str:
        """What it has logged since its last start."""
        return self.log_file.read_bytes()[self._log_start :].decode(errors="replace")

    def rpc(self, method: str, *params: object) -> Any:
        reply = request(self.rpc_port, "/", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        if "error" in reply:
            raise DevnetError(f"{self.name}: {method}: {reply['error']}")
        return reply["result"]

    def status(self) -> Any:
        """The plugin's status."""
        return request(self.http_port, "/status")

    def height(self) -> int:
        self.check_alive()
        return int(self.rpc("chain_getHeader")["number"], 16)

    def final_height(self) -> int:
        return int(self.rpc("chain_getHeader", self.rpc("chain_getFinalizedHead"))["number"], 16)

    def balance(self, wallet: Wallet) -> int:
        """In the chain's smallest unit, a millionth of a millionth of a coin."""
        account = self.rpc("state_getStorage", wallet.storage_key())
        return int.from_bytes(bytes.fromhex(account[2:])[16:32], "little") if account else 0

    def _address(self) -> str:
        return f"/ip4/{LOOPBACK}/tcp/{self.p2p_port}"


class Network:
    """A chain of its own in `folder`. Leaving a `with` block stops the nodes that it started, and no others.

    A `difficulty` of None makes a quick chain, whose first 260 or so blocks come at the least difficulty.
    """

    def __init__(self, binary: Path, plugin: Path, folder: Path, size: int, difficulty: int | None) -> None:
        self.binary, self.plugin, self.folder = binary.absolute(), plugin.absolute(), folder.absolute()
        self.spec = self.folder / "chain-spec.json"
        # Under the range that the kernel hands out, so that a stopped node's ports stay free.
        self._ports = iter(random.sample(range(20000, 32000), 2000))

        planck = run(self.binary, "build-spec", "--chain", "planck", "--raw", "--disable-default-bootnode").stdout
        self.spec.write_text(json.dumps(private_spec(json.loads(planck), difficulty)), encoding="utf-8")
        self.nodes: Sequence[Node] = [Node(self, f"node{number}") for number in range(1, size + 1)]

    def __enter__(self) -> "Network":
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.stop()

    def free_port(self) -> int:
        for port in self._ports:
            with socket.socket() as probe:
                try:
                    probe.bind((LOOPBACK, port))
                except OSError:
                    continue
                return port
        raise DevnetError(f"found no free port on {LOOPBACK}")


def private_spec(public: dict[str, Any], difficulty: int | None) -> dict[str, Any]:
    """A public chain's raw spec, with its own name and genesis, and nobody to call."""
    changes = {DIFFICULTY_KEY: "0x" + (difficulty or MIN_DIFFICULTY).to_bytes(64, "little").hex()}
    storage = public["genesis"]["raw"]
    if difficulty is None:
        if AVERAGE_GAP_KEY not in storage["top"]:
            raise DevnetError("this node's Planck runtime keeps no average block time, so a chain cannot be made quick")
        # The runtime lowers the difficulty while its average gap is over 12 s, and that loses a tenth each block.
        changes[AVERAGE_GAP_KEY] = "0x" + "ff" * 8
    return public | {
        "name": "Quarry devnet",
        "id": CHAIN_ID,
        "protocolId": CHAIN_ID,
        "chainType": "Local",
        "bootNodes": [],
        "telemetryEndpoints": None,
        "genesis": {"raw": storage | {"top": storage["top"] | changes}},
    }
