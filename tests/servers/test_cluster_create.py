"""`shardroute new` beside `redis-cli --cluster create`, and routing beside the cluster that it makes."""

import json
import re
import subprocess

import pytest
from processes import program, wait_for

import shardroute


def create(nodes, replicas, answer):
    command = [program("redis-cli"), "--cluster", "create", *(node.addr for node in nodes)]
    command += ["--cluster-replicas", str(replicas)]
    return subprocess.run(command, input=answer, capture_output=True, text=True, timeout=120, check=False).stdout


# At 78 masters, single and double precision first part ways.
@pytest.mark.parametrize(("count", "replicas"), [(7, 1), (78, 0)])
def test_new_splits_slots_as_redis_cli_proposes(servers, cli, count, replicas):
    nodes = servers.redis(count, "--cluster-enabled", "yes")
    proposed = re.findall(r"M: \w+ (\S+)\s+slots:\[(\d+)-(\d+)\]", create(nodes, replicas, "no\n"))
    ours = json.loads(cli("new", "redis-cluster", *(node.addr for node in nodes), "--replicas", replicas).stdout)
    assert [(node["addr"], *map(str, node["slots"][0])) for node in ours["nodes"]] == proposed


def test_a_saved_reply_routes_to_the_node_that_takes_the_key(servers, rng):
    nodes = servers.redis(3, "--cluster-enabled", "yes")
    create(nodes, 0, "yes\n")
    clients = {node.addr: node.client() for node in nodes}
    wait_for(lambda: all(c.cluster("info")["cluster_state"] == "ok" for c in clients.values()), "the cluster")
    reply = subprocess.check_output([program("redis-cli"), "-p", str(nodes[0].port), "cluster", "nodes"])
    router = shardroute.Router.parse(reply)
    for key in (bytes(rng.choices(b"ab{}\0\xff", k=rng.randrange(40))) for _ in range(1000)):
        owner = clients[router.route(key).addr]
        assert owner.set(key, 1)
        assert owner.execute_command("CLUSTER KEYSLOT", key) == shardroute.slot(key)
