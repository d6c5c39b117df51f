"""The processor time of a whole `analyze`, and of `redis-check-rdb`, on the same dumps of the Redis on PATH."""

import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests/servers"))

from datasets import write_mix, write_strings  # type: ignore[import-not-found]
from processes import Flavour, Servers  # type: ignore[import-not-found]

ROUNDS = 5
STRINGS = 3_000_000
MIXED = 100_000
WRITERS: dict[str, Callable[[Any], None]] = {
    f"{STRINGS:,} small strings": lambda client: write_strings(
        client, STRINGS, "string.format('t%02d:user:%d', n % 40, n)", "redis.sha1hex(n):sub(1, 8 + n % 25)"
    ),
    f"{MIXED:,} keys of mixed types": lambda client: write_mix(client, random.Random(1), MIXED, large=2000),
}


def timed(command: list[str]) -> tuple[float, str]:
    """Nanoseconds in the process and in the kernel for it, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output(command, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e9, output


def contest(analyze: list[str], dump: Path, keys: int) -> tuple[float, float]:
    """The fastest round of each."""
    rounds = []
    for _ in range(ROUNDS):
        ours, analysis = timed([*analyze, "--load", str(dump), "--json"])
        theirs, report = timed(["redis-check-rdb", str(dump)])
        if json.loads(analysis)["keys"] != keys or f"{keys} keys read" not in report:
            sys.exit(f"the server has {keys} keys, and we or redis-check-rdb counted otherwise")
        rounds.append((ours, theirs))
    return min(ours for ours, _ in rounds), min(theirs for _, theirs in rounds)


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, Servers(Path(scratch)) as servers:
        topology = Path(scratch) / "cluster.json"
        # Labels only: nothing connects to them.
        masters = [f"node{number}:6379" for number in range(6)]
        topology.write_bytes(subprocess.check_output([binary, "new", "redis-cluster", *masters]))
        for name, write in WRITERS.items():
            (server,) = servers.redis(1, flavour=Flavour("redis7"))
            client = server.client()
            write(client)
            client.save()
            keys = client.dbsize()
            peer = f"redis-check-rdb {client.info('server')['redis_version']}"
            server.kill()
            ours, theirs = contest([binary, "analyze", str(topology)], server.folder / "dump.rdb", keys)
            row = {"interface": "CLI", "topic": "Reading dumps", "job": f"analyze {name}", "unit": "ns", "peer": peer}
            print(json.dumps(row | {"ours": round(ours), "theirs": round(theirs)}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
