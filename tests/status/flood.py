"""Measures what a flood of HTTP requests and slow clients costs a devnet that this script starts on loopback.

Usage: flood.py QUARRY [DEVNET_OPTION...]

Quiet and flooded rounds take turns. It is a benchmark, so run it on an idle machine with cores to spare.
"""

import asyncio
import contextlib
import itertools
import multiprocessing
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import Server, devnet, eventually

ROUNDS = 4
ROUND_SECONDS = 2.5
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
    status = miner.json("/status")
    return {
        "answer_seconds": time.monotonic() - asked,
        "loop_seconds": loop_cpu_seconds(miner),
        "hashes": status["devices"][0]["hashes"],
        "seconds": status["devices"][0]["counted_ns"] / 1e9,
        "seals": status["seal_delay"]["count"],
        "seal_seconds": status["seal_delay"]["sum_seconds"],
    }


def seal_buckets(miner: Server) -> Counter[float]:
    buckets = re.findall(r'quarry_seal_delay_seconds_bucket\{le="(.*)"\} (\d+)', miner.get("/metrics"))
    return Counter({float(edge): int(count) for edge, count in buckets})


class Tally:
    def __init__(self) -> None:
        self.rates: list[float] = []
        self.answers: list[float] = []
        self.sums = dict.fromkeys(("loop_seconds", "hashes", "seconds", "seals", "seal_seconds"), 0.0)
        self.buckets: Counter[float] = Counter()

    def add_round(self, miner: Server) -> None:
        time.sleep(0.3)
        buckets, before = seal_buckets(miner), read_counters(miner)
        time.sleep(ROUND_SECONDS)
        after = read_counters(miner)
        self.buckets += seal_buckets(miner) - buckets
        self.rates.append((after["hashes"] - before["hashes"]) / (after["seconds"] - before["seconds"]))
        self.answers.append(after["answer_seconds"])
        for name in self.sums:
            self.sums[name] += after[name] - before[name]

    def rate(self) -> float:
        return self.sums["hashes"] / self.sums["seconds"]

    def __str__(self) -> str:
        slowest = min(edge for edge, count in self.buckets.items() if count == max(self.buckets.values()))
        return (
            f"{self.rate() / 1e6:.2f} MH/s (rounds {min(self.rates) / 1e6:.2f} to {max(self.rates) / 1e6:.2f}); "
            f"{self.sums['seals']:.0f} seals, delayed by {1e6 * self.sums['seal_seconds'] / self.sums['seals']:.0f} µs "
            f"on average and all within {1e6 * slowest:.0f} µs; "
            f"the loop takes {self.sums['loop_seconds'] / self.sums['seconds']:.1%} of a core; "
            f"/status answers in {1e3 * statistics.median(self.answers):.0f} ms"
        )


def main() -> None:
    quiet, flooded = Tally(), Tally()
    with devnet(sys.argv[1], "--block-time", "0.05", *sys.argv[2:]) as miner:
        eventually("the first block", lambda: miner.json("/status")["blocks"]["found"])
        for round_number in range(1, ROUNDS + 1):
            print(f"round {round_number} of {ROUNDS}", file=sys.stderr)
            quiet.add_round(miner)
            with flooding(miner):
                flooded.add_round(miner)
        device = miner.json("/status")["devices"][0]
    print(f"{device['name']}, {device['kernel']}\nquiet:   {quiet}\nflooded: {flooded}")
    print(f"the flooded rate is {flooded.rate() / quiet.rate():.2%} of the quiet one")


if __name__ == "__main__":
    main()
