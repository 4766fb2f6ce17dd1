"""Measures what the CPU engine, at its defaults, costs the node that QUANTUS_NODE names.

A node that is confined to two cores imports a peer's blocks and answers RPC. Rounds in which it mines, at a difficulty
that it never meets, alternate with rounds in which it does not. The peer and this program need two more cores, idle.
"""

import os
import sys
import time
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

ROUNDS = 10
BLOCKS_A_ROUND = 22  # All within the 260 or so that a quick chain keeps easy.
BLOCK_SECONDS = 0.07
DETAILED_LOG = ("--detailed-log-output", "--force-authoring")


def play_round(node: Node) -> tuple[range, list[float]]:
    """Returns the heights that the node imported, and the milliseconds that each RPC call took meanwhile."""
    first = node.height() + 2
    heights, calls = range(first, first + BLOCKS_A_ROUND - 2), []
    while True:
        began = time.perf_counter()
        height = node.height()
        calls.append((time.perf_counter() - began) * 1000)
        if height >= heights[-1]:
            return heights, calls
        time.sleep(0.003)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 4:
        sys.exit("This needs four cores.")
    with network(2) as chain:
        subject, peer = chain.nodes
        os.sched_setaffinity(0, cores[:2])
        start_paced(subject, HOPELESS, *DETAILED_LOG, enabled=True, engine="cpu")
        os.sched_setaffinity(0, cores[2:])
        hashrate = measure_hashrate(subject)
        (device,) = subject.status()["devices"]
        print(f"{device['threads']} thread(s) of {device['kernel']}, {hashrate / 1e6:.2f} MH/s")

        pace = int(hashrate * BLOCK_SECONDS)
        start_paced(peer, pace, DETAILED_LOG[0], enabled=True, engine="cpu", cpu={"threads": 1})
        wait_for("a block", subject.height, every=0.01)
        rounds: dict[bool, list[tuple[range, list[float]]]] = {False: [], True: []}
        for number in range(ROUNDS):
            mining = number % 2 == 0
            subject.configure(plugin=str(PACER), enabled=mining, engine="cpu")
            await_state(subject, "mining" if mining else "disabled")
            rounds[mining].append(play_round(subject))
        peer.stop()
        made, imported = (log_times(node.log(), r"Imported #(\d+)") for node in (peer, subject))

    for mining, played in rounds.items():
        heights = [str(height) for span, _ in played for height in span if str(height) in imported]
        imports = [imported[height] - made[height] for height in heights]
        for name, times in (("import", imports), ("RPC", [call for _, calls in played for call in calls])):
            p99 = quantiles(times, n=100, method="inclusive")[-1]
            print(f"mining {'on ' if mining else 'off'}  {name:6}  median {median(times):6.2f} ms", end="")
            print(f"  p99 {p99:6.2f} ms  of {len(times)}")


if __name__ == "__main__":
    enter_private_network()
    main()
