"""`migrate --live`, when the switch, a server, a client or the run itself goes wrong."""

import itertools
import json
import os
import time

import pytest
import redis
import traps
from live_pools import Fleet, Switch, live, repeating
from pools import grown, key_of, replaced
from processes import FLAVOURS, wait_for
from runs import frozen, restart
from traps import after

NO_SWITCH = ["--live", "--switch", "true", "--watch", 0.2]


def fail():
    raise RuntimeError("as the test wants")


def test_a_failed_switch_leaves_the_old_pool_serving_and_can_be_tried_again(servers, cli, flavour, rng):
    pool = grown(servers, cli, flavour)
    fleet = Fleet(pool, rng)
    with fleet.clients:
        fleet.clients.crashes = False
        report = live(pool, fail, status=3)
        assert report["clients"] == "unknown"
        assert "written by the old topology, and none was seen to use the new" in report["stopped"]
        pool.assert_serves(pool.before)
        pool.changes_nothing("cleanup")
        fleet.clients.crashes = True
        live(pool, fleet.switch)
        pool.cleanup()
    pool.assert_moved()


def test_a_switch_that_moved_the_clients_and_then_failed_is_not_overwritten(servers, cli, rng):
    pool = replaced(servers, cli)

    def switch_and_fail():
        pool.put({b"string:1": b"on the new server"}, pool.after)
        fail()

    assert "written by the new topology" in live(pool, switch_and_fail, status=3)["stopped"]
    assert "may have switched" in pool.changes_nothing("migrate", *NO_SWITCH)
    pool.cleanup()
    pool.assert_moved()


def test_a_switch_that_hangs_is_killed_with_all_that_it_started(servers, cli, tmp_path):
    pool = replaced(servers, cli)
    command = f"echo starting; (sleep 2; touch {tmp_path}/late) & sleep 60"
    done = pool.migrate("--live", "--switch", command, "--max-pause", 1.5, "--json", status=3)
    assert "--switch: starting" in done.stderr
    assert "was killed" in json.loads(done.stdout)["stopped"]
    pool.put({b"string:1": b"served"})
    time.sleep(1)
    assert not (tmp_path / "late").exists()


def test_a_switch_does_not_outlive_a_run_that_is_killed(servers, cli, tmp_path):
    pool = replaced(servers, cli)
    run = pool.begin("--live", "--switch", f"touch {tmp_path}/begun; sleep 2; touch {tmp_path}/late")
    wait_for((tmp_path / "begun").exists, "the switch")
    run.kill()
    time.sleep(2.5)
    assert not (tmp_path / "late").exists()


def test_what_a_successful_switch_has_started_goes_on(servers, cli, tmp_path):
    pool = replaced(servers, cli)
    pool.migrate("--live", "--switch", f"(sleep 1; touch {tmp_path}/later) &", "--watch", 0.1)
    wait_for((tmp_path / "later").exists, "the switch's child")


def test_a_watch_that_is_interrupted_is_no_success(servers, cli):
    pool = replaced(servers, cli)
    run = pool.begin("--live", "--switch", "true", "--watch", 60)
    wait_for(lambda: "were held" in run.said, "the switch")
    run.interrupt()
    run.finish(3)
    assert "cut short" in run.said
    assert "Go back with" in pool.changes_nothing("cleanup", "--abandon")


def test_with_no_sign_of_a_switch_an_idle_pool_is_not_cleaned_up(servers, cli):
    pool = replaced(servers, cli)
    live(pool, fail, status=3)
    assert "did not confirm a switch" in pool.changes_nothing("cleanup")


@pytest.mark.parametrize("has_stopped", [False, True], ids=["following", "interrupted"])
def test_clients_that_switch_by_themselves_are_never_overwritten(servers, cli, has_stopped):
    pool = replaced(servers, cli)
    run = pool.begin("--live")
    wait_for(lambda: "caught up" in run.said, "the copy")
    if has_stopped:
        run.interrupt()
        run.finish(3)
    pool.put({b"string:1": b"on the new server"}, pool.after)
    pool.delete([b"string:2"], pool.after)
    run.finish(3)
    assert "may have switched" in pool.changes_nothing("migrate", *NO_SWITCH)
    pool.changes_nothing("migrate", statuses=[3])
    pool.cleanup()
    pool.assert_moved()


def test_a_client_that_switches_during_the_first_copy_is_not_overwritten(servers, cli):
    pool = replaced(servers, cli)
    run, trap = pool.hold(traps.DUMP, *NO_SWITCH, "--bandwidth", "100kB/s", nth=2)
    pool.target.call("SET", "early", 1)
    trap.release()
    run.finish(3)
    pool.changes_nothing("migrate", *NO_SWITCH)
    pool.changes_nothing("migrate", "--on-conflict", "source")
    assert "has not finished" in pool.changes_nothing("cleanup", "--discard-changes")


def test_writes_stay_held_for_a_switch_that_outlasts_one_pause(servers, cli, rng):
    pool = grown(servers, cli)
    fleet = Fleet(pool, rng)
    with fleet.clients:
        report = live(pool, lambda: (time.sleep(4), fleet.switch()))
    assert report["held_seconds"] > report["switch_seconds"] > 4


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_dead_run_holds_writes_for_a_few_seconds_and_is_resumed(servers, cli, flavour, fault):
    pool = grown(servers, cli, flavour)
    switch = Switch(servers, lambda: time.sleep(60))
    run = pool.begin(*switch.options, "--max-pause", 600)
    wait_for(lambda: switch.calls, "the switch")
    key, old, _ = pool.moving(b"string")
    with frozen(run):
        if fault == "kill":
            run.kill()
        # It would time out if the pause were the 600 seconds that were allowed.
        old.connection_pool.connection_kwargs["socket_timeout"] = 8
        old.set(key, b"after the hold")
        run.kill()
    pool.expected[key] = (b"string", b"after the hold", 0)
    pool.changes_nothing("cleanup")
    live(pool)
    pool.cleanup()
    pool.assert_moved()


def test_a_write_that_slips_in_before_the_switch_is_copied(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    run, trap = pool.hold(after(traps.PAUSE), *NO_SWITCH)
    pool.source.call("CLIENT", "UNPAUSE")
    pool.put({b"string:1": b"slipped in"})
    trap.release()
    run.finish(0)
    pool.cleanup()
    pool.assert_moved()


def test_a_held_write_never_runs_after_the_switch(servers, cli, flavour):
    pool = replaced(servers, cli, flavour, "--timeout", 1)
    connection = pool.source.client().connection_pool.make_connection()

    def write():
        connection.send_command("SET", "string:1", "held")
        wait_for(lambda: "flags=b" in pool.source.call("CLIENT", "LIST"), "the write to be held")
        # Long enough for the servers to close our idle connections, which cuts the watch short.
        time.sleep(3.5)

    assert live(pool, write, status=3)["clients"] == "switched"
    with pytest.raises(redis.ConnectionError):
        connection.read_response()
    pool.assert_copied()


STRAGGLERS = {
    "set": ("SET", "string:1", "stale"),
    "create": ("SET", "brand new", "stale"),
    "delete": ("DEL", "string:1"),
    "acknowledge": ("XACK", "stream:1", "group", "1-1"),
}


@pytest.mark.parametrize("write", STRAGGLERS)
def test_one_write_by_the_old_topology_after_the_switch_is_reported(servers, cli, flavour, write):
    pool = replaced(servers, cli, flavour)
    run, trap = pool.hold(after(traps.RELEASE), *NO_SWITCH)
    pool.source.call(*STRAGGLERS[write])
    trap.release()
    run.finish(3)
    assert f"after the switch: 1\n{STRAGGLERS[write][1]}\t{pool.source.addr}" in run.said
    assert "--discard-changes" in pool.changes_nothing("cleanup")


def test_a_late_write_to_a_hash_is_reported_while_other_fields_expire(servers, cli):
    pool = replaced(servers, cli, FLAVOURS[1])
    run, trap = pool.hold(after(traps.RELEASE), *NO_SWITCH)
    pool.source.call("HSETEX", "shardroute:copy:brief", "PX", 1, "FIELDS", 1, "field", 1)
    wait_for(lambda: not pool.source.call("EXISTS", "shardroute:copy:brief"), "a field to expire")
    pool.source.call("HSET", "hash:1", "late", 1)
    trap.release()
    run.finish(3)
    assert "after the switch: 1\nhash:1" in run.said


def test_a_namesake_in_another_database_is_no_straggler(servers, cli):
    pool = replaced(servers, cli)
    run, trap = pool.hold(after(traps.RELEASE), *NO_SWITCH)
    pool.source.client(db=1).pipeline().set("elsewhere", 1).delete("elsewhere").execute()
    trap.release()
    run.finish(0)


def test_a_client_that_has_not_switched_is_named(servers, cli, flavour):
    pool = grown(servers, cli, flavour)
    key, old, _ = pool.moving(b"string")
    addresses = set()

    def write():
        time.sleep(0.01)
        try:
            addresses.add(old.client_info()["addr"])
            old.set(key, "stale")
        except redis.ConnectionError:
            pass

    with repeating(write):
        report = live(pool, status=3)
    assert (report["clients"], list(map(key_of, report["stragglers"]["keys"]))) == ("switched", [key])
    assert report["old_clients"]
    assert set(report["old_clients"]) <= addresses


def test_a_client_on_the_new_topology_stops_the_run_before_any_switch(servers, cli, flavour):
    pool = replaced(servers, cli, flavour)
    switch = Switch(servers)
    run, trap = pool.hold(traps.PAUSE, *switch.options)
    pool.target.call("DEL", "string:1")
    trap.release()
    run.finish(3)
    assert (switch.calls, "by the new topology" in run.said) == (0, True)
    pool.put({b"string:2": b"served"})


def test_a_key_that_changed_and_was_then_deleted_by_the_new_topology_stays_deleted(servers, cli):
    pool = replaced(servers, cli)
    run, trap = pool.hold(traps.PAUSE, *NO_SWITCH)
    pool.put({b"string:1": b"changed"})
    pool.target.call("DEL", "string:1")
    trap.release()
    run.finish(3)
    assert not pool.target.call("EXISTS", "string:1")


def swap_there_and_back(pool):
    pool.source.call("SWAPDB", 0, 1)
    pool.source.call("SWAPDB", 0, 1)


def flush_source(pool, *words):
    pool.source.call(*words)
    pool.expected.clear()
    pool.put({b"after the flush": b"kept"})


def close_connections(node, *kinds):
    for kind in kinds:
        node.call("CLIENT", "KILL", "TYPE", kind)


UPSETS = {
    "flush-source": lambda pool: flush_source(pool, "FLUSHDB"),
    "swap-source": lambda pool: flush_source(pool, "SWAPDB", 0, 1),
    "swap-twice": swap_there_and_back,
    "flush-another-database": lambda pool: pool.source.client(db=3).flushdb(),
    "flush-target": lambda pool: pool.target.call("FLUSHALL"),
    "restart-target": lambda pool: restart(pool.target),
    "drop-tracking": lambda pool: close_connections(pool.source, "pubsub"),
    "drop-everything": lambda pool: [close_connections(node, "normal", "pubsub") for node in pool.nodes],
}


@pytest.mark.parametrize("step", [after(traps.RESTORE), traps.PAUSE], ids=str)
@pytest.mark.parametrize("upset", UPSETS)
def test_a_flush_or_a_dropped_connection_is_made_good_in_the_same_run(servers, cli, flavour, upset, step):
    pool = replaced(servers, cli, flavour, count=10)
    run, trap = pool.hold(step, *NO_SWITCH)
    # A trap dies with its server, and the run would then race these writes to the switch.
    with frozen(run):
        UPSETS[upset](pool)
        if b"string:1" in pool.expected:
            pool.delete([b"string:1"])
            pool.put({b"string:2": b"unseen"})
    trap.release()
    run.finish(0)
    pool.assert_copied()
    pool.cleanup()


def test_a_source_that_comes_back_empty_does_not_take_the_copies_with_it(servers, cli):
    pool = replaced(servers, cli)
    run = pool.begin("--live")
    wait_for(lambda: "caught up" in run.said, "the copy")
    restart(pool.source)
    run.finish(3)
    assert ("may be the only copies" in run.said, "again to resume" in run.said) == (True, False)
    pool.migrate("--on-conflict", "target")
    pool.cleanup()
    pool.assert_moved()


def test_a_target_that_freezes_in_the_drain_does_not_keep_writes_held(servers, cli):
    pool = replaced(servers, cli)
    switch = Switch(servers)
    run, trap = pool.hold(traps.PAUSE, *switch.options, "--max-pause", 1, "--timeout", 60)
    with frozen(pool.target):
        trap.release()
        time.sleep(0.3)
        pool.source.client(socket_timeout=8).set("string:1", "served")
    run.finish(3)
    assert (switch.calls, "was not enough to copy the last changes" in run.said) == (0, True)
    assert "switched no client" in run.said


def test_writes_that_outrun_the_copy_stop_it_without_holding_them(servers, cli):
    pool = replaced(servers, cli, count=0)
    source, switch = pool.source.client(), Switch(servers)
    with repeating(lambda: source.mset({n: os.urandom(100) for n in range(300)})):
        done = pool.migrate(*switch.options, "--bandwidth", "30kB/s", status=3)
    assert (switch.calls, "cannot catch up" in done.stderr, "were held" in done.stderr) == (0, True, False)


def test_a_backlog_has_a_limit(servers, cli):
    pool = replaced(servers, cli, count=10)
    source, counter = pool.source.client(), itertools.count()
    run = pool.begin("--live", "--bandwidth", "100kB/s")
    wait_for(lambda: "caught up" in run.said, "the copy")
    with repeating(lambda: source.mset({b"%02000d" % next(counter): 1 for _ in range(200)})):
        run.finish(3)
    assert "cannot catch up" in run.said
