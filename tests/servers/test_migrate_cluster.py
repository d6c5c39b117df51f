"""`migrate` on real clusters. The long forms are in tests/release."""

import json

import pytest
from processes import ipv6_loopback, wait_for
from resharding import (
    REDIS7,
    REDIS8,
    VALKEY9,
    Resharding,
    Writer,
    add_drain_and_rebalance,
    kill_at_random,
    lose_a_master,
    meet_a_running_job,
    slot_of,
)


@pytest.fixture
def make(servers, cli):
    return lambda flavour=None, **options: Resharding(servers, cli, flavour, **options)


def test_adding_draining_and_rebalancing_lose_no_write(make, flavour):
    add_drain_and_rebalance(make(flavour, replicas=1))


def test_kills_at_random_moments_lose_nothing(make, rng):
    kill_at_random(make(), 5, rng)


def test_a_killed_source_is_followed_to_its_replica(make, rng):
    lose_a_master(make(REDIS7, replicas=1, keys=10_000, node_timeout=2000), rng, "source", "kill")


def test_each_half_finished_state_of_the_classic_protocol_resumes(make, flavour):
    cluster = make(flavour, masters=2, keys=20_000)
    source, target = cluster.masters
    importing = lambda slot: target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)  # noqa: E731
    migrating = lambda slot: source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)  # noqa: E731

    def send(count):
        def step(slot):
            keys = source.client().execute_command("CLUSTER", "GETKEYSINSLOT", slot, count)
            source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)

        return step

    def tell(node):
        return lambda slot: node.call("CLUSTER", "SETSLOT", slot, "NODE", target.id)

    states = [[importing], [migrating], [importing, migrating, send(1)]]
    states += [[importing, migrating, send(100), tell(end)] for end in (target, source)]
    full = (slot for slot in range(200) if source.call("CLUSTER", "COUNTKEYSINSLOT", slot) > 1)
    cluster.plan_moves((range(200), source, target))
    for steps, slot in zip(states, full, strict=False):
        for step in steps:
            step(slot)
    assert len(cluster.marks()) >= 5
    cluster.migrate()
    cluster.verify()


def test_an_atomic_job_from_an_earlier_run_is_waited_for_and_a_foreign_one_refused(make):
    def start(source, target):
        source.call("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", 0, 499, "NODE", target.id)

    meet_a_running_job(make(VALKEY9, options=["--rdb-key-save-delay", 20_000]), start)


def test_keys_that_had_moved_are_kept_when_both_marks_are_lost(make, flavour):
    cluster = make(flavour, masters=2)
    source, target = cluster.masters
    slot = cluster.half_move(source, target)
    cluster.plan_moves((range(slot + 10), source, target))
    for end in source, target:
        end.call("CLUSTER", "SETSLOT", slot, "STABLE")
    cluster.migrate()
    cluster.verify()


def test_a_cluster_on_ipv6_is_read_sampled_grown_and_checked(make, cli):
    cluster = make(masters=2, host=ipv6_loopback())
    [new] = cluster.outsiders()
    plan = cli("plan", cluster.url, "--load", cluster.url, "--add", f"[::1]:{new.port}", "--json").stdout
    cluster.file.write_text(plan)
    cluster.migrate("--classic")
    cluster.verify()
    assert "already as the plan leaves it" in cluster.migrate().stderr
    assert json.loads(cli("check", cluster.url, "--allow-warnings", "--json").stdout)["views"] == 3


def test_what_is_unsafe_is_refused_with_nothing_changed(make, servers):
    cluster = make(REDIS8, masters=2)
    a, b = cluster.masters
    fresh, with_data, foreign = cluster.start(3)
    [older] = servers.redis(1, *cluster.server_options, flavour=REDIS7)
    [plain] = servers.redis(1)
    for node in with_data, foreign:
        node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    wait_for(lambda: cluster.is_up(with_data), "a lone node")
    with_data.call("SET", "key", 1)
    problems = {
        with_data.addr: "belongs to another cluster",
        foreign.addr: "belongs to another cluster",
        older.addr: "cannot read the payloads",
        plain.addr: "not a cluster node",
        f"{fresh.addr},replica=localhost:{fresh.port}": "the same server",
    }
    for node, problem in problems.items():
        cluster.plan("--add", node)
        assert problem in cluster.refusal()

    cluster.plan("--add", fresh.addr)
    assert "Nothing was changed" in cluster.migrate("--dry-run").stdout
    assert len(cluster.view(fresh)) == 1
    fresh.call("CONFIG", "SET", "maxmemory", fresh.client().info()["used_memory"] + 100_000)
    assert "maxmemory" in cluster.refusal()
    fresh.kill()
    assert f"{fresh.addr}: cannot connect" in cluster.refusal()

    cluster.plan_moves((range(100), a, b))
    for node, command in (a, "dump"), (a, "client|pause"), (a, "client|tracking"), (b, "restore-asking"):
        node.call("ACL", "SETUSER", "default", f"-{command}")
        assert command.replace("|", " ").upper() in cluster.refusal("--classic", "--dry-run")
        node.call("ACL", "SETUSER", "default", f"+{command}")
    stale = cluster.file.read_text()
    cluster.plan_moves((range(200, 300), a, b))
    cluster.migrate()
    a.call("CLUSTER", "SETSLOT", 500, "MIGRATING", b.id)
    assert "slot 500 is open" in cluster.refusal()
    a.call("CLUSTER", "SETSLOT", 500, "STABLE")
    cluster.file.write_text(stale)
    assert f"stale: {b.addr} owns slots 200-299, expected {a.addr}" in cluster.refusal()


def test_ctrl_c_and_a_full_target_stop_with_no_slot_open(make):
    cluster = make(masters=2, size=1000)
    source, target = cluster.masters
    cluster.plan_moves((range(4000), source, target))
    run = cluster.launch("--classic", "--bandwidth", "50kB/s", until=cluster.marks)
    run.interrupt()
    assert (run.finish(), "interrupted" in run.said, cluster.marks()) == (3, True, [])

    run = cluster.launch("--classic", "--bandwidth", "50kB/s", until=cluster.marks)
    target.call("CONFIG", "SET", "maxmemory", int(target.client().info()["used_memory"] * 1.09))
    assert (run.finish(), "maxmemory" in run.said, cluster.marks()) == (3, True, [])
    target.call("CONFIG", "SET", "maxmemory", 0)
    cluster.migrate()
    cluster.verify()


def test_valkey_falls_back_and_moves_every_database_with_an_acl_user_and_tls(make):
    options = ["--cluster-databases", 4, "--user", "mover", "on", ">its secret", "~*", "+@all"]
    cluster = make(VALKEY9, masters=2, password="secret", tls=True, options=options)
    source, target = cluster.masters
    source.call("CONFIG", "SET", "masterauth", "")
    keys = [key for key in cluster.strings if slot_of(key) < 300]
    for db in 1, 3:
        client = source.client(db=db)
        for key in keys:
            client.set(key, db)
    cluster.plan_moves((range(300), source, target))
    cluster.environment["REDISCLI_AUTH"] = "its secret"
    said = cluster.migrate("--user", "mover").stderr
    assert "secret" not in said
    cluster.environment["REDISCLI_AUTH"] = "secret"
    cluster.verify()
    for db in 1, 3:
        assert list(map(target.client(db=db).get, keys)) == [b"%d" % db] * len(keys)


def test_a_host_is_replaced_after_a_half_finished_join(make):
    cluster = make()
    old, [new] = cluster.masters[0], cluster.outsiders()
    cluster.plan("--replace", f"{old.addr}={new.addr}")
    new.call("CLUSTER", "MEET", "127.0.0.1", old.port, cluster.line(old)[1].split("@")[1].split(",")[0])
    with Writer(cluster):
        assert f"{new.addr} has taken over" in cluster.migrate().stderr
    cluster.verify()
    assert cluster.line(old)[3] == new.id
    state = cluster.state()
    cluster.migrate()
    assert cluster.state() == state


def test_a_stored_plan_may_go_round_in_a_cycle(make):
    cluster = make()
    a, b, c = cluster.masters
    cluster.plan_moves((a.slots, a, b), (b.slots[:100], b, c), (c.slots[:100], c, a))
    with Writer(cluster):
        assert json.loads(cluster.migrate("--json").stdout)["slots"] == len(a.slots) + 200
    cluster.verify()
