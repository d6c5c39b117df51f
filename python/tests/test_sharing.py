"""Objects that cross threads and processes, and Python code that runs in the middle of a call."""

import contextlib
import os
import pickle
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow
import pytest

from shardroute import Analyzer, CommandTable, Router, analyze, parse_redirect, slot, slot_indexes, slot_many

T = TypeVar("T")

HALF = Router(
    {
        "scheme": "redis-cluster",
        "nodes": [
            {"addr": "a:1", "slots": [[0, 5999]], "replicas": ["r:1"]},
            {"addr": "b:1", "slots": [[6000, 11999]]},
        ],
    }
)


def repickled(value: T) -> T:
    copy: T = pickle.loads(pickle.dumps(value))
    assert type(copy) is type(value)
    return copy


def test_groups_pickle() -> None:
    groups = repickled(HALF.group(["bar", "foo", b"bar"]))
    assert (groups[0].node, groups[0].keys) == (HALF.nodes[0], ["bar", b"bar"])
    assert (groups[0].positions, groups[0].slots) == ([0, 2], [5061, 5061])
    assert (len(groups), groups.unowned.keys, groups.unowned.slots) == (1, ["foo"], [12182])


def test_routes_pickle() -> None:
    for command in [["GET", "bar"], ["MSET", "bar", 1, "b", 2, "c", 3], ["SPUBLISH", "bar", "hello"], ["PING"]]:
        route = HALF.route_command(command)
        assert repr(repickled(route)) == repr(route)
    assert repickled(HALF.route_command(["GET", "bar"])).reader() == "r:1"


@pytest.mark.parametrize(
    "reply", ["MOVED 1 b:1", "ASK 1 ::1:7", "MOVED 1 :7", "ASK 1 ?:7", "MOVED 1 b:0", "TRYAGAIN x"]
)
def test_redirects_pickle(reply: str) -> None:
    redirect = parse_redirect(reply)
    assert redirect is not None
    assert repickled(redirect) == redirect


def test_columns_and_command_tables_pickle() -> None:
    assert repickled(slot_indexes(pyarrow.array(["foo", "bar"]))).tolist() == [12182, 5061]
    table = CommandTable([["my.get", 3, ["readonly"], 2, 2, 1]])
    assert repickled(table).keys(["my.get", "option", "key"]) == [2]


def test_threads_add_to_one_analyzer_at_the_same_time() -> None:
    analyzer = Analyzer(HALF)
    all_are_adding = threading.Barrier(4, timeout=60)

    def keys(worker: int) -> list[str]:
        return [f"{worker}:{number}" for number in range(50)]

    def keys_once_all_are_adding(worker: int) -> Iterator[str]:
        all_are_adding.wait()
        yield from keys(worker)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(analyzer.add, map(keys_once_all_are_adding, range(4))))
    assert analyzer.result()["nodes"] == analyze(HALF, [key for worker in range(4) for key in keys(worker)])["nodes"]


def test_threads_lose_none_of_each_others_counts() -> None:
    analyzer = Analyzer(HALF)
    batches = [[f"key:{number}"] for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(analyzer.add, batches))
    assert analyzer.result()["nodes"] == analyze(HALF, [key for [key] in batches])["nodes"]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded interpreter")
def test_importing_leaves_the_gil_off() -> None:
    subprocess.run([sys.executable, "-c", "import sys, shardroute; assert not sys._is_gil_enabled()"], check=True)


def test_another_thread_may_change_the_list_that_is_being_read() -> None:
    keys: list[str] = []
    done = threading.Event()

    def refill() -> None:
        while not done.is_set():
            # Only the list refers to these strings, so each change frees them.
            keys[:] = [f"{{bar}}{letter}{number}" for letter in "aé" for number in range(1000)]
            del keys[500:]

    with ThreadPoolExecutor(1) as pool:
        refilling = pool.submit(refill)
        try:
            for _ in range(300):
                assert set(slot_many(keys)) <= {slot("bar")}
                with contextlib.suppress(RuntimeError):
                    assert all(key.startswith("{bar}") for group in HALF.group(keys) for key in group.keys)
        finally:
            done.set()
        refilling.result()


def test_a_failed_add_keeps_what_others_added_meanwhile() -> None:
    analyzer = Analyzer(HALF)

    def failing() -> Iterator[str]:
        yield "lost"
        analyzer.add(["bar"])
        raise OSError("the source broke")

    with pytest.raises(OSError, match="broke"):
        analyzer.add(failing())
    assert analyzer.result() == analyze(HALF, ["bar"])


def test_an_error_handler_may_empty_the_list_that_is_being_read() -> None:
    script = """
import codecs, shardroute
keys = [f"user:{number}" for number in range(100)]
expected = shardroute.slot_many([*keys, "?"])
keys.append("\\ud800")
def empty_the_list(error):
    keys.clear()
    return "?", error.end
codecs.register_error("strict", empty_the_list)
assert shardroute.slot_many(keys) == expected
"""
    # The debug allocator overwrites what is freed. The handler cannot be taken back, so this needs its own process.
    subprocess.run([sys.executable, "-c", script], env={**os.environ, "PYTHONMALLOC": "debug"}, check=True)
