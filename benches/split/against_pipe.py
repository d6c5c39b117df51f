"""Times whole processes in turn: splitting a file of SET commands for six masters, and loading it into one server."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
# The bytes in a value, how many times each key is used (with a new suffix), and whether commands are lines.
CASES = {"RESP, 32 B": (32, 5, False), "RESP, 1 KB": (1024, 1, False), "lines, 32 B": (32, 5, True)}


def encode(key: bytes, value: bytes, as_line: bool) -> bytes:
    if as_line:
        return b"SET %b %b\r\n" % (key, value)
    return b"*3\r\n$3\r\nSET\r\n$%d\r\n%b\r\n$%d\r\n%b\r\n" % (len(key), key, len(value), value)


def timed(command: list[str], source: Path) -> tuple[int, bytes]:
    with source.open("rb") as stream:
        start = time.perf_counter_ns()
        output = subprocess.check_output(command, stdin=stream)
        return time.perf_counter_ns() - start, output


def contest(split: list[str], redis_cli: list[str], count: int) -> tuple[float, float]:
    """The fastest round of each, in nanoseconds a command."""
    rounds = []
    for _ in range(ROUNDS):
        ours, summary = timed(split, Path("input"))
        theirs, replies = timed([*redis_cli, "--pipe"], Path("input"))
        written = sum(file["commands"] for file in json.loads(summary)["files"])
        if written != count or b"errors: 0, replies: %d\n" % count not in replies:
            sys.exit(f"of {count} commands we wrote {written}, and redis-cli said {replies!r}")
        rounds.append((ours / count, theirs / count))
        shutil.rmtree("parts")
        subprocess.check_output([*redis_cli, "FLUSHALL"])
    return min(ours for ours, _ in rounds), min(theirs for _, theirs in rounds)


def measure(binary: Path, key_files: list[Path], port: int) -> None:
    redis_cli = ["redis-cli", "-h", "127.0.0.1", "-p", str(port)]
    deadline = time.monotonic() + 10
    while subprocess.run([*redis_cli, "PING"], capture_output=True, check=False).returncode != 0:
        if time.monotonic() > deadline:
            sys.exit("redis-server did not start")
    # Labels only: nothing connects to them.
    masters = [f"node{number}:6379" for number in range(6)]
    Path("cluster.json").write_bytes(subprocess.check_output([str(binary), "new", "redis-cluster", *masters]))
    split = [str(binary), "split", "cluster.json", "--out", "parts", "--json"]
    peer = subprocess.check_output(["redis-cli", "--version"], text=True).strip() + " --pipe"
    for key_file in key_files:
        keys = key_file.read_bytes().splitlines()
        for mode, (size, uses, as_line) in CASES.items():
            commands = (encode(b"%b%d" % (key, use), b"v" * size, as_line) for use in range(uses) for key in keys)
            Path("input").write_bytes(b"".join(commands))
            ours, theirs = contest(split, redis_cli, uses * len(keys))
            row = {"interface": "CLI", "case": "split", "mode": mode, "workload": key_file.stem, "peer": peer}
            print(json.dumps(row | {"ours_ns": round(ours, 1), "peer_ns": round(theirs, 1)}), flush=True)


def main(binary: Path, keys_dir: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            measure(binary, sorted(keys_dir.glob("*.txt")), port)
        finally:
            server.kill()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
