"""Checks that each case's two sides agree, then times them in interleaved rounds. The fastest round counts."""

import gc
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter_ns, thread_time_ns
from typing import Any

import pyarrow as pa

import cases
import jobs
import shardroute
from cases import Case

FULL = bool(os.environ.get("BENCH_FULL"))
WORKLOADS = ["short", "medium", "tagged", "long", "mix", "unicode"]
HEADLINES = ["slot", "slot, beside a bare CRC", "ketama"]
ROUND, ROUNDS = 1000, 30
# A slow peer gets as many keys as it can do in this time.
PEER_NS = 2_000_000

Keys = list[Any]
EACH = "for key in given: {}"
JUST_WRITTEN = "for head, tail in given: key = head + tail; {}"
BATCHES = "for keys in given: {}"
GROUPING = """groups = defaultdict(lambda: ([], []))
    for position, key in enumerate(given):
        own_keys, positions = groups[{}]
        own_keys.append(key)
        positions.append(position)
    return groups"""


def function(case: Case, body: str, expression: str | None) -> Callable[[Any], Any]:
    names = cases.NAMES | case.names | {"defaultdict": defaultdict}
    exec(f"def run(given):\n    keys = given\n    {body.format(expression)}", names)
    run: Callable[[Any], Any] = names["run"]
    return run


def timed(run: Callable[[Any], object], given: object, now: Callable[[], int] = perf_counter_ns) -> int:
    """Long runs go by `thread_time_ns`, which costs more to read but leaves out other programs' turns."""
    start = now()
    run(given)
    return now() - start


def fresh(keys: Keys, copies: int = 1) -> Keys:
    """New objects, side by side. A used string may keep its UTF-8 form, which would spare us the encoding."""
    end: Any = "\n" if isinstance(keys[0], str) else b"\n"
    return list(end.join(keys * copies).split(end))


def halves(keys: Keys) -> Keys:
    return [(key[:4], key[4:]) for key in keys]


def in_eights(keys: Keys) -> Keys:
    return [keys[start : start + 8] for start in range(0, len(keys), 8)]


class Contest:
    """One case on one workload."""

    def __init__(self, case: Case, workload: str, keys: Keys, nodes: int) -> None:
        self.case, self.row = case, {"interface": "Python", "case": case.name, "workload": workload, "nodes": nodes}
        self.keys = list(map(case.reshape, keys[: ROUND * ROUNDS])) if case.reshape else keys
        self.indexes = {node.addr: node.index for node in getattr(case.names.get("router"), "nodes", ())}
        self.peer_batch = f"[{case.peer} for key in keys]"
        each_ns = min(timed(function(case, EACH, case.peer), self.keys[:2]) for _ in range(3)) // 2
        self.peer_keys = max(2, min(ROUND, PEER_NS // each_ns))
        expected = function(case, "return [{} for key in keys]", case.checked or case.peer)
        self.expected = self.plain(expected(self.keys[: 10 * self.peer_keys]))

    def plain(self, answer: Any) -> Any:
        """With an index for each node and each address."""
        if isinstance(answer, list | shardroute.IndexColumn):
            return list(map(self.plain, answer))
        return answer.index if isinstance(answer, shardroute.Node) else self.indexes.get(answer, answer)

    def check(self, mode: str, answers: Any) -> None:
        for key, got, expected in zip(self.keys, answers, self.expected, strict=False):
            if self.plain(got) != expected:
                sys.exit(f"{self.row}, {mode}: {key!r} gives {got!r}, but {self.case.peer_name} gives {expected!r}")

    def report(self, mode: str, ours: float, peer: float, /, **changes: str) -> None:
        figures = {"mode": mode, "ours_ns": round(ours, 2), "peer": self.case.peer_name, "peer_ns": round(peer, 2)}
        print(json.dumps(self.row | figures | changes), flush=True)

    def race(self, body: str, ours: str | None, peer: str, shape: Callable[[Keys], Keys] = list) -> tuple[float, float]:
        """Each side's best time, in nanoseconds a key."""
        return self.rounds(function(self.case, body, ours), function(self.case, body, peer), shape)

    def rounds(self, ours: Any, peer: Any, shape: Callable[[Keys], Keys] = list) -> tuple[float, float]:
        sides = [(ours, ROUND), (peer, self.peer_keys)]
        starts = range(0, ROUND * (ROUNDS if self.peer_keys > 2 else 3), ROUND)
        times = [[timed(run, shape(fresh(self.keys[at : at + n]))) / n for run, n in sides] for at in starts]
        return min(ours for ours, _ in times), min(peer for _, peer in times)

    def calls(self) -> None:
        case, keys = self.case, self.keys[: len(self.expected)]
        self.check("call", function(case, "return [{} for key in keys]", case.call)(keys))
        self.report("call", *self.race(EACH, case.call, case.peer))
        if FULL:
            self.report("call, key just written", *self.race(JUST_WRITTEN, case.call, case.peer, halves))

    def batches(self, is_headline: bool) -> None:
        case, batch = self.case, function(self.case, "return {}", self.case.batch)
        self.check("batch 1000", batch(self.keys[: len(self.expected)]))
        ours, peer = self.race("{}", case.batch, self.peer_batch)
        self.report("batch 1000", ours, peer)
        if FULL:
            self.check("batch 8", [got for keys in in_eights(self.keys[: len(self.expected)]) for got in batch(keys)])
            self.report("batch 8", *self.race(BATCHES, case.batch, self.peer_batch, in_eights))
        # The peer does the same work for each key however many there are, so its time for fewer stands.
        if FULL and (is_headline or self.row["workload"] == "mix") and ours < 1000:
            keys = fresh(self.keys, 1_000_000 // len(self.keys) + 1)[:1_000_000]
            self.report("batch 1000000", min(timed(batch, keys, thread_time_ns) for _ in range(2)) / len(keys), peer)
            self.check("batch 1000000", batch(keys))
        if is_headline and not case.peer_name.startswith("uhashring"):
            self.columns(peer)

    def columns(self, peer: float) -> None:
        run = function(self.case, "return {}", self.case.column)
        for mode, kind in ("Arrow column", pa.string()), ("Arrow column of views", pa.string_view()):
            column = pa.array(self.keys, kind)
            self.check(mode, run(column))
            self.report(mode, min(timed(run, column, thread_time_ns) for _ in range(10)) / len(column), peer)
        if self.row["workload"] == "mix":
            work = [pa.array(self.keys * 5)] * 2
            with ThreadPoolExecutor(2) as pool:
                self.check("two threads", list(pool.map(run, work))[1])
                maps = [lambda work: list(pool.map(run, work)), lambda work: list(map(run, work))]
                times = [[timed(each, work) / sum(map(len, work)) for each in maps] for _ in range(ROUNDS)]
            two, one = map(min, zip(*times, strict=True))
            self.report("Arrow column, two threads", two, one, peer="ours, on one thread")

    def groups(self) -> None:
        case, keys = self.case, self.keys[:ROUND]
        ours, peer = case.names["router"].group, function(case, GROUPING, case.peer)
        expected = {self.plain(owner): group for owner, group in peer(keys).items()}
        if {group.node.index: (group.keys, group.positions) for group in ours(keys)} != expected:
            sys.exit(f"{self.row}: the groups differ")
        name, how = case.name, case.peer_name.removeprefix("by hand: ")
        self.report("batch 1000", *self.rounds(ours, peer), case=f"group, {name}", peer=f"by hand: a loop over {how}")


def contests(workloads: dict[str, Keys]) -> Iterator[Contest]:
    for nodes in (100, 3, 1000) if FULL else (100,):
        for case in [*(cases.slots() if nodes == 100 else ()), *cases.at_size(nodes)]:
            every_shape = nodes == 100 and (FULL or case.name in HEADLINES)
            for workload in WORKLOADS if every_shape else ["mix"]:
                yield Contest(case, workload, workloads[workload], nodes)


def main() -> None:
    gc.disable()
    read = partial(Path.read_text, encoding="utf-8")
    workloads = {name: read(Path(sys.argv[1], f"{name}.txt")).split("\n")[:-1] for name in WORKLOADS}
    for contest in contests(workloads):
        contest.calls()
        if contest.case.batch:
            contest.batches(contest.case.name in HEADLINES and contest.row["nodes"] == 100)
        if contest.case.name in ("ketama", "redis-cluster"):
            contest.groups()
    for row in jobs.measure(workloads["mix"], FULL):
        print(json.dumps({"interface": "Python", **row}), flush=True)


if __name__ == "__main__":
    main()
