"""`--traffic`, by CLUSTER SLOT-STATS where that is enabled, and by MONITOR elsewhere."""

import contextlib
import json
import threading

import pytest
from clusters import Cluster

# Both are the first of three masters'.
HOT_TAGS = ["bar", "b"]
KEYS = [f"user:{n}" for n in range(1500)]


@contextlib.contextmanager
def traffic(cluster, rng):
    """Reads of which each hot tag gets a quarter."""
    over = threading.Event()

    def read():
        with cluster.client() as client:
            while not over.is_set():
                reads = client.pipeline()
                for key in [*rng.sample(KEYS, 100), *(f"{{{tag}}}:feed" for tag in HOT_TAGS * 50)]:
                    reads.get(key)
                reads.execute()

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        over.set()
        reader.join()


def filled(servers, flavour, **options):
    cluster = Cluster(servers, flavour, node_timeout=30_000, **options)
    cluster.client().mset_nonatomic(dict.fromkeys([*KEYS, *(f"{{{tag}}}:feed" for tag in HOT_TAGS)], "x" * 200))
    return cluster


def test_monitor_finds_the_hot_keys_and_leaves_the_servers_as_they_were(servers, flavour, cli, rng):
    cluster = filled(servers, flavour, password="s3cret")
    settings = [master.client().config_get("*") for master in cluster.masters]
    with traffic(cluster, rng):
        done = cli("analyze", cluster.url, "--scan", "--traffic", 1, "--json")
    found = json.loads(done.stdout)
    assert "MONITOR" in done.stderr
    assert "halve" in done.stderr
    assert (found["keys"], found["measures"]) == (1502, {"keys": True, "bytes": True, "requests": True})
    assert {hot["key"] for hot in found["hot_keys"][:2]} == {f"{{{tag}}}:feed" for tag in HOT_TAGS}
    assert found["hot_keys"][0]["share"] == pytest.approx(0.25, abs=0.05)
    assert found["skew"][2]["busiest"] == cluster.masters[0].addr
    assert [master.client().config_get("*") for master in cluster.masters] == settings
    assert not any("flags=O" in master.call("CLIENT", "LIST") for master in cluster.masters)
    assert "saw no command" in cli("analyze", cluster.url, "--traffic", 0.1, status=2).stderr


def test_slot_statistics_are_used_where_they_are_enabled(servers, flavour, cli, rng):
    if flavour.name == "redis7":
        pytest.skip("CLUSTER SLOT-STATS came after Redis 7")
    cluster = filled(servers, flavour, options=["--cluster-slot-stats-enabled", "yes"])
    # This is over before the measuring starts, and must not count.
    cluster.client().eval("for n = 1, 200000 do redis.call('GET', KEYS[1]) end", 1, "foo")
    with traffic(cluster, rng):
        found = json.loads(cli("analyze", cluster.url, "--traffic", 1.5, "--json").stdout)
        sized = cli("analyze", cluster.url, "--traffic", 0.3, "--scan").stdout
        assert not any("cmdstat_monitor" in master.client().info("commandstats") for master in cluster.masters)
        keyed = json.loads(cli("analyze", cluster.url, "--traffic", 0.3, "--monitor", "--json").stdout)
    hot_slots = {cluster.masters[0].call("CLUSTER", "KEYSLOT", tag) for tag in HOT_TAGS}
    assert hot_slots <= {slot["slot"] for slot in found["hot_slots"]}
    assert found["skew"][-1]["busiest"] == cluster.masters[0].addr
    assert (found["keys"], found["hot_keys"], found["prefixes"]) == (1502, [], [])
    assert f"the {found['requests']} commands" in found["notes"][0]
    heading, first = sized[sized.index("PREFIX") :].splitlines()[:2]
    assert ("REQUESTS" in heading, first.split()[0]) == (False, "user:*")
    assert keyed["hot_keys"][0]["key"].endswith(":feed")


def test_a_plan_spreads_the_traffic_and_keeps_memory_within_its_bound(servers, cli, rng):
    cluster = filled(servers, None)
    with traffic(cluster, rng):
        plan = json.loads(cli("plan", cluster.url, "--scan", "--traffic", 1, "--max-memory", "115%", "--json").stdout)
        sized = json.loads(cli("capacity", cluster.url, "--scan", "--traffic", 0.3, "--json").stdout)
    assert (plan["balance"]["by"], plan["balance"]["after"] < 1.3 < plan["balance"]["before"]) == ("requests", True)
    routed = cli("route", "-", *KEYS, *HOT_TAGS, input=json.dumps(plan["after"])).stdout
    owners = [line.split("\t")[1] for line in routed.splitlines()]
    assert owners[-1] != owners[-2]
    assert max(map(owners.count, set(owners))) <= 1.16 * len(owners) / 3
    assert (sized["today"]["shards"], "1502 keys" in sized["working"][0], " 0 QPS" in sized["working"][1]) == (
        3,
        True,
        False,
    )


def test_a_user_who_may_not_monitor_is_told(servers, cli):
    cluster = Cluster(servers, masters=1, node_timeout=30_000)
    cluster.masters[0].call("ACL", "SETUSER", "default", "-monitor")
    assert "MONITOR was refused" in cli("analyze", cluster.url, "--traffic", 5, status=2).stderr
