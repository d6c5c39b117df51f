"""Times whole commands at a usual size and at ten times that, and checks their answers.

A time is the processor time of the whole process, which reads its files and builds its routers. Memory is its peak
resident size. Addresses are only labels: nothing connects to them.
"""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from binascii import crc_hqx
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from math import isclose
from pathlib import Path

ROUNDS = 5 if os.environ.get("BENCH_FULL") == "1" else 1
SLOTS = 16384
NEW = "10.9.9.9:6379"
OUTPUT, PAGE, GROUPS = Path("output"), Path("page.html"), Path("groups")


@dataclass(frozen=True)
class Job:
    """Its files are in the current folder."""

    arguments: list[str]
    is_right: Callable[[], bool]


def addrs(count: int) -> list[str]:
    return [f"10.0.{index // 256}.{index % 256}:6379" for index in range(count)]


def saved(name: str, **topology: object) -> str:
    Path(name).write_text(json.dumps(topology))
    return name


def cluster(masters: int) -> str:
    bounds = [SLOTS * index // masters for index in range(masters + 1)]
    nodes = [{"addr": addr, "slots": [[bounds[at], bounds[at + 1] - 1]]} for at, addr in enumerate(addrs(masters))]
    return saved("cluster.json", scheme="redis-cluster", nodes=nodes)


def diff_rings(nodes: int) -> Job:
    def only_the_last_node_gives() -> bool:
        diff = json.loads(OUTPUT.read_bytes())
        givers = {flow["from"] for flow in diff["flows"]}
        return givers == {addrs(nodes)[-1]} and isclose(diff["moved"], 1 / nodes, rel_tol=0.5)

    sides = [
        saved(f"{count}.json", scheme="nginx", consistent=True, nodes=addrs(count)) for count in (nodes, nodes - 1)
    ]
    return Job(["diff", *sides, "--json"], only_the_last_node_gives)


def plan_master(masters: int) -> Job:
    def gives_a_fair_share() -> bool:
        new = json.loads(OUTPUT.read_bytes())["after"]["nodes"][-1]
        slots = sum(last - first + 1 for first, last in new["slots"])
        return new["addr"] == NEW and slots == SLOTS // (masters + 1)

    return Job(["plan", cluster(masters), "--add", NEW, "--json"], gives_a_fair_share)


def split_commands(count: int) -> Job:
    """This is how the command line groups keys by owner."""
    keys = [b"user:%d" % number for number in range(count)]
    Path("commands").write_bytes(b"".join(b"*2\r\n$3\r\nDEL\r\n$%d\r\n%s\r\n" % (len(key), key) for key in keys))

    def groups_by_slot() -> bool:
        groups = [file.read_bytes().split(b"\r\n")[4::5] for file in GROUPS.iterdir()]
        owners = [{crc_hqx(key, 0) % SLOTS // 256 for key in group} for group in groups]
        return list(map(len, owners)) == [1] * 64 and Counter(key for group in groups for key in group) == Counter(keys)

    return Job(["split", cluster(64), "commands", "--out", GROUPS.name], groups_by_slot)


def twemproxy(nodes: int) -> str:
    servers = "".join(f"    - {addr}:1\n" for addr in addrs(nodes))
    Path("nutcracker.yml").write_text(
        f"pool:\n  listen: 127.0.0.1:22121\n  distribution: ketama\n  servers:\n{servers}"
    )
    return "nutcracker.yml"


def show(nodes: int) -> Job:
    return Job(["show", twemproxy(nodes)], lambda: f"{nodes:,} nodes" in OUTPUT.read_text())


def show_page(nodes: int) -> Job:
    return Job(["show", twemproxy(nodes), "--html", PAGE.name], lambda: f"{nodes:,} nodes" in PAGE.read_text())


def diff_page(nodes: int) -> Job:
    arguments = ["diff", twemproxy(nodes), "--add", NEW, "--html", PAGE.name]
    return Job(arguments, lambda: all(text in PAGE.read_text() for text in (f"{nodes + 1:,} nodes", NEW)))


def diff_tables(count: int) -> Job:
    """Every table has one range, and every other one changes hands."""
    nodes = ["a:1", "b:1"]

    def side(owners: int) -> str:
        ranges = [[{"first": 0, "last": 999, "node": node}] for node in nodes]
        tables = [{"prefix": f"t{number}:", "ranges": ranges[number % owners]} for number in range(count)]
        return saved(f"{owners}.json", scheme="range", nodes=nodes, tables=tables)

    def moves_half() -> bool:
        diff = json.loads(OUTPUT.read_bytes())
        return (diff["moved"], len(diff["spans"])) == (0.5, count // 2)

    return Job(["diff", side(1), side(2), "--json"], moves_half)


# Each job's name, its usual size, what prepares it for a size, and whether its memory gets a row.
JOBS: list[tuple[str, int, Callable[[int], Job], bool]] = [
    ("diff two rings, {:,} nodes", 1000, diff_rings, False),
    ("plan one more master, {:,} masters", 1000, plan_master, False),
    ("split {:,} commands", 100_000, split_commands, False),
    ("show, {:,} twemproxy nodes", 6500, show, True),
    ("show --html, {:,} twemproxy nodes", 6500, show_page, False),
    ("diff --html, {:,} twemproxy nodes", 6500, diff_page, True),
    ("diff {:,} range tables", 20_000, diff_tables, True),
]


def run(command: list[str], folder: str) -> tuple[int, int]:
    """The nanoseconds and bytes that a command takes."""
    shutil.rmtree(Path(folder, GROUPS), ignore_errors=True)
    with Path(folder, OUTPUT).open("wb") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()}")
    return round((usage.ru_utime + usage.ru_stime) * 1e9), usage.ru_maxrss * 1024


def measure(binary: str, launcher: Executor) -> Iterator[dict[str, object]]:
    for name, size, prepare, has_memory_row in JOBS:
        costs = []
        for count, rounds in (size, 3 * ROUNDS), (10 * size, ROUNDS):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                job = prepare(count)
                runs = [launcher.submit(run, [binary, *job.arguments], folder).result() for _ in range(rounds)]
                costs.append((min(time for time, _ in runs), max(memory for _, memory in runs)))
                if not job.is_right():
                    sys.exit(f"{name.format(count)}: the answer is wrong")
        (time, memory), (time_10x, memory_10x) = costs
        yield {"job": name.format(size), "unit": "ns", "ours": time, "ours_10x": time_10x}
        if has_memory_row:
            yield {
                "job": f"peak memory of {name.format(size)}",
                "unit": "bytes",
                "ours": memory,
                "ours_10x": memory_10x,
            }


def main(binary: str) -> None:
    # Linux counts a parent's peak memory in its child's, so a small process starts the commands.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as launcher:
        for row in measure(str(Path(binary).resolve()), launcher):
            print(json.dumps({"interface": "CLI", **row}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
