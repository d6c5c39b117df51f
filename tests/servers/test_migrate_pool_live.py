"""`migrate --live` and `--back` on real servers, when nothing fails."""

import contextlib
import itertools
import json
import os
import time

import data
import pytest
import redis
import traps
from clusters import Cluster
from live_pools import NAMES, Fleet, Proxied, Switch, live, repeating
from pools import Pool, grown, replaced, topology, users_contents
from processes import FLAVOURS, SHARDROUTE, wait_for
from runs import Run, info, is_linked

REDIS8 = FLAVOURS[1]


def test_clients_of_a_real_twemproxy_lose_nothing_forward_or_back(servers, cli, flavour, rng):
    site = Proxied(servers, cli, flavour, rng)
    pool = site.pool
    with site.clients:
        assert live(pool, site.switch)["clients"] == "switched"
        pool.assert_serves(pool.after)
        pool.delete(pool.moving_keys(b"set")[:3], pool.after)
        pool.put(dict.fromkeys(pool.moving_keys(b"string"), b"since the switch"), pool.after)
        site.clients.wait_for_answers(30)
        assert live(pool, site.switch_back, "--back")["clients"] == "switched"
        site.clients.wait_for_answers(30)
        pool.cleanup("--abandon")
    pool.assert_untouched()


def test_servers_that_both_give_and_take_are_switched_under_clients(servers, cli, flavour, rng):
    pool = grown(servers, cli, flavour)
    fleet = Fleet(pool, rng)
    with fleet.clients:
        live(pool, fleet.switch)
        fleet.clients.wait_for_answers(30)
        pool.cleanup()
    pool.assert_moved()


def test_no_held_write_slips_in_while_a_held_server_is_written_to(servers, cli, flavour):
    # Each writer always has a deep pipeline of large values waiting, so a drain that let any run would never end.
    pool = grown(servers, cli, flavour, count=0)
    keys = [b"busy:%d" % n for n in range(400)]
    owners, counter = pool.owners(pool.before, keys), itertools.count()

    def write_to(node):
        client = node.client(socket_timeout=60)
        own = [key for key in keys if owners[key] is node]
        return lambda: client.mset({key: b"%02000d" % next(counter) for key in own})

    def compare():
        for event in done, other, third:
            event.set()
        values = {node: dict(zip(keys, node.client().mget(keys), strict=True)) for node in pool.nodes}
        assert all(values[old][key] == values[new][key] for key, (old, new) in moves.items())

    moves = pool.moves(keys)
    first, second, last = map(write_to, pool.nodes[:3])
    with repeating(first) as done, repeating(second) as other, repeating(last) as third:
        assert live(pool, compare, "--max-pause", 30)["stragglers"]["count"] == 0
    pool.cleanup()


def test_a_pool_moves_into_a_cluster_and_back_under_clients(servers, cli, flavour, rng):
    old, cluster = servers.redis(2, flavour=flavour), Cluster(servers, flavour, replicas=1, node_timeout=60_000)
    after = json.loads(cli("show", cluster.url, "--json").stdout)
    pool = Pool(cli, servers, old + cluster.masters, topology("jump", old), after).fill(20)
    fleet = Fleet(pool, rng)
    with fleet.clients:
        live(pool, fleet.switch)
        pool.put(dict.fromkeys(pool.moving_keys(b"string"), b"in the cluster"), pool.after)
        pool.delete(pool.moving_keys(b"list")[:5], pool.after)
        fleet.clients.wait_for_answers(30)
        live(pool, fleet.switch_back, "--back")
        pool.cleanup("--abandon")
    pool.assert_untouched()


def test_a_plan_moves_keys_out_of_a_cluster(servers, cli, flavour):
    cluster, new = Cluster(servers, flavour, node_timeout=60_000), servers.redis(2, flavour=flavour)
    cluster.add()
    before = json.loads(cli("show", cluster.url, "--json").stdout)
    pool = Pool(cli, servers, cluster.masters + new, before, topology("jump", new))
    pool.put({b"key:%d" % n: b"%d" % n for n in range(500)})
    pool.migrate()
    assert pool.verify() == {}
    pool.cleanup()
    pool.assert_moved()


def test_going_back_with_writes_stopped_brings_the_changes_along(servers, cli):
    pool = grown(servers, cli)
    pool.migrate()
    pool.delete(pool.moving_keys(b"hash")[:4], pool.after)
    pool.put({b"new:%d" % n: b"new" for n in range(30)} | {pool.moving_keys(b"string")[0]: b"newer"}, pool.after)
    pool.migrate("--back")
    pool.assert_copied()
    assert pool.verify() == {}
    assert "cleanup --abandon" in pool.changes_nothing("cleanup")

    pool.put({pool.moving_keys(b"string")[1]: b"back on the old"})
    pool.migrate()
    pool.assert_copied()
    pool.cleanup()
    pool.assert_moved()


@pytest.mark.parametrize("mode", [[], ["--live", "--switch", "true", "--watch", 0.1]], ids=["copy", "live"])
def test_after_going_back_a_stray_write_does_not_let_cleanup_take_the_wrong_side(servers, cli, mode):
    pool = replaced(servers, cli)
    pool.migrate(*mode)
    pool.migrate("--back", *mode)
    pool.target.call("SET", "string:1", "stray")
    assert "cleanup --abandon" in pool.changes_nothing("cleanup")


def test_a_confirmed_switch_is_not_abandoned(servers, cli):
    pool = replaced(servers, cli)
    live(pool)
    assert "Go back with" in pool.changes_nothing("cleanup", "--abandon")


def test_going_back_does_not_take_a_shared_servers_other_keys(servers, cli):
    pool = replaced(servers, cli)
    pool.target.client().set("another use", 1)
    pool.migrate()
    assert "had other keys" in pool.changes_nothing("migrate", "--back")


def test_going_back_works_after_the_cleanup_too(servers, cli):
    pool = grown(servers, cli)
    live(pool)
    pool.cleanup()
    assert "nothing left to migrate" in pool.changes_nothing("migrate", "--live", "--switch", "true")
    pool.put({b"new:%d" % n: b"new" for n in range(30)}, pool.after)
    live(pool, lambda: None, "--back")
    pool.cleanup("--abandon")
    pool.assert_untouched()


@pytest.mark.parametrize("mode", [[], ["--live", "--switch", "true"]], ids=["copy", "live"])
def test_going_back_is_refused_where_it_would_overwrite_clients_writes(servers, cli, mode):
    pool = grown(servers, cli)
    pool.begin("--back", *mode).finish(0, 2)
    pool.assert_untouched()

    run, trap = pool.hold(traps.RESTORE)
    run.kill()
    trap.drop()
    assert "nothing to go back from" in pool.changes_nothing("migrate", "--back", *mode)

    pool.migrate()
    pool.put({pool.moving_keys(b"string")[0]: b"a client never switched"})
    assert "--discard-changes" in pool.changes_nothing("migrate", "--back", *mode)


def test_running_it_again_after_the_switch_overwrites_nothing(servers, cli):
    pool = grown(servers, cli)
    live(pool)
    assert live(pool)["keys"] == 0
    pool.delete(pool.moving_keys(b"string")[:1], pool.after)
    assert "may have switched" in pool.changes_nothing("migrate", "--live", "--switch", "true")


def test_other_keys_on_a_new_server_are_refused_and_kept(servers, cli):
    pool = replaced(servers, cli)
    pool.target.client().set("another use", 1)
    assert "another use" in pool.changes_nothing("migrate", "--live", "--switch", "true", "--discard-changes")


STREAM_WRITES = [
    ("XACK", "stream:0", "group", "1-1"),
    ("XGROUP", "CREATE", "stream:1", "second", "$"),
    ("XGROUP", "CREATECONSUMER", "stream:2", "group", "idle"),
    ("XCLAIM", "stream:3", "group", "thief", 0, "1-1"),
    ("XSETID", "stream:4", "99-0"),
    ("XGROUP", "DESTROY", "stream:5", "group"),
    ("XGROUP", "CREATE", "brand new", "group", "$", "MKSTREAM"),
    ("XREADGROUP", "GROUP", "group", "late", "STREAMS", "stream:6", ">"),
]


def test_what_consumer_groups_do_in_the_last_instant_is_copied(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, count=0)
    pool.source.call("XADD", "stream:6", "2-0", "unread", 1)
    run, trap = pool.hold(traps.PAUSE, *Switch(servers).options)
    for words in STREAM_WRITES:
        pool.source.call(*words)
    trap.release()
    run.finish(0)
    assert pool.verify() == {}
    assert [entry[1] for entry in pool.target.call("XPENDING", "stream:6", "group", "-", "+", 9)] == ["reader", "late"]
    assert pool.target.call("TYPE", "brand new") == "stream"
    pool.cleanup()


def test_modules_values_and_fields_ttls_are_followed(servers, cli):
    pool = replaced(servers, cli, REDIS8, count=0)
    pool.source.call("VADD", "vectors", "VALUES", 2, 1, 0, "first")
    pool.source.call("HSET", "fields", "lasting", 1, "brief", 2)
    pool.source.call("ARSET", "array", 5, "first")
    run, trap = pool.hold(traps.PAUSE, *Switch(servers).options)
    pool.source.call("VADD", "vectors", "VALUES", 2, 0, 1, "second")
    pool.source.call("HEXPIRE", "fields", 5000, "FIELDS", 1, "brief")
    pool.source.call("ARSET", "array", 9, "second")
    trap.release()
    run.finish(0)
    assert (pool.target.call("VCARD", "vectors"), pool.target.call("ARGET", "array", 9)) == (2, "second")
    assert 4900 < pool.target.call("HTTL", "fields", "FIELDS", 1, "brief")[0] <= 5000
    pool.cleanup()


def test_a_hash_whose_last_field_has_expired_is_no_part_of_a_checksum(servers, cli):
    pool = replaced(servers, cli, REDIS8, "--enable-debug-command", "yes", count=0)
    pool.source.call("DEBUG", "SET-ACTIVE-EXPIRE", 0)
    pool.source.call("HSETEX", "emptied", "PX", 1, "FIELDS", 1, "field", 1)
    pool.migrate()
    pool.source.call("DEBUG", "SET-ACTIVE-EXPIRE", 1)
    wait_for(lambda: not pool.source.call("EXISTS", "emptied"), "the hash to go")
    pool.cleanup()


def test_keys_that_expire_throughout_are_not_taken_for_clients(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, "--hz", 100)
    source = pool.source.client()
    for n in range(400):
        source.set(f"brief:{n}", n, px=100 + 12 * n)
    expired = info(pool.source, "stats")["expired_keys"]
    assert live(pool, watch=1)["stragglers"]["count"] == 0
    assert info(pool.source, "stats")["expired_keys"] > expired + 20
    wait_for(lambda: not pool.target.client().keys("brief:*"), "the copies to expire", 10)
    pool.cleanup()
    pool.assert_moved()


def test_a_large_busy_key_is_copied_a_few_times_and_whole(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, count=0)
    source = pool.source.client()
    data.write_every_type(source, 0, big=60_000)
    seen = {}

    def stop_writer():
        done.set()
        seen.update(count=pool.source.call("HGET", "big", "count"))

    with repeating(lambda: source.hincrby("big", "count")) as done:
        report = live(pool, stop_writer, "--max-pause", 60)
    assert "large keys" in report["said"]
    assert (pool.target.call("HGET", "big", "count"), pool.target.call("HLEN", "big")) == (seen["count"], 60_001)
    assert report["keys"] <= 30 + 4
    pool.cleanup()


def test_held_servers_with_replicas_do_not_lengthen_the_hold(servers, cli, flavour, rng):
    # A paused master does not ask its replicas to confirm, and they do so unasked only once a second.
    pool = grown(servers, cli, flavour, "--repl-diskless-sync-delay", 0, count=5)
    replicas = [servers.redis(1, "--replicaof", node.host, node.port, flavour=flavour)[0] for node in pool.nodes]
    wait_for(lambda: all(map(is_linked, replicas)), "the replicas' links")
    wait_for(lambda: all(info(node, "replication")["slave0"]["state"] == "online" for node in pool.nodes), "replicas")
    fleet = Fleet(pool, rng)
    with fleet.clients:
        live(pool, fleet.switch)
    for node, replica in zip(pool.nodes, replicas, strict=True):
        assert users_contents(replica.client()) == users_contents(node.client())


def test_it_works_with_passwords_and_tls(servers, cli, monkeypatch, rng):
    tls = servers.certificates()
    old, new = servers.redis(2, password="old secret", tls=tls), servers.redis(1, password="new secret", tls=tls)
    pool = Pool(cli, servers, old + new, topology("modulo", old), topology("modulo", old + new)).fill(10)
    monkeypatch.setenv("REDISCLI_AUTH", "old secret")
    access, fleet = [*tls.options, "--target", new[0].url], Fleet(pool, rng)
    with fleet.clients:
        reports = [live(pool, fleet.switch, *access), live(pool, fleet.switch_back, "--back", *access)]
    assert "secret" not in str(reports)
    pool.cleanup("--abandon", *access)
    pool.assert_untouched()


def test_old_clients_that_are_shut_out_by_their_user_write_nothing_after_the_switch(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    for node in pool.nodes:
        node.call("ACL", "SETUSER", "app-v1", "on", ">secret", "~*", "+@all")
    key, (old, new) = next(iter(pool.moves([b"counter:%d" % n for n in range(20)]).items()))
    client, replies = old.client(username="app-v1", password="secret"), []

    def count_and_retry():
        time.sleep(0.002)
        with contextlib.suppress(redis.ConnectionError):
            replies.append(client.incr(key))

    def shut_out():
        for node in pool.nodes[:3]:
            node.call("ACL", "SETUSER", "app-v1", "off")
            node.call("CLIENT", "KILL", "USER", "app-v1")

    with repeating(count_and_retry):
        live(pool, shut_out)
    assert int(new.call("GET", key)) == replies[-1] == len(replies)
    pool.cleanup()


def test_at_a_terminal_it_follows_until_it_is_told_and_asks_again_after_a_timeout(servers, cli, rng):
    pool = replaced(servers, cli)
    fleet = Fleet(pool, rng)
    keyboard, terminal = os.openpty()
    command = [*SHARDROUTE, "migrate", pool.plan, "--yes", "--live", "--max-pause", 2, "--watch", 0.2]
    with fleet.clients, os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal, "rb"):
        run = Run(servers, command, stdin=terminal)
        wait_for(lambda: "type `hold`" in run.said, "the first question")
        pool.put({b"late": b"while it waits"})
        wait_for(lambda: pool.target.call("GET", "late") and "following: the lag is" in run.said, "the late key")
        keys.write(b"hold\n")
        wait_for(lambda: run.said.count("type `hold`") == 2, "the question again")
        assert "written by the old topology" in run.said
        keys.write(b"hold\n")
        wait_for(lambda: run.said.count("Writes are held. Switch") == 2, "the hold")
        fleet.switch()
        keys.write(b"done\n")
        run.finish(0)
    pool.cleanup()
    pool.assert_moved()


def test_with_no_switch_and_no_terminal_it_follows_until_it_is_interrupted(servers, cli):
    pool = replaced(servers, cli)
    run = pool.begin("--live")
    wait_for(lambda: "caught up" in run.said, "the copy")
    pool.delete([b"string:1"])
    wait_for(lambda: not pool.target.call("EXISTS", "string:1"), "the deletion")
    time.sleep(0.2)
    run.interrupt()
    run.finish(3)
    assert "switched no client" in run.said
    pool.assert_copied()
    assert "did not confirm a switch" in pool.changes_nothing("cleanup")
    pool.put({b"string:2": b"the clients go on"})
    pool.cleanup("--abandon")
    pool.assert_untouched()


def test_a_blank_switch_or_a_server_that_cannot_pause_is_refused(servers, cli):
    pool = replaced(servers, cli, None, "--user", "default", "on", "nopass", "~*", "&*", "+@all", "-client|pause")
    assert "expected a command" in pool.migrate("--live", "--switch", " ", status=2).stderr
    assert "CLIENT PAUSE" in pool.changes_nothing("migrate", "--live", "--switch", "true")


def test_the_test_clients_notice_a_switch_that_loses_writes(servers, cli, rng):
    pool = replaced(servers, cli, count=0)
    fleet = Fleet(pool, rng)
    fleet.clients.write_each()
    pool.migrate()
    fleet.clients.write_each()
    fleet.switch()
    with pytest.raises(AssertionError, match=f"{len(NAMES)} broken histories"):
        fleet.clients.read_back()
