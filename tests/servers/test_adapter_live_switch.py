"""`migrate --live` under each adapter, with its library's default retries. The switch assigns the new router."""

import json
import subprocess
import sys
import time

import pytest
from live_pools import live
from pools import Pool, topology
from processes import ROOT, wait_for


@pytest.mark.parametrize("adapter", ["blocking", "asyncio", "ioredis"])
def test_no_acknowledged_write_is_lost(servers, cli, request, adapter):
    if adapter == "ioredis":
        program = [request.getfixturevalue("node"), ROOT / "js/test/servers/counting-service.js"]
    else:
        program = [sys.executable, ROOT / "tests/servers/counting_service.py", adapter]
    nodes = servers.redis(3)
    pool = Pool(cli, servers, nodes, topology("jump", nodes[:2]), topology("jump", nodes))
    keys = [key.decode() for key in pool.moves([b"count:%d" % number for number in range(100)])][:6]
    command = [*program, pool.before, pool.after, *keys]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as service:

        def ask(question):
            print(question, file=service.stdin, flush=True)
            return json.loads(service.stdout.readline())

        def switch():
            wait_for(lambda: any(each.client().info()["blocked_clients"] for each in nodes), "a held write")
            ask("switch")
            # As the manual says, a write that was routed just before has to reach its server.
            time.sleep(0.3)

        try:
            wait_for(lambda: all(ask("counts").values()), "the first writes")
            report = live(pool, switch)
            then = ask("counts")
            wait_for(lambda: all(count > then[key] for key, count in ask("counts").items()), "writes after the switch")
            acknowledged = ask("stop")
        finally:
            service.kill()
    assert report["stragglers"]["count"] == 0
    assert {key: int(nodes[2].call("GET", key)) for key in keys} == acknowledged
    pool.cleanup()
