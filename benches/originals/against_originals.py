"""Runs each original and our C library on the same keys, checks that they agree, and prints their times.

Each program takes a file of keys and then its servers. It prints what it is, the nanoseconds a key of its fastest
round of 1,000 keys, and then each key's server. Ours prints its time in batches as well.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
NODES = 100
TURNS = 3


def output(*command: object) -> list[str]:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def compare(work: Path, keys: Path, case: str, options: dict[str, str], original: list[object]) -> None:
    # Labels only: nothing connects to them.
    servers = [f"10.0.0.{number + 1}:11211" for number in range(NODES)]
    topology = json.dumps({"scheme": case.split(",")[0], "nodes": servers, **options})
    turns = [(output(work / "ours", keys, topology), output(*original, keys, *servers)) for _ in range(TURNS)]
    ours, theirs = turns[0]
    if [servers[int(index)] for index in ours[2:]] != theirs[2:]:
        sys.exit(f"{case}: the answers differ from those of {theirs[0]} on {keys.name}")
    peer_ns = min(float(theirs[1]) for _, theirs in turns)
    for line, mode in enumerate(["call", "batch 1000"]):
        ours_ns = min(float(ours[line]) for ours, _ in turns)
        row = {"interface": "C", "case": case, "mode": mode, "workload": keys.stem}
        print(json.dumps(row | {"ours_ns": ours_ns, "peer": theirs[0], "peer_ns": peer_ns}), flush=True)


def main() -> None:
    work, folder = map(Path, sys.argv[1:])
    php = HERE / "memcache.php"
    standard: list[object] = ["php", "-d", "memcache.hash_strategy=standard", php]
    for keys in sorted(folder.glob("*.txt")) if os.environ.get("BENCH_FULL") else [folder / "mix.txt"]:
        compare(work, keys, "gomemcache", {}, [work / "gomemcache"])
        compare(work, keys, "php-memcache", {}, ["php", php])
        compare(work, keys, "php-memcache, standard", {"hash_strategy": "standard"}, standard)
        compare(work, keys, "redis-rb", {"version": "4"}, ["ruby", HERE / "distributed.rb"])


if __name__ == "__main__":
    main()
