"""The long forms of the cluster migration's tests."""

import json
import subprocess

import pytest
from processes import wait_for
from resharding import (
    REDIS7,
    REDIS8,
    VALKEY9,
    Resharding,
    Writer,
    add_drain_and_rebalance,
    by_each_protocol,
    kill_at_random,
    lose_a_master,
    meet_a_running_job,
)
from runs import restart


@by_each_protocol
def test_adding_draining_and_rebalancing_with_a_password_and_tls(servers, cli, make_of, protocol):
    add_drain_and_rebalance(Resharding(servers, cli, make_of, replicas=1, password="a secret", tls=True), *protocol)


@by_each_protocol
def test_twenty_five_kills_at_random_moments_lose_nothing(servers, cli, make_of, protocol, rng):
    kill_at_random(Resharding(servers, cli, make_of, replicas=1, keys=30_000), 25, rng, *protocol)


@pytest.mark.parametrize("how", ["kill", "failover"])
@pytest.mark.parametrize("end", ["source", "target"])
@by_each_protocol
def test_losing_a_master_mid_run_loses_nothing(servers, cli, make_of, protocol, rng, end, how):
    lose_a_master(
        Resharding(servers, cli, make_of, replicas=1, keys=20_000, node_timeout=2000), rng, end, how, *protocol
    )


@pytest.mark.parametrize("end", [0, 1], ids=["source", "target"])
@by_each_protocol
def test_a_master_with_no_replica_is_killed_and_restarted(servers, cli, make_of, protocol, end):
    cluster = Resharding(servers, cli, make_of, masters=2, keys=20_000, options=["--appendonly", "yes"])
    source, target = cluster.masters
    cluster.plan_moves((range(1000), source, target))
    run = cluster.launch("--bandwidth", "30kB/s", *protocol, until=lambda: 0 in cluster.owned(target))
    cluster.masters[end].kill()
    assert (run.finish(), cluster.masters[end].addr in run.said) == (3, True)
    restart(cluster.masters[end])
    cluster.migrate(*protocol)
    cluster.verify()


@by_each_protocol
def test_the_bandwidth_holds_and_ctrl_c_leaves_no_slot_open(servers, cli, make_of, protocol):
    cluster = Resharding(servers, cli, make_of, masters=2, keys=8000, size=1000, options=["--rdbcompression", "no"])
    source, target = cluster.masters
    cluster.plan_moves((range(8000), source, target))
    run = cluster.launch("--bandwidth", "1MB/s", *protocol, until=lambda: 0 in cluster.owned(target))
    run.interrupt()
    assert (run.finish(), cluster.marks()) == (3, [])
    held = target.call("DBSIZE")
    report = json.loads(cluster.migrate("--bandwidth", "1MB/s", "--json", *protocol).stdout)
    # No machine is too slow for this bound.
    assert (target.call("DBSIZE") - held) * 1000 / report["seconds"] < 1_100_000
    cluster.verify()


def test_a_host_is_replaced_while_a_master_is_added(servers, cli, flavour):
    cluster = Resharding(servers, cli, flavour, replicas=1, password="a secret")
    old, (heir, new) = cluster.masters[0], cluster.outsiders(2)
    for master in cluster.masters:
        master.call("FUNCTION", "LOAD", "#!lua name=mine\nredis.register_function('one', function() return 1 end)")
    cluster.plan("--replace", f"{old.addr}={heir.addr}", "--add", new.addr)
    heir.call("CONFIG", "SET", "masterauth", "")
    assert "no masterauth" in cluster.refusal()
    heir.call("CONFIG", "SET", "masterauth", "a secret")
    with Writer(cluster):
        cluster.migrate()
    cluster.verify()
    assert new.call("FCALL", "one", 0) == 1


def test_a_redis_job_from_an_earlier_run_is_waited_for(servers, cli):
    cluster = Resharding(servers, cli, REDIS8, options=["--rdb-key-save-delay", 30_000])
    meet_a_running_job(cluster, lambda _, target: target.call("CLUSTER", "MIGRATION", "IMPORT", 0, 499))


# Valkey is left out, since these failovers can make it delete the moved keys by itself, before any run.
@pytest.mark.parametrize("make_of", [REDIS7, REDIS8], ids=lambda flavour: flavour.name)
def test_a_run_resumes_after_both_ends_of_an_open_slot_fail_over(servers, cli, make_of):
    cluster = Resharding(servers, cli, make_of, replicas=1)
    heirs = {replica.master: replica for replica in cluster.replicas[:2]}
    source, target = heirs
    slot = cluster.half_move(source, target)
    cluster.plan_moves((range(slot + 10), source, target))
    for old, heir in heirs.items():
        heir.call("CLUSTER", "FAILOVER")
        wait_for(lambda old=old: not cluster.is_master(old), "the failover")
    cluster.settle()
    cluster.migrate()
    cluster.verify(heirs)


def test_redis_7_moves_to_a_newer_server(servers, cli):
    cluster = Resharding(servers, cli, REDIS7)
    cluster.flavour = REDIS8
    cluster.plan("--add", cluster.outsiders()[0].addr)
    cluster.migrate()
    cluster.verify()


def test_a_node_with_data_or_too_few_databases_and_a_dead_replica_are_refused(servers, cli):
    cluster = Resharding(servers, cli, VALKEY9, masters=2, replicas=1, options=["--cluster-databases", 4])
    [narrow], [used] = cluster.start(1, "--cluster-databases", 2), cluster.start(1, "--enable-debug-command", "yes")
    used.call("DEBUG", "POPULATE", 3)
    cluster.plan("--add", used.addr)
    assert "holds data (3 keys)" in cluster.refusal()
    cluster.masters[0].client(db=3).set("b", 1)
    cluster.plan_moves((cluster.masters[0].slots[:5000], cluster.masters[0], narrow))
    assert "lacks database 3" in cluster.refusal()
    cluster.replicas[0].kill()
    assert "bring this replica back" in cluster.refusal()


def test_memory_does_not_grow_with_the_keys_of_a_slot(servers, cli):
    cluster = Resharding(servers, cli, REDIS7, masters=2, keys=0)
    source, target = cluster.masters
    source.call("EVAL", "for n = 1, 1500000 do redis.call('SET', '{b}' .. n, n) end", 1, "{b}")
    cluster.plan_moves((range(3300, 3301), source, target))
    run = cluster.launch()

    def peak():
        size = subprocess.run(["ps", "-o", "rss=", "-p", str(run.process.pid)], capture_output=True, check=False).stdout
        sizes.append(int(size or 0))
        return not run.is_running

    sizes = []
    wait_for(peak, "the migration", 300)
    run.finish(0)
    assert target.call("CLUSTER", "COUNTKEYSINSLOT", 3300) >= 1_500_000
    assert 0 < max(sizes) < 50_000
