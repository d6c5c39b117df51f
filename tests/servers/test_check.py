"""`shardroute check` on real clusters, and its predictions beside what killing the nodes does."""

import json
import time

from clusters import Cluster
from processes import wait_for

NODE_TIMEOUT = 1000


def check(cli, cluster, *arguments, status=1):
    return json.loads(cli("check", cluster.url, "--json", "--skip", "same_host", *arguments, status=status).stdout)


def found(report, name):
    return [finding for finding in report["findings"] if finding["check"] == name]


def predict_and_kill(cli, cluster, *victims, status):
    outage = check(cli, cluster, *(f"--fail={node.addr}" for node in victims), status=status)["outage"]
    for node in victims:
        node.kill()
    return outage


def is_master(node):
    return node.call("ROLE")[0] == "master"


def served(cluster):
    """The slots whose owner is running and says that the cluster is up."""
    lines = [cluster.view(node)[node.id] for node in cluster.running if cluster.is_up(node)]
    ends = [[int(end) for end in item.split("-")] for line in lines for item in line[8:]]
    return {slot for run in ends for slot in range(run[0], run[-1] + 1)}


def lit(outage):
    return set(range(16384)).difference(*(range(first, last + 1) for first, last in outage["dark_slots"]))


def test_failures_end_as_predicted(servers, cli, flavour):
    options = ["--cluster-require-full-coverage", "no"]
    cluster = Cluster(servers, flavour, 3, 1, node_timeout=NODE_TIMEOUT, options=options)
    (a, b, c), (a2, b2, c2) = cluster.masters, cluster.replicas

    outage = predict_and_kill(cli, cluster, a, status=0)
    assert (outage["majority"], outage["shards"][0]["promotable"], outage["dark_slots"]) == (True, [a2.addr], [])
    wait_for(lambda: is_master(a2) and served(cluster) == lit(outage), "the promotion")
    cluster.settle()
    assert [finding["nodes"] for finding in found(check(cli, cluster), "failed")] == [[a.addr]]

    # A replica that will not stand leaves its master's slots dark, and the rest up.
    b2.call("CONFIG", "SET", "cluster-replica-no-failover", "yes")
    outage = predict_and_kill(cli, cluster, b, status=1)
    assert (outage["shards"][0]["stranded"], outage["cluster_down"]) == ([b2.addr], False)
    wait_for(lambda: all("fail" in cluster.view(node)[b.id][2].split(",") for node in cluster.running), "agreement")
    time.sleep(1.5)
    assert served(cluster) == lit(outage) == {*a.slots, *c.slots}

    # The dead master still counts, so one more ends the majority, and a good replica is of no use.
    outage = predict_and_kill(cli, cluster, c, status=1)
    assert (outage["majority"], outage["voters_left"], outage["cluster_down"]) == (False, 1, True)
    wait_for(lambda: served(cluster) == lit(outage) == set(), "the cluster to stop")
    time.sleep(1.5)
    assert not is_master(c2)
    report = check(cli, cluster)
    assert found(report, "no_majority")
    assert [finding["nodes"] for finding in found(report, "suspected")] == [[c.addr]]


def test_one_dark_shard_stops_a_cluster_by_default(servers, cli, flavour):
    cluster = Cluster(servers, flavour, node_timeout=NODE_TIMEOUT)
    victim = cluster.masters[1]
    outage = predict_and_kill(cli, cluster, victim, status=1)
    assert (outage["majority"], outage["cluster_down"]) == (True, True)
    assert outage["dark_slots"] == [[victim.slots[0], victim.slots[-1]]]
    wait_for(lambda: not served(cluster), "the cluster to stop")


def test_every_node_is_asked_for_its_own_view(servers, cli, flavour):
    cluster = Cluster(servers, flavour, node_timeout=5000)
    a, b, c = cluster.masters
    report = check(cli, cluster, "--skip", "no_replica", status=0)
    assert (report["views"], report["unchecked"]) == (3, [])

    c.call("CLUSTER", "SETSLOT", 6000, "IMPORTING", b.id)
    [migration] = found(check(cli, cluster), "open_migration")
    assert (migration["nodes"], migration["slots"]) == ([b.addr, c.addr], [[6000, 6000]])
    assert "the source is not migrating" in migration["message"]

    a.call("CLUSTER", "DELSLOTS", 7)
    b.call("CONFIG", "SET", "requirepass", "another")
    report = check(cli, cluster)
    assert [finding["nodes"] for finding in found(report, "unreachable")] == [[b.addr]]
    assert [finding["slots"] for finding in found(report, "disagreement")] == [[[7, 7]]]


def test_a_replica_that_never_synced_is_not_counted_on(servers, cli, flavour):
    cluster = Cluster(servers, flavour, node_timeout=NODE_TIMEOUT)
    master, replica = cluster.masters[1], cluster.add("--masterauth", "wrong")
    replica.call("CLUSTER", "REPLICATE", master.id)
    cluster.settle()
    assert found(check(cli, cluster), "replication")[0]["nodes"] == [replica.addr, master.addr]
    outage = predict_and_kill(cli, cluster, master, status=1)
    assert (outage["shards"][0]["promotable"], outage["cluster_down"]) == ([], True)
    wait_for(lambda: not served(cluster), "the cluster to stop")
    time.sleep(1.5)
    assert not is_master(replica)
