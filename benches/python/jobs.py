"""Whole jobs, each at its usual size and at ten times that. Run by itself, this prints what one router takes."""

import ctypes
import gc
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from time import thread_time
from timeit import timeit

import pyarrow as pa
import uhashring

import shardroute
from cases import document, package, servers
from shardroute import Router

Job = Callable[[], object]
Row = dict[str, object]
NEW = "10.9.9.9:11211"
ring, cluster = partial(document, "uhashring", hash_fn="ketama"), partial(document, "redis-cluster")


def peer_ring(count: int) -> object:
    """pylibmc is no peer here: libmemcached's ring is made for at most 100 servers."""
    return uhashring.HashRing(servers(count), hash_fn="ketama")


def cluster_nodes(count: int) -> str:
    line = "{0.index:040x} {0.addr}@21211 master - 0 0 {0.index} connected {0.slots[0][0]}-{0.slots[0][1]}\n"
    return "".join(map(line.format, Router(cluster(count)).nodes))


def table(keys: list[str]) -> dict[str, tuple[int, Callable[[int], Job]]]:
    """Each job's usual size, and what makes the job for a size."""
    moved, pool = shardroute.parse_redirect(f"MOVED 16000 {servers(1)[0]}"), Router(ring(100))
    assert moved

    def many(count: int) -> list[str]:
        return [f"{key}{copy}" for copy in range(count // len(keys)) for key in keys]

    return {
        "build a ketama ring, {:,} nodes": (1000, lambda n: partial(Router, ring(n))),
        "build a cluster, {:,} masters": (1000, lambda n: partial(Router, cluster(n))),
        "read CLUSTER NODES, {:,} masters": (1000, lambda n: partial(Router.parse, cluster_nodes(n))),
        "read a JSON topology, {:,} masters": (1000, lambda n: partial(Router.parse, json.dumps(cluster(n)))),
        "diff two rings, {:,} nodes": (1000, lambda n: partial(shardroute.diff, Router(ring(n)), Router(ring(n + 1)))),
        "plan one more master, {:,} masters": (1000, lambda n: partial(shardroute.plan, Router(cluster(n)), add=[NEW])),
        "follow a MOVED, {:,} masters": (100, lambda n: partial(Router(cluster(n)).moved, moved)),
        "explain a key, {:,} nodes": (100, lambda n: partial(Router(ring(n)).explain, keys[0])),
        "analyze {:,} keys": (len(keys), lambda n: partial(shardroute.analyze, pool, many(n))),
        "analyze a column of {:,} keys": (len(keys), lambda n: partial(shardroute.analyze, pool, pa.array(many(n)))),
    }


def fastest(job: Job) -> int:
    times = [timeit(job, number=1, timer=thread_time)]
    times += [timeit(job, number=1, timer=thread_time) for _ in range(min(200, int(0.6 / times[0])))]
    return round(min(times) * 1e9)


def in_new_process(*arguments: str, **environment: str) -> int:
    return int(subprocess.check_output([sys.executable, *arguments], env=os.environ | environment))


def import_time(module: str) -> int:
    code = f"from time import perf_counter_ns as now; start = now(); import {module}; print(now() - start)"
    return min(in_new_process("-c", code) for _ in range(5))


def memory(name: str, count: int) -> int:
    return in_new_process(__file__, name, str(count), PYTHONMALLOC="malloc")


def measure(keys: list[str], full: bool) -> Iterator[Row]:
    for name, (size, prepare) in table(keys).items():
        row: Row = {"job": name.format(size), "unit": "ns", "ours": fastest(prepare(size))}
        if name.startswith("build a ketama ring"):
            row |= {"peer": package("uhashring"), "theirs": fastest(partial(peer_ring, size))}
        yield row | {"ours_10x": fastest(prepare(10 * size)) if full else None}
    peer: Row = {"peer": package("pylibmc"), "theirs": import_time("pylibmc")}
    yield {"job": "import", "unit": "ns", "ours": import_time("shardroute")} | peer
    if full:
        peer = {"peer": package("uhashring"), "theirs": memory("peer", 1000)}
        for job, name, beside in ("a ring, 1,000 nodes", "ring", peer), ("a cluster, 1,000 masters", "cluster", {}):
            ours: Row = {"ours": memory(name, 1000), "ours_10x": memory(name, 10_000)}
            yield {"job": f"memory of {job}", "unit": "bytes"} | ours | beside


def allocated() -> int:
    """By glibc's count, which sees both Rust and Python."""

    class Info(ctypes.Structure):
        _fields_ = (("figures", ctypes.c_size_t * 10),)

    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Info
    _, _, _, _, mapped, _, _, in_heap, _, _ = mallinfo().figures
    return int(mapped + in_heap)


if __name__ == "__main__":
    name, count, before = sys.argv[1], int(sys.argv[2]), allocated()
    router = peer_ring(count) if name == "peer" else Router(ring(count) if name == "ring" else cluster(count))
    print(allocated() - before)
