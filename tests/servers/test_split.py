"""Loading the files of `shardroute split` gives what loading the stream into one server gives."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from clusters import Cluster
from processes import SHARDROUTE, any_flavour

READERS = {b"string": ["GET"], b"list": ["LRANGE", 0, -1], b"hash": ["HGETALL"]}


def resp(*args):
    args = [arg if isinstance(arg, bytes) else str(arg).encode() for arg in args]
    return b"*%d\r\n" % len(args) + b"".join(b"$%d\r\n%b\r\n" % (len(arg), arg) for arg in args)


def mixed_stream(rng):
    """Its result depends on the order of its commands."""

    def key():
        return b"k\r\n\xff%d" % rng.randrange(300)

    def transaction():
        tag = f"{{{rng.randrange(50)}}}"
        return resp("MULTI") + resp("INCR", f"{tag}n") + resp("COPY", f"{tag}n", f"{tag}m", "REPLACE") + resp("EXEC")

    makers = [
        lambda: resp("SET", key(), rng.randbytes(rng.randrange(40))),
        lambda: resp("APPEND", key(), rng.randrange(10)),
        lambda: resp("MSET", *(word for _ in range(5) for word in (key(), rng.random()))),
        lambda: resp("DEL", key(), key()),
        lambda: resp("RPUSH", f"list:{rng.randrange(30)}", rng.random()),
        lambda: resp("EVAL", "redis.call('HSET', KEYS[1], 'f', ARGV[1])", 1, f"h:{rng.randrange(30)}", rng.random()),
        transaction,
    ]
    first, second = (b"".join(rng.choice(makers)() for _ in range(3000)) for _ in range(2))
    return resp("SELECT", 0) + first + resp("FLUSHALL") + second


def pipe(server, path):
    with Path(path).open("rb") as stream:
        command = [any_flavour().program("cli"), "-h", "127.0.0.1", "-p", str(server.port), "--pipe"]
        return subprocess.run(command, stdin=stream, capture_output=True, text=True, timeout=60, check=True).stdout


def contents(*servers):
    found = []
    for server in servers:
        with server.client() as client:
            for key in client.scan_iter():
                name, *rest = READERS[client.type(key)]
                found.append((key, client.execute_command(name, key, *rest)))
    return sorted(found)


@pytest.fixture
def load(cli, servers, tmp_path):
    """Splits a stream and loads the nodes. Checks that together they hold what one server would, and gives that."""

    def run(topology, nodes, stream):
        (tmp_path / "input").write_bytes(stream)
        done = cli("split", topology, "--out", tmp_path / "parts", tmp_path / "input", "--json")
        files = {file["addr"]: file for file in json.loads(done.stdout)["files"]}
        assert files.keys() == {node.addr for node in nodes}
        for node in nodes:
            assert f"errors: 0, replies: {files[node.addr]['commands']}\n" in pipe(node, files[node.addr]["path"])
        [single] = servers.redis(1)
        pipe(single, tmp_path / "input")
        assert contents(*nodes) == contents(single)
        return contents(single)

    return run


def test_a_cluster_loads_with_no_error(load, servers, flavour, rng, tmp_path):
    cluster = Cluster(servers, flavour, node_timeout=60_000)
    (tmp_path / "nodes.txt").write_text(cluster.masters[0].call("CLUSTER", "NODES"))
    assert len(load(tmp_path / "nodes.txt", cluster.masters, mixed_stream(rng))) > 300


def test_twemproxy_finds_every_key_that_was_loaded_behind_it(load, servers, rng):
    nodes = servers.redis(3)
    pool = ["redis: true", "hash: md5", 'hash_tag: "{}"', "servers:", *(f"  - {node.addr}:1" for node in nodes)]
    proxy = servers.nutcracker(pool)
    strings = {key: value for key, value in load(proxy.config, nodes, mixed_stream(rng)) if isinstance(value, bytes)}
    assert len(strings) > 200
    with proxy.client() as client:
        assert {key: client.get(key) for key in strings} == strings


def test_lines_are_unquoted_as_the_server_does_it(load, servers, rng, tmp_path):
    nodes = servers.redis(2)
    (tmp_path / "pool.json").write_text(json.dumps({"scheme": "modulo", "nodes": [node.addr for node in nodes]}))
    pieces = ["a", "é", " ", "\t", r"\n", r"\r", r"\t", r"\a", r"\b", r"\x41", r"\xfF", r"\xg", r"\q", r"\\a"]

    def word():
        quote, other = rng.sample("'\"", 2)
        inside = "".join(rng.choices([*pieces, other, "\\" + quote], k=rng.randrange(6)))
        return rng.choice(["", "", r"p\n"]) + quote + inside + quote

    lines = "".join(f" SET k{number}{word()}\t{word()} \r\n\n" for number in range(500))
    assert len(load(tmp_path / "pool.json", nodes, lines.encode())) == 500


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_thousand_nodes_need_few_descriptors_and_little_memory(tmp_path):
    (tmp_path / "pool.json").write_text(json.dumps({"scheme": "modulo", "nodes": [f"n{n}:1" for n in range(1000)]}))
    command = [*SHARDROUTE, "split", tmp_path / "pool.json", "--out", tmp_path / "parts", "--json"]
    block = b"".join(resp("SET", f"key:{number}", "v" * 1000) for number in range(10_000))
    members = 3_000_000
    largest = b"*%d\r\n$4\r\nSADD\r\n" % (members + 1) + b"$0\r\n\r\n" * members

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=few_descriptors) as split:
        split.stdin.writelines([largest, *[block] * 10])
        split.stdin.flush()
        peak_kb = int(Path(f"/proc/{split.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        assert not list((tmp_path / "parts").glob("*.resp"))
        files = json.loads(split.communicate()[0])["files"]
    assert sum(file["commands"] for file in files) == 100_001
    assert sum(Path(file["path"]).stat().st_size for file in files) == len(largest) + 10 * len(block)
    assert peak_kb * 1024 < len(largest) + 64_000_000
