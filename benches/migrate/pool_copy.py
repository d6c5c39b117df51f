"""Times whole processes copying all of one server's keys to another, beside `redis-cli --pipe` of the same data.

Loading the data with `--pipe` is the least that any target has to do. Each figure is the best of a few rounds.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "servers"))
from processes import Servers  # type: ignore[import-not-found]

KEYS = 1_000_000
MODES = {"migrate": [], "migrate --live": ["--live", "--switch", "true", "--watch", "0.001"]}

Command = list[bytes]


def resp(words: Command) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)


def strings(count: int) -> Iterator[Command]:
    return ([b"SET", b"key:%d" % number, os.urandom(50).hex().encode()] for number in range(count))


def mixed(count: int) -> Iterator[Command]:
    """Six in ten are strings, of which a third expire. The rest are hashes, lists, sets and sorted sets of five."""
    rng = random.Random(1)
    for number in range(count):
        key, words = b"key:%d" % number, [rng.randbytes(8).hex().encode() for _ in range(5)]
        pairs = [word for pair in zip((b"1", b"2", b"3", b"4", b"5"), words, strict=True) for word in pair]
        collections = [[b"HSET", key, *pairs], [b"RPUSH", key, *words], [b"SADD", key, *words], [b"ZADD", key, *pairs]]
        expiry = [b"EX", b"100000"] if number % 10 < 6 else []
        yield collections[number % 10] if number % 10 < 4 else [b"SET", key, b"".join(words), *expiry]


DATA = {"strings of 100 bytes": strings, "strings and small collections": mixed}


def run_measured(command: list[str], stdin: Any = None) -> tuple[float, int]:
    """Its seconds, and its peak memory in bytes."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child's own figure would count this process's memory too, from before its exec.
        measured = ["/usr/bin/time", "--format", "%M", "--output", peak.name, *command]
        start = time.perf_counter()
        subprocess.run(measured, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start, int(peak.read()) * 1024


def write_plan(binary: str, folder: Path, before: dict[str, Any], after: dict[str, Any]) -> str:
    old, new, plan = (folder / f"{name}.json" for name in ("old", "new", "plan"))
    old.write_text(json.dumps(before))
    new.write_text(json.dumps(after))
    plan.write_bytes(subprocess.check_output([binary, "plan", old, new, "--json"]))
    return str(plan)


def race(
    binary: str, data: Callable[[int], Iterator[Command]], count: int, rounds: int
) -> dict[str, tuple[float, int]]:
    with tempfile.TemporaryDirectory() as name, Servers(Path(name)) as servers:
        folder = Path(name)
        source, target = servers.redis(2)
        (folder / "data").write_bytes(b"".join(map(resp, data(count))))
        before, after = ({"scheme": "jump", "nodes": [node.addr]} for node in (source, target))
        migrate = [binary, "migrate", write_plan(binary, folder, before, after), "--yes", "--bandwidth", "unlimited"]

        def pipe(server: Any) -> tuple[float, int]:
            with (folder / "data").open("rb") as commands:
                return run_measured(["redis-cli", "-h", server.host, "-p", str(server.port), "--pipe"], commands)

        pipe(source)
        runs: dict[str, list[tuple[float, int]]] = {}
        for mode in ["pipe", *MODES] * rounds:
            target.call("FLUSHALL")
            source.call("DEL", "shardroute:migration")
            runs.setdefault(mode, []).append(pipe(target) if mode == "pipe" else run_measured(migrate + MODES[mode]))
            if target.call("DBSIZE") != count + (mode != "pipe"):
                sys.exit(f"{mode} left {target.call('DBSIZE')} keys, expected {count}")
        return {mode: (min(its)[0], max(peak for _, peak in its)) for mode, its in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    for (kind, data), count in itertools.product(DATA.items(), (KEYS // 10, KEYS)):
        runs = race(options.binary, data, count, options.rounds)
        row = {"interface": "CLI", "topic": "Copying a pool"}
        peer = {"peer": "`redis-cli --pipe`", "theirs": runs["pipe"][0] * 1e9}
        for mode in MODES:
            job = {"job": f"`{mode}`, {count:,} {kind}", "unit": "ns", "ours": runs[mode][0] * 1e9}
            print(json.dumps(row | job | peer))
        peak = max(runs[mode][1] for mode in MODES)
        print(json.dumps(row | {"job": f"peak memory, {count:,} {kind}", "unit": "bytes", "ours": peak}), flush=True)


if __name__ == "__main__":
    main()
