"""Measures what a flood of HTTP requests and slow clients costs a devnet that this script starts on loopback.

Usage: flood.py QUARRY [DEVNET_OPTION...]

Quiet and flooded rounds take turns. It is a benchmark, so run it on an idle machine with cores to spare.
"""

import asyncio
import contextlib
import itertools
import json
import multiprocessing
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Server, devnet, eventually

ROUNDS = 3
ROUND_SECONDS = 1.5
PROCESSES = 4
REQUESTERS = 16  # In each process, each asking again as soon as it has an answer.
SLOW_CLIENTS = 32  # In each process. Half drip a byte at a time, and half never read their answer.
LONGEST_FLOOD_SECONDS = 20


async def pester(port: int, kind: str) -> None:
    for path in itertools.cycle(("/metrics", "/status", "/", "/health", "/nothing")):
        request = f"GET {path} HTTP/1.1\r\nUser-Agent: {'x' * 100}\r\n\r\n".encode()
        with contextlib.suppress(OSError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with contextlib.closing(writer):
                step = 1 if kind == "drip" else len(request)
                for at in range(0, len(request), step):
                    writer.write(request[at : at + step])
                    await writer.drain()
                    await asyncio.sleep(0.05 if kind == "drip" else 0)
                await (asyncio.sleep(2) if kind == "deaf" else reader.read())


def flood(port: int) -> None:
    async def crowd() -> None:
        kinds = ["quick"] * REQUESTERS + ["drip", "deaf"] * (SLOW_CLIENTS // 2)
        await asyncio.wait([asyncio.create_task(pester(port, kind)) for kind in kinds], timeout=LONGEST_FLOOD_SECONDS)

    asyncio.run(crowd())


@contextlib.contextmanager
def flooding(miner: Server) -> Iterator[None]:
    port = int(miner.address.rpartition(":")[2])
    with multiprocessing.Pool(PROCESSES) as pool:
        pool.map_async(flood, [port] * PROCESSES, chunksize=1)
        yield


def loop_cpu_seconds(miner: Server) -> float:
    threads = Path(f"/proc/{miner.process.pid}/task").iterdir()
    loop = next(thread for thread in threads if (thread / "comm").read_text() == "quarry-loop\n")
    user, system = (loop / "stat").read_text().split()[13:15]
    return (int(user) + int(system)) / 100


def read_counters(miner: Server) -> dict[str, float]:
    asked = time.monotonic()
    with ThreadPoolExecutor() as both:  # In a flood each waits its turn.
        status_text, metrics = both.map(miner.get, ("/status", "/metrics"))
    status = json.loads(status_text)
    prompt_seals = re.findall(r'quarry_seal_delay_seconds_bucket\{le="0.001"\} (\d+)', metrics)[0]
    all_seals = re.findall(r"quarry_seal_delay_seconds_count (\d+)", metrics)[0]
    return {
        "answer_seconds": time.monotonic() - asked,
        "loop_seconds": loop_cpu_seconds(miner),
        "hashes": status["devices"][0]["hashes"],
        "seconds": status["devices"][0]["counted_ns"] / 1e9,
        "seals": status["seal_delay"]["count"],
        "seal_seconds": status["seal_delay"]["sum_seconds"],
        "late_seals": int(all_seals) - int(prompt_seals),
    }


class Tally:
    def __init__(self) -> None:
        self.sums: defaultdict[str, float] = defaultdict(float)
        self.slowest_answer = 0.0

    def add_round(self, before: dict[str, float], after: dict[str, float]) -> None:
        self.slowest_answer = max(self.slowest_answer, after["answer_seconds"])
        for name in after:
            self.sums[name] += after[name] - before[name]

    def rate(self) -> float:
        return self.sums["hashes"] / self.sums["seconds"]

    def __str__(self) -> str:
        sums = self.sums
        return (
            f"{self.rate() / 1e6:.2f} MH/s over {sums['seconds']:.1f} s; "
            f"{sums['seals']:.0f} seals, delayed by {1e6 * sums['seal_seconds'] / max(sums['seals'], 1):.0f} µs "
            f"on average, {sums['late_seals']:.0f} of them by over 1 ms; "
            f"the loop takes {sums['loop_seconds'] / sums['seconds']:.1%} of a core; "
            f"answers within {1e3 * self.slowest_answer:.0f} ms"
        )


def compare(miner: Server) -> None:
    quiet, flooded = Tally(), Tally()
    eventually("the first block", lambda: miner.json("/status")["blocks"]["found"])
    for round_number in range(1, ROUNDS + 1):
        start = read_counters(miner)  # It waits behind what is left of the last flood.
        time.sleep(ROUND_SECONDS)
        middle = read_counters(miner)
        with flooding(miner):
            time.sleep(ROUND_SECONDS)
            end = read_counters(miner)
        quiet.add_round(start, middle)
        flooded.add_round(middle, end)
        print(f"after round {round_number} of {ROUNDS}, a flood leaves {flooded.rate() / quiet.rate():.2%} of the rate")
        print(f"  quiet:   {quiet}\n  flooded: {flooded}", flush=True)


if __name__ == "__main__":
    with devnet(sys.argv[1], "--block-time", "0.1", *sys.argv[2:]) as running:
        compare(running)
