"""What `migrate` and `cleanup` do with a cluster's replicas and drained masters."""

import json

import pytest
from processes import SHARDROUTE, wait_for
from resharding import Resharding, by_each_protocol, key_count
from runs import Run, catch_up, info, is_linked


def full_syncs(masters):
    return [info(master, "stats")["sync_full"] for master in masters]


def assert_retired(cluster, nodes):
    """They are forgotten and reset. From here on, they are no part of `cluster`."""
    cluster.nodes = [node for node in cluster.nodes if node not in nodes]
    for node in cluster.nodes:
        assert set(cluster.view(node)) == {other.id for other in cluster.nodes}
    assert [(len(cluster.view(node)), key_count(node)) for node in nodes] == [(1, 0)] * len(nodes)


def plan_replicas(cluster, replicas):
    """A plan that moves no slot, and leaves each master with these replicas."""
    after = cluster.plan()["before"]
    for node in after["nodes"]:
        [master] = [master for master in replicas if master.addr == node["addr"]]
        node["replicas"] = [replica.addr for replica in replicas[master]]
    file = cluster.file.with_name("after.json")
    file.write_text(json.dumps(after))
    cluster.plan(file)


@by_each_protocol
def test_a_drained_master_is_retired_with_no_full_resync(servers, cli, make_of, protocol, rng):
    cluster = Resharding(servers, cli, make_of, replicas=1, keys=1000)
    drained, *serving = cluster.masters
    its_replica = cluster.replica_of(drained)
    cluster.plan("--remove", drained.addr)
    synced = full_syncs(serving)
    state = cluster.state()
    cluster.cleanup(status=2)
    assert cluster.state() == state

    with cluster.clients(rng, range(0, 16384, 7)):
        cluster.migrate(*protocol)
    cluster.settle()
    cluster.verify()
    assert cluster.is_master(drained)
    assert cluster.line(its_replica)[3] == drained.id

    state = cluster.state()
    cluster.cleanup("--dry-run")
    assert cluster.state() == state
    cluster.cleanup()
    assert_retired(cluster, [drained, its_replica])
    cluster.cleanup()
    cluster.verify()
    assert full_syncs(serving) == synced


def test_cleanup_leaves_a_drained_master_that_has_been_given_slots_again(servers, cli, flavour):
    cluster = Resharding(servers, cli, flavour, keys=1000)
    drained, serving, _ = cluster.masters
    cluster.plan("--remove", drained.addr)
    cluster.migrate()
    stale = cluster.file.read_text()
    cluster.plan_moves((serving.slots[:100], serving, drained))
    cluster.migrate()
    current = cluster.file.read_text()
    cluster.file.write_text(stale)
    cluster.cleanup(status=2)
    cluster.file.write_text(current)
    cluster.verify()


@pytest.fixture
def cluster(servers, cli, flavour):
    return Resharding(servers, cli, flavour, replicas=1, keys=1000)


def test_a_replica_is_moved_to_the_master_that_the_plan_gives_it(cluster):
    (a, b, c), (of_a, of_b, of_c) = cluster.masters, cluster.replicas
    plan_replicas(cluster, {a: [of_b], b: [of_a], c: [of_c]})
    untouched = full_syncs([c])
    cluster.migrate()
    assert [cluster.line(replica)[3] for replica in (of_a, of_b, of_c)] == [b.id, a.id, c.id]
    assert all(map(is_linked, cluster.replicas))
    catch_up(of_a, b)
    assert key_count(of_a) == key_count(b)
    synced = full_syncs(cluster.masters)
    cluster.migrate()
    assert (full_syncs(cluster.masters), full_syncs([c])) == (synced, untouched)
    cluster.settle()
    cluster.verify()


def test_a_new_replica_is_added_and_a_dropped_one_is_taken_out(cluster):
    (a, b, c), (of_a, of_b, of_c) = cluster.masters, cluster.replicas
    [new] = cluster.start()
    plan_replicas(cluster, {a: [new], b: [of_b], c: [of_c]})
    cluster.nodes.append(new)
    cluster.migrate()
    assert (cluster.line(new)[3], is_linked(new)) == (a.id, True)
    assert_retired(cluster, [of_a])
    wait_for(lambda: info(a, "replication")["connected_slaves"] == 1, "the dropped replica to go")
    cluster.verify()


def test_a_dropped_replica_that_has_become_the_master_is_left(cluster):
    (a, b, c), (of_a, of_b, of_c) = cluster.masters, cluster.replicas
    plan_replicas(cluster, {a: [], b: [of_b], c: [of_c]})
    cluster.fail_over(a)
    cluster.settle()
    cluster.begin().finish(0, 2)
    Run(cluster.servers, [*SHARDROUTE, "cleanup", cluster.file, "--yes"]).finish(0, 2)
    cluster.verify({a: of_a})
