"""A pool that is migrated while its clients work, and the ways in which they are switched."""

import contextlib
import json
import os
import shlex
import threading
import time

import history
import redis
from pools import Pool, topology
from relay import Relayed, in_background

NAMES = [b"%s%d" % (history.PREFIX, n) for n in range(120)]


class Switch:
    """A `--switch` command that has the test itself do the work. It fails if `action` raises an error."""

    def __init__(self, servers, action=lambda: None, watch=0.3):
        name = os.urandom(4).hex()
        self.asked, self.answered = (servers.folder / f"{name}-{end}" for end in ("asked", "answered"))
        os.mkfifo(self.asked)
        os.mkfifo(self.answered)
        self.action, self.calls = action, 0
        asked, answered = shlex.quote(str(self.asked)), shlex.quote(str(self.answered))
        self.options = [
            "--live",
            "--switch",
            f"echo > {asked}; read status < {answered}; exit $status",
            "--watch",
            watch,
        ]
        in_background(self.serve)

    def serve(self):
        # The pipes go with the test's folder.
        with contextlib.suppress(FileNotFoundError):
            while self.asked.read_text():
                self.calls += 1
                self.answered.write_text(f"{self.status()}\n")

    def status(self):
        try:
            self.action()
        except Exception as error:
            print(f"the switch failed: {error!r}")
            return 7
        return 0


def live(pool, action=lambda: None, *options, status=0, watch=0.3):
    """The report of a whole run."""
    done = pool.migrate(*Switch(pool.servers, action, watch).options, "--json", *options, status=status)
    return json.loads(done.stdout) | {"said": done.stderr}


class Fleet:
    """Clients that shard by themselves, and are switched by a change of configuration."""

    def __init__(self, pool, rng):
        self.pool = pool
        self.clients = history.Clients(pool.nodes, NAMES, rng, owners=pool.owners(pool.before, NAMES), crashes=True)
        self.new_owners, self.old_owners = pool.owners(pool.after, NAMES), self.clients.owners

    def switch(self):
        self.use(self.new_owners)

    def switch_back(self):
        self.use(self.old_owners)

    def use(self, owners):
        self.clients.owners = owners
        # A request that was routed before the change has to reach its server.
        time.sleep(0.3)


class Proxied:
    """A filled ketama pool of three behind a real twemproxy, with a plan for four. The proxy restarts to switch."""

    def __init__(self, servers, cli, flavour, rng, *options):
        nodes = Relayed(servers).redis(4, *options, flavour=flavour)
        lines = ["redis: true", "hash: murmur", "servers:", *(f"- {node.addr}:1" for node in nodes)]
        self.proxy = servers.nutcracker(lines[:-1])
        self.old_text = self.proxy.config.read_text()
        self.new_text = f"{self.old_text}  {lines[-1]}\n"
        before, after = (topology("twemproxy", some, redis=True, hash="murmur") for some in (nodes[:3], nodes))
        self.pool = Pool(cli, servers, nodes, before, after).fill(30)
        self.clients = history.Clients(nodes, NAMES, rng, owners=dict.fromkeys(NAMES, self.proxy), crashes=True)

    def switch(self):
        self.restart(self.new_text)

    def switch_back(self):
        self.restart(self.old_text)

    def restart(self, text):
        self.proxy.kill()
        self.proxy.config.write_text(text)
        self.proxy.start()
        self.proxy.ready()


@contextlib.contextmanager
def repeating(work):
    """Calls `work` over and over, for as long as the block lasts. It ends quietly if the connection is closed."""
    done = threading.Event()

    def run():
        with contextlib.suppress(redis.ConnectionError):
            while not done.is_set():
                work()

    thread = in_background(run)
    try:
        yield done
    finally:
        done.set()
        thread.join(30)
