"""Times whole processes growing a cluster from three masters to four, while a client writes.

Every contestant gets a new cluster with the same million keys. The rows are in nanoseconds for each of those keys;
seconds and the latency of the client go to standard error.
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
PEERS = {"rebalance": [], "rebalance, pipeline 1000": ["--cluster-pipeline", "1000"]}


@dataclass(frozen=True)
class Run:
    seconds: float
    p99_ms: float
    worst_ms: float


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
            waits.append((time.perf_counter() - start) * 1000)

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
    return Run(seconds, waits[len(waits) * 99 // 100], waits[-1])


def grow(binary: str, flavour: Any, load: list[bytes], options: list[str], is_ours: bool) -> Run:
    with tempfile.TemporaryDirectory() as folder, Servers(Path(folder)) as servers:
        cluster, cli = Cluster(servers, flavour, node_timeout=15_000), flavour.program("cli")
        for master in cluster.masters:
            pipe = [cli, "-h", "127.0.0.1", "-p", str(master.port), "--pipe"]
            subprocess.run(pipe, input=b"".join(load[slot] for slot in master.slots), capture_output=True, check=True)
        new, plan = cluster.add(), Path(folder, "plan.json")
        if is_ours:
            plan.write_bytes(subprocess.check_output([binary, "plan", cluster.url, "--add", new.addr, "--json"]))
            command = [binary, "migrate", str(plan), "--yes", "--bandwidth", "unlimited"]
        else:
            command = [cli, "--cluster", "rebalance", new.addr, "--cluster-use-empty-masters"]
        run = timed([*command, *options], cluster)
        counts = [master.call("DBSIZE") for master in cluster.masters]
        if sum(counts) != KEYS or min(counts) < KEYS * 0.24:
            sys.exit(f"{' '.join(command)} left {counts} keys")
        return run


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("--server", action="append", help="only this make, such as redis8")
    parser.add_argument("--window", action="append", default=[], help="also time this window")
    options = parser.parse_args()
    load = commands()
    for flavour in FLAVOURS:
        if not flavour.is_installed or flavour.name not in (options.server or [flavour.name]):
            continue
        ours = {"classic": ["--classic"]}
        if flavour.name != "redis7":
            ours["atomic"] = []
        ours |= {f"classic, window {size}": ["--classic", "--window", size] for size in options.window}
        runs = {}
        for name, arguments in (ours | PEERS).items():
            run = runs[name] = grow(options.binary, flavour, load, arguments, name in ours)
            latency = f"client p99 {run.p99_ms:.1f} ms, worst {run.worst_ms:.0f} ms"
            print(
                f"{flavour.name} {name}: {run.seconds:.2f} s, {latency}, load {os.getloadavg()[0]:.1f}", file=sys.stderr
            )
        for mode in ours:
            for peer in PEERS:
                row = {"interface": "CLI", "case": f"migrate, {flavour.name}", "mode": mode, "workload": "short"}
                times = {"ours_ns": runs[mode].seconds * 1e9 / KEYS, "peer_ns": runs[peer].seconds * 1e9 / KEYS}
                print(json.dumps({**row, "peer": f"--cluster {peer}", **times}), flush=True)


if __name__ == "__main__":
    main()
