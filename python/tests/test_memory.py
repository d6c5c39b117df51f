"""Routers that are dropped give all their memory back."""

import gc
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from shardroute import Error, Router

PAGES = Path("/proc/self/statm")


def make_and_drop(count):
    """The bytes that the process holds afterwards, and Python's count of its own blocks."""
    for _ in range(count // 2):
        router = Router({"scheme": "modulo", "nodes": ["a:1", "b:1"]})
        assert router.route("foo") is not Router.parse('{"scheme": "jump", "nodes": ["a:1"]}').nodes[0]
    for _ in range(count // 100):
        with pytest.raises(Error):
            Router({"scheme": "modulo", "nodes": []})
    gc.collect()
    return int(PAGES.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"), sys.getallocatedblocks()


@pytest.mark.skipif(not PAGES.exists(), reason="reads Linux's count of resident pages")
def test_a_million_routers_leak_nothing():
    # A new process has no freed memory in which a leak could hide.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        before, after = process.map(make_and_drop, [10_000, 1_000_000])
    assert after[0] - before[0] < 2_000_000
    assert after[1] - before[1] < 1000
