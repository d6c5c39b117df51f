"""Times whole processes growing a cluster from three masters to four, while a client writes.

Every run gets a new cluster with the same million keys. The contestants take turns, and the fastest run of each counts.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from binascii import crc_hqx
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "servers"))
from clusters import SLOTS, Cluster  # type: ignore[import-not-found]
from processes import FLAVOURS, Servers  # type: ignore[import-not-found]

KEYS = 1_000_000
TOPIC = "Resharding a cluster"
SERVERS = {"redis7": "Redis 7.0", "redis8": "Redis 8.8", "valkey9": "Valkey 9.1"}
# Defaults against defaults, and tuned against tuned.
PAIRS = {"migrate": "rebalance", "migrate --bandwidth unlimited": "rebalance --cluster-pipeline 1000"}
CLASSIC = {"migrate --classic": "rebalance"}


@dataclass(frozen=True)
class Run:
    seconds: float
    p99_seconds: float


def commands() -> list[bytes]:
    """For each slot, the SETs of its keys, whose values have 100 bytes."""
    slots = [bytearray() for _ in range(SLOTS)]
    for key in (b"key:%d" % number for number in range(KEYS)):
        value = os.urandom(50).hex().encode()
        slots[crc_hqx(key, 0) % SLOTS] += b"*3\r\n$3\r\nSET\r\n$%d\r\n%b\r\n$100\r\n%b\r\n" % (len(key), key, value)
    return [bytes(slot) for slot in slots]


def timed(command: list[str], cluster: Any) -> Run:
    """The client overwrites a key each millisecond. A request that fails counts with the time that it took."""
    client, done = cluster.client(), threading.Event()
    waits: list[float] = []

    def write() -> None:
        while not done.wait(0.001):
            start = time.perf_counter()
            with contextlib.suppress(AttributeError):  # redis-py, on an ASK to a master that it has not heard of
                client.set(f"key:{len(waits) * 7919 % KEYS}", "v" * 100)
            waits.append(time.perf_counter() - start)

    writer = threading.Thread(target=write)
    writer.start()
    start = time.perf_counter()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - start
    finally:
        done.set()
        writer.join()
    waits.sort()
    return Run(seconds, waits[len(waits) * 99 // 100])


def grow(binary: str, flavour: Any, load: list[bytes], contestant: str) -> Run:
    verb, *options = contestant.split()
    with tempfile.TemporaryDirectory() as folder, Servers(Path(folder)) as servers:
        cluster, cli = Cluster(servers, flavour, node_timeout=15_000), flavour.program("cli")
        for master in cluster.masters:
            pipe = [cli, "-h", "127.0.0.1", "-p", str(master.port), "--pipe"]
            subprocess.run(pipe, input=b"".join(load[slot] for slot in master.slots), capture_output=True, check=True)
        new, plan = cluster.add(), Path(folder, "plan.json")
        if verb == "migrate":
            plan.write_bytes(subprocess.check_output([binary, "plan", cluster.url, "--add", new.addr, "--json"]))
            command = [binary, "migrate", str(plan), "--yes"]
        else:
            command = [cli, "--cluster", "rebalance", new.addr, "--cluster-use-empty-masters"]
        run = timed([*command, *options], cluster)
        counts = [master.call("DBSIZE") for master in cluster.masters]
        if sum(counts) != KEYS or min(counts) < KEYS * 0.24:
            sys.exit(f"{' '.join(command)} left {counts} keys")
        return run


def report(job: str, ours: float, peer: str, theirs: float) -> None:
    row = {"interface": "CLI", "topic": TOPIC, "job": job, "unit": "ns", "peer": f"`{peer}`"}
    print(json.dumps(row | {"ours": ours * 1e9, "theirs": theirs * 1e9}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("--server", action="append", help="only this make, such as redis8")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    load = commands()
    for flavour in FLAVOURS:
        if not flavour.is_installed or flavour.name not in (options.server or [flavour.name]):
            continue
        # Redis 7 has no atomic migration, so its default is the classic one.
        pairs = PAIRS if flavour.name == "redis7" else PAIRS | CLASSIC
        runs: dict[str, list[Run]] = {}
        for contestant in [*pairs, *PAIRS.values()] * options.rounds:
            runs.setdefault(contestant, []).append(grow(options.binary, flavour, load, contestant))
        best = {contestant: min(its, key=lambda run: run.seconds) for contestant, its in runs.items()}
        server = SERVERS[flavour.name]
        for ours, peer in pairs.items():
            report(f"{server}, `{ours}`", best[ours].seconds, peer, best[peer].seconds)
            report("a client's p99 latency meanwhile", best[ours].p99_seconds, peer, best[peer].p99_seconds)


if __name__ == "__main__":
    main()
