"""`analyze` on live samples, and on what a real MONITOR prints."""

import json
import subprocess

from clusters import Cluster


def topology(tmp_path, text='{"scheme": "modulo", "nodes": ["a:1", "b:1"]}'):
    path = tmp_path / "topology"
    path.write_text(text)
    return path


def test_a_cluster_is_measured_whole_or_scaled_by_slot(servers, flavour, cli, tmp_path, rng):
    cluster = Cluster(servers, flavour, password="s3cret", node_timeout=30_000)
    keys = [f"{{t{n % 300}}}:{n}" for n in range(6000)]
    writes = cluster.client().pipeline()
    for key in keys:
        writes.set(key, "x" * rng.randrange(100, 300))
    writes.execute()
    exact = {}
    for master in cluster.masters:
        client = master.client()
        sizes = client.pipeline(transaction=False)
        for key in client.scan_iter(count=1000):
            sizes.memory_usage(key)
        exact[f"127.0.0.1:{master.port}"] = (client.dbsize(), sum(sizes.execute()))
    nodes = topology(tmp_path, cluster.masters[0].call("CLUSTER", "NODES"))

    def analyze(*options):
        found = json.loads(cli("analyze", nodes, "--load", cluster.url, "--json", *options).stdout)
        return {node["addr"]: (node["keys"], node["bytes"]) for node in found["nodes"]}, found["notes"]

    assert analyze() == (exact, [])
    sampled, notes = analyze("--sample", 1500, "--sample-rate", 1_000_000)
    assert "of 6000 keys" in notes[0]
    for addr, (count, size) in exact.items():
        assert sampled[addr][0] == count
        assert abs(sampled[addr][1] / size - 1) < 0.1


def test_one_server_is_sampled_with_reads_alone(servers, cli, tmp_path):
    (server,) = servers.redis(1)
    server.client().mset({f"k{n}": "x" * 100 for n in range(10_000, 15_000)})
    size = server.client().memory_usage("k10000")
    server.call("CONFIG", "RESETSTAT")
    found = json.loads(cli("analyze", topology(tmp_path), "--load", server.url, "--sample", 500, "--json").stdout)
    assert (found["keys"], found["bytes"], found["big_keys"][0]["bytes"]) == (5000, 5000 * size, size)
    calls = {name.removeprefix("cmdstat_"): s["calls"] for name, s in server.client().info("commandstats").items()}
    assert 500 <= calls["memory|usage"] < 600
    assert {name.split("|")[0] for name in calls} <= {
        "cluster",
        "dbsize",
        "info",
        "scan",
        "memory",
        "config",
        "client",
        "hello",
    }


def test_one_server_of_a_pool_is_not_taken_for_the_pool(servers, cli, tmp_path):
    pool = servers.redis(3)
    document = topology(tmp_path, json.dumps({"scheme": "modulo", "nodes": [server.addr for server in pool]}))
    keys = [f"k{n}" for n in range(6)]
    for key, addr in (line.split("\t") for line in cli("route", document, *keys).stdout.splitlines()):
        next(server for server in pool if server.addr == addr).call("SET", key, "x")
    fullest = max(pool, key=lambda server: server.client().dbsize())

    part = json.loads(cli("analyze", document, "--load", fullest.url, "--json", status=1).stdout)
    assert (part["uncovered"], part["skew"]) == ([server.addr for server in pool if server is not fullest], [])
    assert "only some nodes" in cli("plan", document, "--add", "new:1", "--load", fullest.url, status=2).stderr

    left = len(keys) - fullest.client().dbsize()
    fullest.call("FLUSHALL")
    whole = json.loads(cli("analyze", document, *(f"--load={server.url}" for server in pool), "--json").stdout)
    assert (whole["keys"], whole["uncovered"]) == (left, [])


def test_two_nodes_of_a_cluster_are_not_sampled_twice(servers, cli):
    cluster = Cluster(servers, node_timeout=30_000)
    cluster.client().set("foo", 1)
    loads = [f"--load={master.url}" for master in cluster.masters[:2]]
    assert "one URL for a cluster" in cli("analyze", cluster.url, *loads, status=2).stderr


def test_an_empty_server_and_a_wrong_password_are_errors(servers, cli, tmp_path):
    (server,) = servers.redis(1, password="s3cret")
    url = f"redis://:s3cret@127.0.0.1:{server.port}"
    assert "got no keys" in cli("analyze", topology(tmp_path), "--load", url, status=2).stderr
    refused = cli("analyze", topology(tmp_path), "--load", url.replace("s3cret", "hunter2"), status=2).stderr
    assert "authentication failed" in refused
    assert "hunter2" not in refused


def test_a_real_monitor_log_gives_back_every_byte_of_its_keys(servers, flavour, cli, tmp_path):
    (server,) = servers.redis(1, flavour=flavour)
    client, binary, log = server.client(), bytes(range(256)), tmp_path / "monitor.log"
    command = [flavour.program("cli"), "-h", "127.0.0.1", "-p", str(server.port), "monitor"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as monitor:
        try:
            lines = [monitor.stdout.readline()]
            client.mset({binary: '] "', "a b": 1})
            client.exists(binary, binary, binary)
            client.eval("return redis.call('incr', KEYS[1])", 1, "a b")
            client.echo("the end")
            while b"the end" not in lines[-1] and lines[-1]:
                lines.append(monitor.stdout.readline())
        finally:
            monitor.kill()
    log.write_bytes(b"".join(lines))
    found = json.loads(cli("analyze", topology(tmp_path), "--load", log, "--json").stdout)
    hot = [(hot.get("key") or hot["key_hex"], hot["requests"]) for hot in found["hot_keys"]]
    assert (found["keys"], hot) == (2, [(binary.hex(), 4), ("a b", 3)])


def test_one_server_under_two_names_is_not_sampled_twice(servers, cli, tmp_path):
    [server] = servers.redis(1)
    server.call("SET", "foo", 1)
    loads = [f"--load=redis://{host}:{server.port}" for host in ("127.0.0.1", "localhost")]
    assert "already" in cli("analyze", topology(tmp_path), *loads, status=2).stderr
