"""The servers and files that the manual's examples name. Each is made when a page first mentions it."""

import contextlib
import json
import re
import shutil
import threading
from functools import cached_property

import pymemcache
from clusters import Cluster
from processes import ROOT, Flavour

from shardroute import Router

KEYS = [f"user:{number}" for number in range(600)]
PASSWORD = "hunter2"
STAGED = re.compile(r"\b(10\.0\.\d\.\d|cache\.example):6379\b")
ADDRESS = re.compile(r'(?:://(?:\w+@)?|(?=[\w.-]+:(?:6379|11211)\b))([^\s",=]+)')
CONNECTS = re.compile(r"://|redis-cli|--scan|--traffic|shardroute (migrate|verify|cleanup)")


class Stage:
    """A folder to run a page's examples in.

    | the page says | and gets, on loopback |
    | 10.0.0.1 to 10.0.0.3 | the masters of a cluster |
    | 10.0.0.7 to 10.0.0.9 | empty servers that could join it |
    | 10.0.1.1 to 10.0.1.3 | a twemproxy pool, of which old.yml has the first two and new.yml all |
    | redis.yml | a twemproxy pool of four empty servers, named s1 to s4 |
    | memcached.yml | a pool of memcached servers, which a real twemproxy has filled |
    | cache.example | a cluster with TLS, and the user `app` |
    """

    def __init__(self, folder, servers):
        self.folder, self.servers = folder, servers

    @cached_property
    def cluster(self):
        # Its atomic migration makes the runbooks quick.
        cluster = Cluster(self.servers, Flavour("redis8"), node_timeout=60_000)
        with cluster.client() as client:
            client.mset_nonatomic({f"session:{number}": number for number in range(300)})
        return cluster

    @cached_property
    def spares(self):
        return self.cluster.start(3)

    @cached_property
    def pool(self):
        servers = self.servers.redis(3)
        clients = [server.client() for server in servers]
        for group in Router.parse(nutcracker_file(servers[:2])).group(KEYS):
            clients[group.node.index].mset(dict.fromkeys(group.keys, "value"))
        return servers

    def redis_file(self):
        return nutcracker_file(self.servers.redis(4), "hash: md5", 'hash_tag: "{}"', named=True)

    def memcached_file(self):
        lines = [f"- {server.addr}:1 s{number}" for number, server in enumerate(self.servers.memcached(3), 1)]
        proxy = self.servers.nutcracker(["hash: murmur", "servers:", *lines])
        with contextlib.closing(pymemcache.Client(proxy.addr, default_noreply=False)) as client:
            assert not client.set_many(dict.fromkeys(KEYS, "from twemproxy"))
        return proxy.config.read_text()

    @cached_property
    def secured(self):
        cluster = Cluster(self.servers, masters=1, tls=True, options=["--tls-auth-clients", "no"])
        cluster.nodes[0].call("ACL", "SETUSER", "app", "on", f">{PASSWORD}", "+cluster")
        return cluster

    def server(self, address):
        match address.removesuffix(":6379").split("."):
            case ["10", "0", "0", "1" | "2" | "3" as number]:
                return self.cluster.masters[int(number) - 1]
            case ["10", "0", "0", "7" | "8" | "9" as number]:
                return self.spares[int(number) - 7]
            case ["10", "0", "1", "1" | "2" | "3" as number]:
                return self.pool[int(number) - 1]
            case ["cache", "example"]:
                return self.secured.nodes[0]
        raise AssertionError(f"the stage has no server at {address}")

    def files(self):
        def view(number):
            return self.cluster.masters[number].call("CLUSTER", "NODES")

        def dump(number):
            self.cluster.masters[number].call("SAVE")
            return (self.cluster.masters[number].folder / "dump.rdb").read_bytes()

        return {
            "keys.txt": lambda: "".join(f"{key}\n" for key in KEYS),
            "keys.csv": lambda: "key,bytes,requests\n" + "".join(f"{key},{len(key)}00,1\n" for key in KEYS),
            "data.resp": lambda: "".join(f"SET {key} value\r\n" for key in KEYS),
            "old.yml": lambda: nutcracker_file(self.pool[:2]),
            "new.yml": lambda: nutcracker_file(self.pool),
            "nutcracker.yml": lambda: nutcracker_file(self.pool),
            "redis.yml": self.redis_file,
            "memcached.yml": self.memcached_file,
            "nodes.conf": lambda: (self.cluster.masters[0].folder / "nodes.conf").read_text(),
            **{f"node{number + 1}.txt": lambda number=number: view(number) for number in range(3)},
            **{f"node{number + 1}.rdb": lambda number=number: dump(number) for number in range(3)},
            "topology.json": lambda: json.dumps(LAYOUT),
            "switch.sh": lambda: 'cp "$1" in-use.yml\n',
            "password.txt": lambda: PASSWORD,
            "ca.pem": lambda: self.secured.tls.ca.read_text(),
        }

    def furnish(self, code):
        """Writes the files that this code names."""
        for name, content in self.files().items():
            if re.search(rf"(?<![\w/]){re.escape(name)}", code) and not (self.folder / name).exists():
                data = content()
                (self.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        if "examples/" in code:
            shutil.copytree(ROOT / "examples", self.folder / "examples", dirs_exist_ok=True)

    def point_at_servers(self, script):
        """The script, with our servers' addresses. One that could connect to anything else is refused."""
        script = STAGED.sub(lambda found: self.server(found[0]).addr, script)
        if CONNECTS.search(script):
            ours = {"$addr", *(server.addr for server in self.servers.started)}
            assert set(ADDRESS.findall(script)) <= ours, "an example may connect only to the stage's servers"
            assert "examples/" not in script, "the addresses in examples/ are only labels"
            assert not re.search(r"redis-cli(?! -u | --cluster )", script), "without -u, redis-cli picks a server"
        return script

    def restore_addresses(self, printed):
        """What a command printed, with the page's addresses in place of our servers'."""
        groups = {"cluster": ("10.0.0", "123"), "spares": ("10.0.0", "789"), "pool": ("10.0.1", "123")}
        for group, (network, hosts) in groups.items():
            # A cached property is in `vars` only once its servers have been started.
            if group in vars(self):
                for address in (f"{network}.{host}:6379" for host in hosts):
                    printed = re.sub(rf"{re.escape(self.server(address).addr)}\b", address, printed)
        return printed

    @contextlib.contextmanager
    def traffic(self):
        """Reads from the cluster, so that MONITOR has something to show."""
        over, client = threading.Event(), self.cluster.client()

        def read():
            while not over.wait(0.05):
                client.mget_nonatomic(KEYS)

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield
        finally:
            over.set()
            reader.join()
            client.close()


LAYOUT = {
    "scheme": "redis-cluster",
    "nodes": [
        {"addr": "10.0.0.1:6379", "replicas": ["10.0.0.2:6380"], "slots": [[0, 8191]]},
        {"addr": "10.0.0.2:6379", "replicas": ["10.0.0.1:6380"], "slots": [[8192, 16383]]},
    ],
}


def nutcracker_file(servers, *options, named=False):
    lines = ["cache:", "listen: 127.0.0.1:22121", "redis: true", *options, "servers:"]
    lines += [f"- {server.addr}:1" + f" s{number}" * named for number, server in enumerate(servers, 1)]
    return "\n  ".join(lines) + "\n"
