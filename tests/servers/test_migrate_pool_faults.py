"""`migrate` and `cleanup` on pools, with a fault at a chosen step."""

import time

import pytest
import traps
from pools import add_replica, grown, replaced
from processes import FLAVOURS, wait_for
from runs import frozen, info, kill_at, relink, restart, unlink
from traps import after

REDIS8 = FLAVOURS[1]


def evicted(pool):
    return [info(node, "stats")["evicted_keys"] for node in pool.nodes]


def limit(server, headroom):
    maxmemory = info(server, "memory")["used_memory"] + headroom
    server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", maxmemory)


def test_a_large_key_does_not_make_the_target_evict(servers, cli, flavour, rng):
    pool = replaced(servers, cli, flavour, count=0)
    pool.put({b"small:%d" % n: b"%0100d" % n for n in range(2000)} | {b"large": rng.randbytes(50 << 20)})
    pool.target.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "100mb")
    run = pool.begin()
    status = run.finish()
    assert evicted(pool) == [0, 0]
    pool.assert_untouched()
    assert (status, "--allow-eviction" in run.said) == (2, True)


def test_a_source_that_is_nearly_full_is_not_made_to_evict(servers, cli, flavour, rng):
    pool = replaced(servers, cli, flavour, count=0)
    pool.put({b"key:%d" % n: rng.randbytes(10_000) for n in range(2000)})
    # The buffer that took those writes is freed in the server's own time.
    pool.source.call("CLIENT", "KILL", "TYPE", "normal")
    limit(pool.source, 500_000)
    status = pool.begin("--copy").finish()
    pool.source.call("CONFIG", "SET", "maxmemory", 0)
    assert evicted(pool) == [0, 0]
    assert status in (0, 2)
    pool.assert_copied() if status == 0 else pool.assert_untouched()


def test_a_cache_that_may_evict_is_filled_when_that_is_allowed(servers, cli, rng):
    pool = replaced(servers, cli, count=0)
    pool.put({b"key:%d" % n: rng.randbytes(10_000) for n in range(1000)})
    limit(pool.target, 4_000_000)
    pool.changes_nothing("migrate")
    run = pool.begin("--allow-eviction")
    # The server may evict the run's own record, which stops it.
    assert run.finish(0, 3) == 0 or "the record of this migration has gone" in run.said, run.said
    pool.target.call("CONFIG", "SET", "maxmemory", 0)
    assert evicted(pool)[1] > 0
    pool.assert_serves(pool.before)


def test_a_target_that_evicts_mid_copy_stops_the_run(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, count=0)
    pool.put({b"key:%d" % n: b"%0100d" % n for n in range(2000)})
    run, trap = pool.hold(after(traps.RESTORE))
    limit(pool.target, -1_000_000)
    wait_for(lambda: evicted(pool)[1], "evictions")
    pool.target.call("CONFIG", "SET", "maxmemory", 0)
    trap.release()
    status = run.finish()
    pool.assert_serves(pool.before)
    assert status == 3
    pool.changes_nothing("cleanup")
    pool.migrate()
    pool.assert_copied()


@pytest.mark.parametrize("step", [traps.DUMP, after(traps.RESTORE)], ids=str)
def test_a_killed_or_interrupted_run_resumes(servers, cli, flavour, step):
    pool = grown(servers, cli, flavour)
    run, trap = pool.hold(step, "--bandwidth", "20kB/s")
    kill_at(trap, run)
    pool.assert_serves(pool.before)
    run, trap = pool.hold(traps.RESTORE, "--bandwidth", "20kB/s")
    run.interrupt()
    trap.release()
    run.finish(3)
    pool.assert_serves(pool.before)
    pool.migrate()
    pool.assert_copied()


def test_a_second_run_is_refused_while_the_first_is_suspended(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    first, trap = pool.hold(traps.RESTORE, "--timeout", 60)
    with frozen(first):
        others = [pool.begin(), pool.begin("--cache"), pool.begin("--abandon", command="cleanup")]
        statuses = [other.finish() for other in others]
    trap.release()
    first.finish()
    pool.assert_serves(pool.after)
    assert (first.process.returncode, statuses) == (0, [2, 2, 2])
    assert all("another run" in other.said for other in others)
    pool.assert_copied()


def test_a_suspended_run_that_lost_its_connections_undoes_nothing(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    first, trap = pool.hold(after(traps.DUMP), "--timeout", 60)
    with frozen(first):
        trap.release()
        for node in pool.nodes:
            for kind in "normal", "pubsub":
                node.call("CLIENT", "KILL", "TYPE", kind)
        pool.migrate()
        pool.cleanup()
        pool.delete(pool.moving_keys(b"string"), pool.after)
    first.finish(2, 3)
    pool.assert_moved()


WRITES = {
    "set": lambda client, key: client.set(key, "newer"),
    "delete": lambda client, key: client.delete(key),
    "expire": lambda client, key: client.expire(key, 50_000),
    "script": lambda client, key: client.eval("redis.call('APPEND', ARGV[1], 'x')", 0, key),
    "flush": lambda client, _: client.flushdb(),
    "swap": lambda client, _: client.swapdb(0, 1),
}


@pytest.mark.parametrize("write", WRITES)
def test_one_write_on_a_connection_of_its_own_stops_the_run(servers, cli, flavour, write):
    pool = replaced(servers, cli, flavour, count=10)
    with pool.source.client(db=1, single_connection_client=True):
        run, trap = pool.hold(traps.RESTORE)
        with pool.source.client() as client:
            WRITES[write](client, b"string:1")
        trap.release()
        run.finish(3)
    pool.changes_nothing("cleanup")


def test_a_key_that_is_deleted_on_its_way_stops_the_run(servers, cli):
    pool = replaced(servers, cli, count=0)
    pool.source.call("FLUSHALL")
    pool.source.call("SET", "key", 1)
    # The first DUMP is the probe of what the target can read.
    run, trap = pool.hold(after(traps.DUMP), nth=2)
    pool.source.call("DEL", "key")
    trap.release()
    run.finish(3)


def test_a_hash_that_is_created_while_other_fields_expire_stops_the_run(servers, cli):
    pool = replaced(servers, cli, REDIS8, count=0)
    run, trap = pool.hold(traps.RESTORE)
    pool.source.call("HSETEX", "brief", "PX", 1, "FIELDS", 1, "field", 1)
    wait_for(lambda: not pool.source.call("EXISTS", "brief"), "a field to expire")
    pool.source.call("HSET", "fresh", "field", 1)
    trap.release()
    run.finish(3)
    assert "fresh" in run.said


def test_a_modules_write_stops_the_run(servers, cli):
    pool = replaced(servers, cli, REDIS8, count=0)
    pool.source.call("VADD", "vectors", "VALUES", 2, 1, 0, "first")
    run, trap = pool.hold(traps.RESTORE, "--copy")
    pool.source.call("VADD", "vectors", "VALUES", 2, 0, 1, "second")
    trap.release()
    run.finish(3)


def test_a_change_to_a_streams_group_is_copied_or_stops_the_run(servers, cli, flavour):
    # Client tracking does not report it.
    pool = replaced(servers, cli, flavour, count=0)
    run, trap = pool.hold(traps.RESTORE, "--copy")
    for n in range(30):
        assert pool.source.client().xack(f"stream:{n}", "group", "1-1") == 1
    pool.expected = pool.held()[pool.source.addr]
    trap.release()
    if run.finish(0, 3) == 3:
        pool.migrate("--on-conflict", "source")
    pool.assert_copied()


def test_keys_deleted_after_a_killed_copy_stay_deleted(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    run, trap = pool.hold(after(traps.RESTORE), "--copy")
    kill_at(trap, run)
    pool.delete(list(pool.held()[pool.target.addr])[::2])
    if pool.begin("--copy").finish(0, 3) == 3:
        pool.migrate("--copy", "--on-conflict", "source")
    pool.assert_copied()


def test_a_target_that_restarts_empty_mid_copy_is_copied_to_again(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    run, _ = pool.hold(traps.RESTORE, "--bandwidth", "100kB/s", nth=3)
    restart(pool.target)
    status = run.finish()
    pool.assert_serves(pool.before)
    assert status == 3
    pool.changes_nothing("cleanup")
    pool.migrate()
    pool.assert_copied()


def test_a_target_that_is_flushed_mid_copy_stops_the_run(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    run, trap = pool.hold(traps.RESTORE, "--bandwidth", "100kB/s", nth=3)
    pool.target.call("FLUSHALL")
    trap.release()
    status = run.finish()
    pool.assert_serves(pool.before)
    assert status == 3
    pool.migrate()
    pool.assert_copied()


def test_a_target_whose_replica_has_no_link_is_refused(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    replica = add_replica(pool, pool.target, flavour)
    unlink(replica)
    wait_for(lambda: info(pool.target, "replication")["connected_slaves"] == 0, "the master to miss its replica")
    assert "replica" in pool.changes_nothing("migrate")
    relink(replica)
    pool.migrate()
    pool.assert_copied()


def test_a_copy_is_not_finished_until_the_targets_replica_has_it(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    replica = add_replica(pool, pool.target, flavour)
    run, trap = pool.hold(traps.RESTORE)
    pool.target.relay.replicating.clear()
    trap.release()
    time.sleep(1)
    assert run.is_running or run.finish() == 3
    pool.target.relay.replicating.set()
    if run.finish(0, 3) == 3:
        pool.migrate()
    assert set(replica.client().keys()) >= set(pool.expected)


def test_a_killed_cleanup_is_resumed_and_cannot_be_abandoned(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    pool.migrate()
    run, trap = pool.hold(after(traps.DELETE), command="cleanup")
    kill_at(trap, run)
    pool.changes_nothing("cleanup", "--abandon")
    pool.changes_nothing("migrate", "--on-conflict", "source", statuses=[0, 2])
    pool.cleanup()
    pool.assert_moved()


def test_a_killed_abandon_is_resumed_and_cannot_be_cleaned_up(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    pool.migrate()
    run, trap = pool.hold(after(traps.DELETE), "--abandon", command="cleanup")
    kill_at(trap, run)
    pool.changes_nothing("cleanup")
    pool.cleanup("--abandon")
    pool.assert_untouched()


def test_a_target_that_restarts_empty_mid_cleanup_stops_it(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, count=0)
    pool.source.client().mset(dict.fromkeys(range(12_000), 1))
    pool.migrate()
    run, trap = pool.hold(after(traps.DELETE), command="cleanup")
    restart(pool.target)
    left = pool.source.call("DBSIZE")
    assert left > 5000
    trap.release()
    run.finish(3)
    # Deletions may have been under way, but not for the whole server.
    assert pool.source.call("DBSIZE") > left / 2


def test_a_dry_run_does_not_make_a_full_source_evict(servers, cli, rng):
    pool = replaced(servers, cli, count=0)
    pool.source.call("FLUSHALL")
    pool.put({b"key:%d" % n: rng.randbytes(2_000_000) for n in range(10)})
    pool.source.call("CLIENT", "KILL", "TYPE", "normal")
    limit(pool.source, 500_000)
    pool.begin("--dry-run").finish(0, 2)
    assert evicted(pool) == [0, 0]
