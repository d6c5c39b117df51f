"""`migrate` on real clusters, with a fault at a chosen step. tests/release has each fault at every step."""

import contextlib
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import data
import pytest
import traps
from cluster_faults import (
    MAX_PAUSE,
    SLACK,
    Move,
    fail_a_master_over_at,
    kill_the_run_at,
    lose_a_master_at,
    seconds_to_write,
    stall_the_target_as_it_takes_a_job,
    suspend_the_run_at,
)
from processes import wait_for
from resharding import REDIS7, REDIS8, VALKEY9, by_atomic_jobs, by_each_protocol, by_hand_over, slot_of, tags
from runs import Run, catch_up, frozen, kill_at, relink, remove_import_marks, restart, unlink
from traps import Trap, after


@pytest.fixture
def make(servers, cli, make_of, protocol):
    return lambda **options: Move(servers, cli, make_of, protocol, **options)


@by_atomic_jobs
def test_writes_survive_a_target_that_stalls_as_it_takes_a_job(make, rng):
    stall_the_target_as_it_takes_a_job(make(node_timeout=60_000), rng, 13)


@by_atomic_jobs
def test_a_source_resumes_its_writes_soon_after_its_target_dies_in_the_switch(make):
    cluster = make(node_timeout=60_000)
    run, _ = cluster.hold(traps.END_JOB)
    cluster.target.kill()
    assert seconds_to_write(cluster.source) < MAX_PAUSE + SLACK
    run.finish(3)


@by_each_protocol
def test_a_frozen_new_master_does_not_silence_the_others(make, protocol):
    cluster = make(node_timeout=60_000)
    sources, [new] = cluster.masters, cluster.outsiders()
    for source in sources[1:]:
        cluster.fill(source, source.slots[:100])
    cluster.plan_moves(*((source.slots[:100], source, new) for source in sources))
    run, trap = cluster.hold(traps.COPY)
    with frozen(new):
        trap.release()
        for _ in range(10):
            assert max(map(seconds_to_write, sources)) < MAX_PAUSE + SLACK
            time.sleep(0.3)
    cluster.see_through(run, *protocol)
    cluster.verify()


@by_each_protocol
def test_a_target_whose_replica_has_no_link_is_given_nothing(make, protocol):
    cluster = make(replicas=1)
    heir = cluster.replica_of(cluster.target)
    catch_up(heir, cluster.target)
    unlink(heir)
    run = cluster.begin(*protocol)
    status = run.finish()
    cluster.target.kill()
    cluster.promote(heir, "FORCE")
    cluster.verify_data()
    assert (status, heir.addr in run.said) == (2, True)


@by_hand_over
def test_a_replica_that_loses_its_link_stops_the_run(make, protocol):
    cluster = make(replicas=1)
    replica = cluster.replica_of(cluster.target)
    run, trap = cluster.hold(traps.RESTORE)
    unlink(replica)
    trap.release()
    run.finish(3)
    assert cluster.owned(cluster.source) >= set(cluster.slots)
    relink(replica)
    cluster.migrate(*protocol)
    cluster.verify()


@by_each_protocol
def test_a_script_that_writes_to_an_undeclared_key_loses_nothing(make, protocol, rng):
    cluster = make(masters=2)
    with cluster.clients(rng, cluster.slots, scripted=True):
        cluster.migrate("--bandwidth", "50kB/s", *protocol)
    cluster.verify()


@by_hand_over
def test_changes_that_tracking_does_not_report_are_carried(make, protocol):
    cluster = make(masters=2)
    key, source = b"jobs" + tags()[0], cluster.source.client()
    source.xadd(key, {"field": 1}, id="1-1")
    source.xgroup_create(key, "group", id=0)
    run, trap = cluster.hold(traps.PAUSE, "source")
    source.xreadgroup("group", "reader", {key: ">"})
    cluster.expected |= data.read(source, {key: b"stream"})
    trap.release()
    run.finish(0)
    cluster.verify()


@by_hand_over
def test_a_target_that_dies_as_it_takes_a_slot_loses_nothing(make, protocol, rng):
    cluster = make(replicas=1, node_timeout=2000)
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, _ = cluster.hold(after(traps.ASSIGN), "target")
        with cluster.losing(cluster.target, clients, lagging=False):
            # Long enough for a heartbeat from the source, which a replica may take for a claim to the slot.
            time.sleep(1.2)
        cluster.see_through(run, *protocol)
    cluster.verify(cluster.heirs)


def restart_hearing_first_from(cluster, node, first):
    with contextlib.ExitStack() as stack:
        for other in cluster.running:
            if other is not first:
                stack.enter_context(frozen(other))
        restart(node)
        time.sleep(0.5)


def test_a_valkey_target_that_died_in_a_copy_has_to_rejoin_before_its_slots_move(servers, cli, rng):
    cluster = Move(servers, cli, VALKEY9, ["--classic"], replicas=1)
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, trap = cluster.hold(after(traps.RESTORE), "target")
        with cluster.losing(cluster.target, clients, lagging=False):
            pass
        trap.release()
        run.finish(3)
        again = cluster.begin(*cluster.protocol)
        again.finish(2)
        assert f"CLUSTER FORGET {cluster.target.id}" in again.said
        restart_hearing_first_from(cluster, cluster.target, cluster.source)
        wait_for(lambda: not cluster.is_master(cluster.target), "the old target to become a replica")
        cluster.heal()
        cluster.migrate(*cluster.protocol)
    cluster.verify(cluster.heirs)


@pytest.mark.parametrize("is_advice_followed", [True, False])
def test_a_dead_valkey_target_takes_its_shard_back_unless_its_marks_are_removed(servers, cli, rng, is_advice_followed):
    cluster = Move(servers, cli, VALKEY9, ["--classic"], replicas=1)
    run, trap = cluster.hold(after(traps.RESTORE), "target")
    with cluster.losing(cluster.target, cluster.clients(rng, cluster.slots), lagging=False):
        pass
    trap.release()
    run.finish(3)
    # After a death in the switch, only the dead server has the marks.
    for slot in range(40):
        cluster.heirs[cluster.target].call("CLUSTER", "SETSLOT", slot, "STABLE")
    assert f"Before you start {cluster.target.addr} again" in cluster.migrate(*cluster.protocol).stderr
    if is_advice_followed:
        remove_import_marks(cluster.target)
    restart_hearing_first_from(cluster, cluster.target, cluster.source)
    loser = cluster.target if is_advice_followed else cluster.heirs[cluster.target]
    wait_for(
        lambda: not cluster.is_master(loser) or 6000 not in cluster.owned(loser),
        "one of the two masters to give way",
        10,
    )


def test_a_mark_that_only_a_valkey_replica_has_is_cleared(servers, cli):
    cluster = Move(servers, cli, VALKEY9, ["--classic"], replicas=1)
    cluster.migrate(*cluster.protocol)
    replica = cluster.replica_of(cluster.target)
    # It starts from the dump of its first sync, and replays the marks of the run, which gossip had cleared.
    replica.kill()
    restart(replica)
    cluster.heal()
    wait_for(cluster.marks, "the replica to replay the marks")
    assert "warning" not in cluster.migrate(*cluster.protocol).stderr
    cluster.verify()


def test_a_source_takes_slots_back_with_an_epoch_above_any_that_its_dead_target_saved(servers, cli, rng):
    cluster = Move(servers, cli, REDIS7, [], replicas=1)
    run, trap = cluster.hold(traps.ASSIGN, "target")
    with cluster.losing(cluster.target, cluster.clients(rng, cluster.slots), lagging=False):
        pass
    trap.release()
    run.finish(3)
    assert 0 in cluster.owned(cluster.source)
    source_epoch, heir_epoch = (int(cluster.line(node)[6]) for node in (cluster.source, cluster.heirs[cluster.target]))
    assert source_epoch > heir_epoch


@by_each_protocol
def test_copies_on_a_sources_lagging_replica_do_not_come_back(make, protocol, rng):
    cluster = make(replicas=1)
    heir = cluster.replica_of(cluster.source)
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, trap = cluster.hold(traps.MARK if protocol else traps.START_JOB)
        with cluster.losing(cluster.source, clients):
            trap.release()
            time.sleep(1)
        cluster.see_through(run, *protocol)
        time.sleep(0.5)
        cluster.plan_moves((cluster.slots, cluster.target, heir))
        cluster.migrate(*protocol)
    cluster.verify(cluster.heirs)


@by_hand_over
def test_no_copies_stay_on_a_replica_that_missed_the_last_deletions(make, protocol, rng):
    cluster = make(replicas=1)
    run, trap = cluster.hold(traps.DELETE, "source")
    with cluster.losing(cluster.source, cluster.clients(rng, cluster.slots)):
        trap.release()
        time.sleep(1)
    cluster.see_through(run, *protocol)
    cluster.verify(cluster.heirs)


@by_hand_over
def test_a_replica_that_is_slow_to_delete_the_copies_gets_a_warning(make, protocol):
    cluster = make(replicas=1)
    run, trap = cluster.hold(traps.DELETE, "source")
    cluster.source.relay.replicating.clear()
    trap.release()
    run.finish(0)
    assert f"a replica of {cluster.source.addr} has not confirmed" in run.said
    cluster.source.relay.replicating.set()
    cluster.verify()


@by_hand_over
def test_a_source_that_dies_having_given_its_slots_up_loses_nothing(make, rng):
    lose_a_master_at(make(replicas=1), rng, "source", traps.ASSIGN, "target")


@by_each_protocol
def test_a_source_that_is_failed_over_after_a_kill_still_has_every_key(make, make_of, protocol, rng):
    if make_of is REDIS8 and not protocol:
        pytest.skip("Redis 8.8 can fail an assertion of its own when the source of a job is failed over by hand")
    cluster = make(replicas=1)
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, trap = cluster.hold(after(traps.COPY))
        run.kill()
        trap.release()
        heir = cluster.fail_over(cluster.source)
        clients.wait_for_answers(30)
        cluster.heal()
        cluster.migrate(*protocol)
    cluster.verify({cluster.source: heir})


@by_hand_over
def test_a_source_that_is_failed_over_mid_copy_loses_nothing(make, rng):
    fail_a_master_over_at(make(replicas=1), rng, "source", traps.DUMP, "source")


@by_hand_over
def test_a_key_deleted_after_its_copy_timed_out_stays_deleted(make, protocol):
    cluster = make(masters=2, node_timeout=200_000)
    run, trap = cluster.hold(traps.RESTORE, "target", "--timeout", 1)
    with frozen(cluster.target):
        trap.release()
        with frozen(run):
            # The source must answer while the copy is outstanding, or have given up on it.
            source = cluster.source.client(socket_timeout=90)
            for key in cluster.moving[::2]:
                assert source.delete(key) == 1
                del cluster.expected[key]
        run.finish(3)
    cluster.migrate(*protocol)
    cluster.verify()


@by_hand_over
@pytest.mark.parametrize("mark", ["kept", "cleared"])
def test_the_copies_of_a_killed_run_are_not_taken_for_keys_that_had_moved(make, protocol, mark):
    cluster = make(masters=2)
    cluster.kill_run_at(after(traps.RESTORE), "target")
    if mark == "cleared":
        for slot in cluster.slots:
            cluster.target.call("CLUSTER", "SETSLOT", slot, "STABLE")
    cluster.delete(cluster.moving[::2])
    cluster.put(cluster.source, dict.fromkeys(cluster.moving[1::4], b"newer"))
    cluster.migrate(*protocol)
    cluster.verify()


@by_hand_over
def test_the_hidden_copies_of_a_killed_run_do_not_come_back_with_their_slots(make, protocol):
    cluster = make(masters=2)
    cluster.kill_run_at(traps.DELETE, "source")
    given = sorted(cluster.owned(cluster.target) & set(cluster.slots))
    cluster.delete([key for key in cluster.moving[::2] if slot_of(key) in given])
    forward = cluster.file.read_text()
    cluster.plan_moves((given, cluster.target, cluster.source))
    if cluster.begin(*protocol).finish(0, 2) == 2:
        cluster.file.write_text(forward)
        cluster.migrate(*protocol)
    cluster.verify()


@by_hand_over
def test_a_target_that_dies_ahead_of_its_replica_loses_nothing(make, protocol, rng):
    cluster = make(replicas=1)
    with cluster.clients(rng, cluster.slots, crashes=True) as clients:
        run, trap = cluster.hold(traps.MARK)
        with cluster.losing(cluster.target, clients):
            trap.release()
            time.sleep(1)
        cluster.see_through(run, *protocol)
    cluster.verify(cluster.heirs)


@by_atomic_jobs
def test_a_target_that_dies_ahead_of_its_replica_loses_one_job_and_the_run_names_its_slots(make, rng):
    cluster = make(replicas=1)
    run, trap = cluster.hold(traps.RUN_JOB, None, "--bandwidth", "100kB/s")
    with cluster.losing(cluster.target, cluster.clients(rng, cluster.slots)):
        trap.release()
        wait_for(lambda: cluster.owned(cluster.target) & set(cluster.slots), "the first job")
        # Time for more jobs, in a run that does not wait for the replica.
        time.sleep(1.5)
    status = run.finish()
    lost = {slot_of(key) for key in cluster.differences() if key in cluster.expected}
    assert lost, "the server no longer loses the job, so the run need not warn of it"
    assert status == 3, f"{len(lost)} slots were lost, with exit {status}"
    [warning] = [line for line in run.said.splitlines() if "may be lost" in line]
    listed = re.search(r"slots? ((?:\d+(?:-\d+)?(?:, | and )?)+)", warning)[1]
    ranges = re.findall(r"(\d+)(?:-(\d+))?", listed)
    named = {slot for first, last in ranges for slot in range(int(first), int(last or first) + 1)}
    assert lost <= named < set(cluster.slots)


@by_each_protocol
def test_a_key_too_large_for_its_target_does_not_stop_a_run_half_way(make, protocol, rng):
    cluster = make(masters=2)
    [key] = cluster.put(cluster.source, {b"large" + tags()[50]: rng.randbytes(2_000_000)})
    cluster.target.call("CONFIG", "SET", "proto-max-bulk-len", "1mb")
    dry_run = cluster.begin("--dry-run", *protocol)
    # A job may get round the limit. Whatever the dry run passes must finish.
    if dry_run.finish(0, 2) == 2:
        assert key.decode() in dry_run.said
        assert key.decode() in cluster.refusal(*protocol)
        cluster.target.call("CONFIG", "SET", "proto-max-bulk-len", "512mb")
    cluster.migrate(*protocol)
    cluster.verify()


@by_hand_over
@pytest.mark.parametrize(("step", "end"), [(after(traps.PAUSE), "source"), (traps.ASSIGN, "target")], ids=str)
def test_a_run_killed_while_it_holds_writes_lets_them_go_and_is_resumed(make, rng, step, end):
    kill_the_run_at(make(masters=2), rng, step, end)


@by_hand_over
@pytest.mark.parametrize("step", [after(traps.PAUSE), traps.GIVE], ids=str)
def test_a_run_suspended_until_its_pause_has_lapsed_loses_no_write(make, rng, step):
    suspend_the_run_at(make(masters=2), rng, step, "source")


@by_hand_over
@pytest.mark.parametrize("step", [after(traps.PAUSE), traps.GIVE], ids=str)
def test_writes_let_in_by_someone_elses_unpause_are_kept(make, protocol, rng, step):
    cluster = make(masters=2)
    with cluster.clients(rng, cluster.slots) as clients:
        run, trap = cluster.hold(step, "source")
        cluster.source.call("CLIENT", "UNPAUSE")
        clients.wait_for_answers(20)
        trap.release()
        cluster.see_through(run, *protocol)
    cluster.verify()


@by_atomic_jobs
def test_someone_elses_unpause_does_not_harm_a_job(make, rng):
    cluster = make(masters=2)
    with cluster.clients(rng, cluster.slots):
        run, trap = cluster.hold(traps.END_JOB)
        cluster.source.call("CLIENT", "UNPAUSE")
        time.sleep(0.5)
        trap.release()
        cluster.see_through(run)
    cluster.verify()


@by_each_protocol
def test_a_second_run_is_refused_while_the_first_is_suspended(make, protocol, rng):
    cluster = make()
    with cluster.clients(rng, cluster.slots):
        run, trap = cluster.hold(traps.COPY)
        with frozen(run):
            trap.release()
            assert "another run" in cluster.migrate(*protocol, status=2).stderr
            first, cluster.file = cluster.file, cluster.file.with_name("other.json")
            cluster.plan_moves((range(200, 300), cluster.source, cluster.masters[2]))
            assert "another run" in cluster.migrate(*protocol, status=2).stderr
            cluster.file = first
        cluster.see_through(run, *protocol)
    cluster.verify()


@by_each_protocol
def test_settings_are_shown_in_the_dry_run_and_put_back_after_a_kill(make, protocol):
    # Values that are not the defaults, which a rerun could otherwise guess.
    cluster = make(masters=2, options=["--repl-timeout", 47])
    for node in cluster.nodes:
        for name in {"cluster-slot-migration-write-pause-timeout", "cluster-manual-failover-timeout"}:
            if name in cluster.first_settings[node]:
                node.call("CONFIG", "SET", name, 7001)
        cluster.first_settings[node] = cluster.settings(node)
    cluster.plan_moves((cluster.source.slots, cluster.source, cluster.target))
    before = cluster.state()
    shown = cluster.migrate("--dry-run", *protocol)
    assert cluster.state() == before
    cluster.kill_run_at(traps.COPY)
    changed = cluster.changed_settings()
    assert changed
    assert [name for name in changed if name not in shown.stdout + shown.stderr] == []
    # The second run finds the first one's values, and must not keep those as the ones to put back.
    run, trap = cluster.set_trap(cluster.nodes, traps.COPY, 1)
    if trap.springs(run):
        kill_at(trap, run)
    cluster.migrate(*protocol)
    cluster.verify()


@by_each_protocol
def test_a_slot_that_redis_cli_left_open_is_finished(make, protocol, servers, rng):
    cluster = make(masters=2)
    ends = ["--cluster-from", cluster.source.id, "--cluster-to", cluster.target.id]
    reshard = ["--cluster", "reshard", cluster.source.addr, *ends, "--cluster-slots", 100, "--cluster-pipeline", 2]
    with cluster.clients(rng, range(3)) as clients:
        trap = Trap([cluster.source], after(traps.Step("migrate", traps.sent("MIGRATE"))), nth=2)
        kill_at(trap, Run(servers, [cluster.flavour.program("cli"), *reshard, "--cluster-yes"]))
        assert len(cluster.marks()) == 2
        clients.wait_for_answers(20)
        assert json.loads(cluster.migrate("--json", *protocol).stdout)["slots"] == 100
    cluster.verify()


@by_hand_over
@pytest.mark.parametrize("policy", ["allkeys-lfu", "allkeys-lru"])
def test_a_key_is_as_hot_or_as_idle_on_its_new_master(make, protocol, policy):
    cluster = make(masters=2, options=["--maxmemory-policy", policy])
    key, source = cluster.moving[0], cluster.source.client()
    measure = "FREQ" if policy == "allkeys-lfu" else "IDLETIME"
    source.execute_command("RESTORE", key, 0, source.dump(key), "REPLACE", measure, 200)
    cluster.migrate(*protocol)
    assert 190 < cluster.target.call("OBJECT", measure, key) < 256


@by_hand_over
def test_a_target_that_is_flushed_mid_copy_is_not_given_the_slots(make, protocol):
    cluster = make(masters=2)
    run, trap = cluster.hold(after(traps.RESTORE), "target")
    cluster.target.call("FLUSHALL")
    cluster.expected = {key: value for key, value in cluster.expected.items() if slot_of(key) in cluster.source.slots}
    trap.release()
    cluster.see_through(run, *protocol)
    cluster.verify()


@by_hand_over
def test_no_key_outlives_a_flush_of_the_whole_cluster(make, protocol):
    cluster = make(masters=2)
    run, trap = cluster.hold(traps.RESTORE, "target")
    for master in cluster.target, cluster.source:
        master.call("FLUSHALL")
    cluster.expected = {}
    trap.release()
    cluster.see_through(run, *protocol)
    cluster.verify()


def test_the_last_key_of_a_database_stays_deleted(servers, cli):
    cluster = Move(servers, cli, VALKEY9, ["--classic"], masters=2, options=["--cluster-databases", 4])
    key = b"lock" + tags()[0]
    cluster.source.client(db=1).set(key, 1)
    run, trap = cluster.hold(traps.PAUSE, "source")
    assert cluster.source.client(db=1).delete(key) == 1
    trap.release()
    run.finish(0)
    assert cluster.target.client(db=1).get(key) is None
    cluster.verify()


@by_hand_over
def test_a_key_of_a_half_moved_slot_that_is_deleted_while_the_target_stalls_stays_deleted(make, protocol):
    cluster = make(masters=2, node_timeout=60_000)
    slot = cluster.half_move(cluster.source, cluster.target)
    key = cluster.source.client().execute_command("CLUSTER", "GETKEYSINSLOT", slot, 1)[0]
    redis_py = cluster.client(socket_timeout=30)
    run, trap = cluster.hold(traps.Step("migrate", traps.sent("MIGRATE")), "source", "--timeout", 2)
    with ThreadPoolExecutor() as client:
        with frozen(cluster.target):
            trap.release()
            # By then MIGRATE has timed out, with its keys still waiting for the target to wake.
            time.sleep(1.5)
            deleted = client.submit(redis_py.delete, key)
            time.sleep(1.5)
        assert deleted.result() == 1
    del cluster.expected[key]
    cluster.see_through(run, *protocol)
    cluster.verify()
