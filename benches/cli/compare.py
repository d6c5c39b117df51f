"""Checks that `shardroute route` and a Python loop over a peer print the same lines, then times them in turn.

Our time is that of the whole process, with its start and the building of its ring, on a file of about 100 MB. The
peer's is its loop alone, on the 100,000 keys that the file repeats. Both are processor time, user and system.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from random import Random
from time import process_time_ns
from typing import Any

import pylibmc
from redis.crc import key_slot

import cases

ROUNDS = 3
LARGE_FILE_BYTES = 100_000_000
# Labels only: nothing connects to them.
SERVERS = [f"10.0.0.{number}:11211" for number in range(1, 101)]
FULL = os.environ.get("BENCH_FULL") == "1"
FEW = 2000
LOOP = """def loop(lines, out):
    for line in lines:
        key = line[:-1]
        out.write(key + endings[{}])"""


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
    start = process_time_ns()
    with keys.open("rb") as lines, output.open("wb") as out:
        for line in lines:
            key = line[:-1]
            out.write(key + endings[position(key)])
    return process_time_ns() - start


def children_time_ns() -> int:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round((usage.ru_utime + usage.ru_stime) * 1e9)


def time_process(command: list[str | Path], output: Path) -> int:
    with output.open("wb") as out:
        start = children_time_ns()
        subprocess.run(command, stdout=out, check=True)
        return children_time_ns() - start


def measure(binary: str, case: Case, keys: Path, scratch: Path) -> None:
    topology, ours, theirs, nowhere = scratch / "topology.json", scratch / "ours", scratch / "theirs", Path(os.devnull)
    topology.write_text(json.dumps(case.topology))
    command: list[str | Path] = [binary, "route", topology, "--keys"]
    time_process([*command, keys], ours)
    time_peer(case, keys, theirs)
    if ours.read_bytes() != theirs.read_bytes():
        sys.exit(f"{case.name}, {keys.stem}: our lines differ from those of {case.peer}")

    large, text = scratch / "large", keys.read_bytes()
    count, copies = text.count(b"\n"), LARGE_FILE_BYTES // len(text)
    large.write_bytes(text * copies)
    rounds = [
        (time_process([*command, large], nowhere) / copies, time_peer(case, keys, nowhere)) for _ in range(ROUNDS)
    ]
    ours_ns, peer_ns = (round(min(times) / count, 2) for times in zip(*rounds, strict=True))
    report(case=case.name, mode="key file", workload=keys.stem, ours_ns=ours_ns, peer=case.peer, peer_ns=peer_ns)


def measure_other_schemes(binary: str, keys: Path, scratch: Path) -> None:
    """Beside the peers of benches/python, which take text and get fewer keys."""
    topology, few, large, ours = (scratch / name for name in ("topology.json", "few", "large", "ours"))
    command: list[str | Path] = [binary, "route", topology, "--keys"]
    for case in cases.at_size(len(SERVERS)):
        # A peer whose answer has to be converted would be timed doing that.
        if not case.batch or case.checked or case.name in ("ketama", "redis-cluster"):
            continue
        lines = [f"{case.reshape(key) if case.reshape else key!s}\n" for key in keys.read_text().splitlines()]
        few.write_text("".join(lines[:FEW]))
        large.write_text("".join(lines) * 10)
        router = case.names["router"]
        topology.write_text(json.dumps(router.to_dict()))
        endings = {owner: f"\t{node.addr}\n" for node in router.nodes for owner in (node.index, node.addr)}
        names: dict[str, Any] = cases.NAMES | case.names | {"endings": endings}
        exec(LOOP.format(case.peer), names)
        with few.open() as read, (scratch / "theirs").open("w") as out:
            start = process_time_ns()
            names["loop"](read, out)
            peer_ns = (process_time_ns() - start) / FEW
        time_process([*command, few], ours)
        if ours.read_bytes() != (scratch / "theirs").read_bytes():
            sys.exit(f"{case.name}: our lines differ from those of {case.peer_name}")
        ours_ns = min(time_process([*command, large], Path(os.devnull)) for _ in range(ROUNDS)) / (10 * len(lines))
        report(case=case.name, mode="key file", workload="mix", ours_ns=ours_ns, peer=case.peer_name, peer_ns=peer_ns)


def measure_start(binary: str, scratch: Path) -> None:
    script = "from redis.crc import key_slot; print('foo', key_slot(b'foo'), sep='\\t')"
    ours, theirs = scratch / "ours", scratch / "theirs"
    rounds = [
        (time_process([binary, "slot", "foo"], ours), time_process([sys.executable, "-c", script], theirs))
        for _ in range(ROUNDS)
    ]
    if ours.read_bytes() != theirs.read_bytes():
        sys.exit("our slot of foo differs from redis-py's")
    ours_ns, peer_ns = map(min, zip(*rounds, strict=True))
    report(job="start, and print one slot", unit="ns", ours=ours_ns, peer=f"Python, {slot().peer}", theirs=peer_ns)


def measure_analyze(binary: str, keys: Path, scratch: Path) -> None:
    """Every key is new, which is the hardest case, and requests have a long tail."""
    topology, table, result = scratch / "topology.json", scratch / "workload.csv", scratch / "result"
    topology.write_text(json.dumps(slot().topology))
    random = Random(0)
    rows = [(key, random.randint(50, 5000), int(random.paretovariate(1))) for key in keys.read_text().splitlines()]
    template = "".join(f"{key}#,{size},{requests}\n" for key, size, requests in rows)

    def fastest(copies: int, rounds: int) -> int:
        with table.open("w") as out:
            out.write("key,bytes,requests\n")
            out.writelines(template.replace("#", f":{copy}") for copy in range(copies))
        taken = min(
            time_process([binary, "analyze", topology, "--load", table, "--json"], result) for _ in range(rounds)
        )
        if json.loads(result.read_bytes())["requests"] != copies * sum(row[2] for row in rows):
            sys.exit("analyze did not count every request")
        return taken

    tenfold = fastest(100, 1) if FULL else None
    report(job="analyze a CSV file, a million rows", unit="ns", ours=fastest(10, ROUNDS), ours_10x=tenfold)


def report(**row: object) -> None:
    print(json.dumps({"interface": "CLI", **row}), flush=True)


def main(binary: str, keys_dir: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for case in (slot(), ketama()):
            for keys in sorted(Path(keys_dir).glob("*.txt")):
                measure(binary, case, keys, Path(scratch))
        if FULL:
            measure_other_schemes(binary, Path(keys_dir, "mix.txt"), Path(scratch))
        measure_start(binary, Path(scratch))
        measure_analyze(binary, Path(keys_dir, "mix.txt"), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
