"""Measures what the CPU engine, at its defaults, costs the node that QUANTUS_NODE names.

A node that is confined to two cores imports a peer's blocks and answers RPC. Rounds in which it mines, at a difficulty
that it never meets, alternate with rounds in which it does not. The peer and this program need two more cores, idle.
"""

import argparse
import os
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from support import (
    HOPELESS,
    PACER,
    Node,
    await_state,
    enter_private_network,
    log_times,
    measure_hashrate,
    network,
    start_paced,
    wait_for,
)

CORES = 2
ROUNDS = (True, False, False, True) * 2  # Whether it mines. In this order, a drift along the chain cancels.
IMPORTS_A_ROUND = 22  # With the blocks between rounds, all within the 260 or so that a quick chain keeps easy.
BLOCK_SECONDS = 0.1
DETAILED_LOG = ("--detailed-log-output", "--force-authoring")
RESAMPLES = 1000


@dataclass(frozen=True)
class Round:
    """The milliseconds that each import and each RPC call took."""

    mining: bool
    times: dict[str, list[float]]


def distinct_cores() -> list[int]:
    """One processor of each core that this process may use. Two threads of a core slow each other at any priority."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text(), cpu)
    return list(cores.values())


def watch_imports(node: Node) -> tuple[range, list[float]]:
    """Returns the heights that the node imported, and the milliseconds that each RPC call took meanwhile."""
    first = node.height() + 2
    heights, calls = range(first, first + IMPORTS_A_ROUND), []
    while True:
        began = time.perf_counter()
        height = node.height()
        calls.append((time.perf_counter() - began) * 1000)
        if height >= heights[-1]:
            return heights, calls
        time.sleep(0.003)


def play_chain(cores: list[int]) -> list[Round]:
    with network(2) as chain:
        subject, peer = chain.nodes
        os.sched_setaffinity(0, cores[:CORES])
        start_paced(subject, HOPELESS, *DETAILED_LOG, enabled=True, engine="cpu")
        os.sched_setaffinity(0, cores[CORES:])
        hashrate = measure_hashrate(subject)
        (device,) = subject.status()["devices"]
        print(f"{device['threads']} thread(s) of {device['kernel']}, {hashrate / 1e6:.2f} MH/s", flush=True)

        start_paced(
            peer, int(hashrate * BLOCK_SECONDS), DETAILED_LOG[0], enabled=True, engine="cpu", cpu={"threads": 1}
        )
        wait_for("a block", subject.height, every=0.01)
        watched = []
        for mining in ROUNDS:
            subject.configure(plugin=str(PACER), enabled=mining, engine="cpu")
            await_state(subject, "mining" if mining else "disabled")
            watched.append((mining, *watch_imports(subject)))
        peer.stop()
        made, imported = (log_times(node.log(), r"Imported #(\d+)") for node in (peer, subject))

    def imports(heights: range) -> list[float]:
        return [imported[height] - made[height] for height in map(str, heights) if height in imported]

    return [Round(mining, {"import": imports(heights), "RPC": calls}) for mining, heights, calls in watched]


def p99(times: list[float]) -> float:
    return quantiles(times, n=100, method="inclusive")[-1]


def pooled(rounds: list[list[float]]) -> list[float]:
    return [each for times in rounds for each in times]


def report(name: str, rounds: list[Round]) -> None:
    off, on = ([each.times[name] for each in rounds if each.mining == mining] for mining in (False, True))
    for label, times in (("not mining", pooled(off)), ("mining", pooled(on))):
        print(f"{name:6}  {label:10}  median {median(times):6.2f} ms  p99 {p99(times):6.2f} ms  of {len(times)}")

    # Slow answers come in bunches, so whole rounds are drawn again.
    def redrawn(side: list[list[float]]) -> float:
        return p99(pooled(random.choices(side, k=len(side))))

    low, *_, high = quantiles((redrawn(on) / redrawn(off) - 1 for _ in range(RESAMPLES)), n=20)
    change = p99(pooled(on)) / p99(pooled(off)) - 1
    print(f"{name:6}  p99 {change:+.0%} while mining; 90% interval {low:+.0%} to {high:+.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", type=int, default=8, help="how many to play, one after another")
    options = parser.parse_args()
    cores = distinct_cores()
    if options.chains < 1 or len(cores) < CORES + 2:
        sys.exit(f"This needs a chain or more, and {CORES + 2} cores; it has {options.chains} and {len(cores)}.")

    rounds = [each for _ in range(options.chains) for each in play_chain(cores)]
    for name in ("import", "RPC"):
        report(name, rounds)


if __name__ == "__main__":
    enter_private_network()
    main()
