"""Checks that `shardroute route` and a Python loop over a peer print the same lines, then times them in turn.

Our time is that of the whole process, with its start and the building of its ring. The peer's is its loop alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import perf_counter_ns

import pylibmc
from redis.crc import key_slot

ROUNDS = 5
# Labels only: nothing connects to them.
SERVERS = [f"10.0.0.{number}:11211" for number in range(1, 101)]


@dataclass(frozen=True)
class Case:
    name: str
    topology: dict[str, object]
    peer: str
    # The peer's answer for a key, and the address that each answer stands for.
    position: Callable[[bytes], int]
    addrs: list[str]


def slot() -> Case:
    nodes = [{"addr": addr, "slots": [[256 * index, 256 * index + 255]]} for index, addr in enumerate(SERVERS[:64])]
    addrs = [SERVERS[slot // 256] for slot in range(16384)]
    return Case("slot", {"scheme": "redis-cluster", "nodes": nodes}, f"redis-py {version('redis')}", key_slot, addrs)


def ketama() -> Case:
    client = pylibmc.Client(SERVERS, behaviors={"ketama_weighted": True})
    topology = {"scheme": "libmemcached", "ketama_weighted": True, "nodes": SERVERS}
    return Case("ketama", topology, f"pylibmc {version('pylibmc')}", client.hash, SERVERS)


def time_peer(case: Case, keys: Path, output: Path) -> int:
    position, endings = case.position, [f"\t{addr}\n".encode() for addr in case.addrs]
    start = perf_counter_ns()
    with keys.open("rb") as lines, output.open("wb") as out:
        for line in lines:
            key = line[:-1]
            out.write(key + endings[position(key)])
    return perf_counter_ns() - start


def time_ours(command: list[str | Path], output: Path) -> int:
    with output.open("wb") as out:
        start = perf_counter_ns()
        subprocess.run(command, stdout=out, check=True)
        return perf_counter_ns() - start


def measure(binary: str, case: Case, keys: Path, scratch: Path) -> None:
    topology, ours, theirs, nowhere = scratch / "topology.json", scratch / "ours", scratch / "theirs", Path(os.devnull)
    topology.write_text(json.dumps(case.topology))
    command: list[str | Path] = [binary, "route", topology, "--keys", keys]
    time_ours(command, ours)
    time_peer(case, keys, theirs)
    if ours.read_bytes() != theirs.read_bytes():
        sys.exit(f"{case.name}, {keys.stem}: our lines differ from those of {case.peer}")

    rounds = [(time_ours(command, nowhere), time_peer(case, keys, nowhere)) for _ in range(ROUNDS)]
    count = ours.read_bytes().count(b"\n")
    ours_ns, peer_ns = (round(min(times) / count, 2) for times in zip(*rounds, strict=True))
    row = {"interface": "CLI", "case": case.name, "mode": "key file", "workload": keys.stem}
    print(json.dumps(row | {"ours_ns": ours_ns, "peer": case.peer, "peer_ns": peer_ns}), flush=True)


def main(binary: str, keys_dir: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for case in (slot(), ketama()):
            for keys in sorted(Path(keys_dir).glob("*.txt")):
                measure(binary, case, keys, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
