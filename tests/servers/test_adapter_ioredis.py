"""`shardroute/ioredis` on real servers: its own tests, and one pool shared with Python and a real nutcracker."""

import json
import subprocess

from processes import ROOT

from adapters import random_script, router_of
from shardroute import Router
from shardroute.redis import ShardedRedis


def run(node, script, *arguments):
    command = [node, ROOT / "js/test/servers" / script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_works_as_the_plain_client_does(node, servers, rng, tmp_path):
    *pool, spare = servers.redis(5, "--unixsocket", "s")
    [doomed] = servers.redis(1, "--unixsocket", "s", password="hunter/2")
    setting = {
        "topology": router_of(pool).to_dict(),
        "spare": spare.addr,
        "socket": str(spare.folder / "s"),
        "doomed": {
            "socket": str(doomed.folder / "s"),
            "addr": doomed.addr,
            "url": doomed.url,
            "pid": doomed.process.pid,
        },
        "script": random_script(rng, 600),
    }
    (tmp_path / "setting.json").write_text(json.dumps(setting))
    run(node, "ioredis.js", tmp_path / "setting.json")


def test_python_node_and_a_real_twemproxy_read_each_others_keys(node, servers, rng):
    pool = servers.redis(4)
    lines = [f"- {server.addr}:{weight}" for weight, server in enumerate(pool, 1)]
    proxy = servers.nutcracker(["redis: true", "redis_db: 3", "hash: murmur", 'hash_tag: "{}"', "servers:", *lines])
    keys = [f"{rng.choice(['user:', 'é', '{tag}'])}{rng.random()}" for _ in range(500)]
    python = ShardedRedis(Router.load(proxy.config), decode_responses=True)
    with python, proxy.client(decode_responses=True) as proxied:
        clients = {"python": python, "twemproxy": proxied}
        previous = None
        # Each of the three reads after each of the others.
        for name in ["python", "node", "twemproxy", "python", "twemproxy", "node", "python"]:
            if name == "node":
                found = json.loads(run(node, "share.cjs", proxy.config, name, *keys))
            else:
                found = clients[name].mget(keys)
                clients[name].mset(dict.fromkeys(keys, name))
            assert found == [previous] * len(keys), name
            previous = name
        assert python.dbsize() == len(keys)
        assert all(client.dbsize() for client in python.clients.values())
