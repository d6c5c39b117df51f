"""A service that increments each key in a loop, by commands, pipelines and transactions, and counts the replies.

Usage: counting_service.py blocking|asyncio OLD NEW KEY... It answers `counts`, `switch` and `stop` with the counts.
"""

import asyncio
import contextlib
import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import redis

from shardroute import Router
from shardroute.redis import AsyncShardedRedis, ShardedRedis

kind, old, new, *keys = sys.argv[1:]
client = (AsyncShardedRedis if kind == "asyncio" else ShardedRedis)(Router.load(old))
counts = dict.fromkeys(keys, 0)
stopped = threading.Event()
loop = asyncio.new_event_loop()
WAYS = [
    client.incr,
    lambda key: client.pipeline(transaction=False).incr(key).execute(),
    lambda key: client.pipeline().incr(key).execute(),
]


def count(key, increment):
    while not stopped.is_set():
        with contextlib.suppress(redis.ConnectionError):
            reply = increment(key)
            if kind == "asyncio":
                asyncio.run_coroutine_threadsafe(reply, loop).result()
            counts[key] += 1
        time.sleep(0.005)


threading.Thread(target=loop.run_forever, daemon=True).start()
threads = ThreadPoolExecutor(len(keys))
writers = [threads.submit(count, key, WAYS[at % len(WAYS)]) for at, key in enumerate(keys)]
for request in map(str.strip, sys.stdin):
    if request == "switch":
        client.router = Router.load(new)
    elif request == "stop":
        stopped.set()
        for writer in writers:
            writer.result()
    print(json.dumps(counts), flush=True)
stopped.set()
