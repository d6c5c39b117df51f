"""Grows a pool of three to four and back, behind a real twemproxy, under 10,000 checked writes a second.

It prints how long writes were held, apart from the proxy's restart, and what following costs the old servers.
"""

import argparse
import contextlib
import json
import multiprocessing
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "servers"))
from live_pools import Switch  # type: ignore[import-not-found]
from pool_copy import KEYS, resp, strings, write_plan
from processes import Servers, wait_for  # type: ignore[import-not-found]

RATE, PIPELINE, COUNTERS = 10_000, 20, 100_000
COST_SECONDS = 5


def count_up(port: int, done: Any, answered: Any) -> None:
    """Each reply must be one more than the last, give or take the requests that a restart has left unanswered."""
    known, unanswered = [0] * COUNTERS, [0] * COUNTERS
    due = time.monotonic()
    while not done.is_set():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as proxy:
            replies = proxy.makefile("rb")
            while not done.is_set():
                counters = random.sample(range(COUNTERS), PIPELINE)
                for counter in counters:
                    unanswered[counter] += 1
                proxy.sendall(b"".join(resp([b"INCR", b"counter:%d" % counter]) for counter in counters))
                for counter in counters:
                    if not (reply := replies.readline()):
                        raise ConnectionResetError
                    if reply.startswith(b":"):
                        if not 0 < int(reply[1:]) - known[counter] <= unanswered[counter]:
                            sys.exit(f"counter:{counter} went from {known[counter]} to {reply!r}")
                        known[counter], unanswered[counter] = int(reply[1:]), 0
                answered.value += PIPELINE
                due = max(due + PIPELINE / RATE, time.monotonic() - 0.1)
                time.sleep(max(0, due - time.monotonic()))
        time.sleep(0.001)


def seconds_a_write(nodes: list[Any], answered: Any) -> float:
    def cpu() -> float:
        figures = [node.client().info("cpu") for node in nodes]
        return float(sum(figure["used_cpu_sys"] + figure["used_cpu_user"] for figure in figures))

    before, count = cpu(), answered.value
    time.sleep(COST_SECONDS)
    return float((cpu() - before) / (answered.value - count))


def print_row(job: str, seconds: float) -> None:
    row = {"interface": "CLI", "topic": "Moving a pool live", "job": job, "unit": "ns", "ours": seconds * 1e9}
    print(json.dumps(row), flush=True)


def grow_and_go_back(binary: str, distribution: str, count: int) -> None:
    pool = f"{distribution}, {count:,} keys"
    with tempfile.TemporaryDirectory() as name, Servers(Path(name)) as servers:
        nodes = servers.redis(4)
        lines = ["redis: true", "hash: murmur", f"distribution: {distribution}", "servers:"]
        proxy = servers.nutcracker(lines + [f"- {node.addr}:1" for node in nodes[:3]])
        old_text = proxy.config.read_text()
        options = {"scheme": "twemproxy", "redis": True, "hash": "murmur", "distribution": distribution}
        before, after = ({**options, "nodes": [node.addr for node in some]} for some in (nodes[:3], nodes))
        migrate = [binary, "migrate", write_plan(binary, Path(name), before, after), "--yes", "--json"]
        client, commands = proxy.client(), list(strings(count))
        for first in range(0, count, 1000):
            client.mset({key: value for _, key, value in commands[first : first + 1000]})

        def switch_to(text: str, *more: str) -> None:
            def restart() -> None:
                proxy.kill()
                proxy.config.write_text(text)
                proxy.start()
                proxy.ready()

            start, replies = time.perf_counter(), answered.value
            command = [*migrate, *map(str, Switch(servers, restart).options), *more]
            report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            held = report["held_seconds"] - report["switch_seconds"]
            rate = (answered.value - replies) / (time.perf_counter() - start)
            print(f"the move took {report['seconds']:.1f} s, at {rate:,.0f} writes a second", file=sys.stderr)
            print_row(f"{pool}: writes are held{' on the way back' if more else ''}", held)

        done, answered = multiprocessing.Event(), multiprocessing.Value("q", 0)
        writer = multiprocessing.Process(target=count_up, args=(proxy.port, done, answered), daemon=True)
        writer.start()
        alone = seconds_a_write(nodes[:3], answered)
        with (Path(name) / "log").open("w+") as log:
            follower = subprocess.Popen([*migrate, "--live"], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            wait_for(lambda: "caught up" in Path(log.name).read_text(), "the copy", 300)
            followed = seconds_a_write(nodes[:3], answered)
            follower.terminate()
            follower.wait()
        print_row(f"{pool}: a write costs the old servers, before", alone)
        print_row(f"{pool}: a write costs the old servers, while followed", followed)
        switch_to(f"{old_text}  - {nodes[3].addr}:1\n")
        switch_to(old_text, "--back")
        done.set()
        writer.join()
        if writer.exitcode != 0:
            sys.exit("a write was lost")
        subprocess.run([binary, "cleanup", migrate[2], "--yes", "--abandon"], capture_output=True, check=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    for distribution, count in ("ketama", KEYS // 10), ("ketama", KEYS), ("modula", KEYS):
        grow_and_go_back(binary, distribution, count)


if __name__ == "__main__":
    main()
