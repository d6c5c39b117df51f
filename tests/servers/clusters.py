"""A real Redis Cluster on loopback, formed in a second or two."""

import itertools

import redis
from processes import any_flavour, wait_for

SLOTS = 16384


class Cluster:
    """`masters` masters with even shares of the slots, each with `replicas` replicas, all in agreement.

    The lists `masters`, `replicas` and `nodes` keep the roles that their servers started with. Each server has an `id`,
    and a replica its `master`. Nodes are suspected after `node_timeout` ms; raise it where no node is to fail.
    """

    def __init__(
        self,
        servers,
        flavour=None,
        masters=3,
        replicas=0,
        *,
        password=None,
        tls=False,
        host="127.0.0.1",
        node_timeout=2000,
        options=(),
    ):
        self.servers, self.flavour, self.password, self.host = servers, flavour or any_flavour(), password, host
        self.tls = servers.certificates() if tls is True else tls or None
        self.server_options = ["--cluster-enabled", "yes", "--cluster-node-timeout", node_timeout, "--hz", 50]
        self.server_options += ["--repl-diskless-sync-delay", 0, "--repl-ping-replica-period", 1, *options]
        self.nodes = self.start(masters * (1 + replicas))
        self.masters, self.replicas = self.nodes[:masters], self.nodes[masters:]
        for index, node in enumerate(self.nodes):
            node.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for index, master in enumerate(self.masters):
            master.slots = range(round(index * SLOTS / masters), round((index + 1) * SLOTS / masters))
            master.call("CLUSTER", "ADDSLOTSRANGE", master.slots[0], master.slots[-1])
        self._meet(itertools.combinations(self.nodes, 2))
        self._replicate(list(zip(self.replicas, itertools.cycle(self.masters))))
        self.settle()

    @property
    def url(self):
        """That of the first node still running, with the password."""
        return self.running[0].url

    @property
    def options(self):
        """What the command line needs beside the URL."""
        return self.tls.options if self.tls else []

    @property
    def running(self):
        return [node for node in self.nodes if node.is_running]

    def start(self, count=1, *options):
        """Empty servers with this cluster's settings, which have not joined it."""
        access = {"flavour": self.flavour, "password": self.password, "tls": self.tls, "host": self.host}
        started = self.servers.redis(count, *self.server_options, *options, **access)
        for node in started:
            node.id = node.call("CLUSTER", "MYID")
        return started

    def add(self, *options, master=None):
        """Joins a new node: a master with no slots, or a replica of `master`."""
        [node] = self.start(1, *options)
        others = self.running
        self.nodes.append(node)
        (self.replicas if master else self.masters).append(node)
        self._meet((other, node) for other in others)
        self._replicate([(node, master)] if master else [])
        self.settle()
        return node

    def client(self, **options):
        """redis-py's cluster client."""
        node = self.running[0]
        return redis.RedisCluster(node.host, node.port, **{"protocol": 2, **node.client_options(), **options})

    def view(self, node):
        """One node's CLUSTER NODES: the fields of each line, by node ID."""
        return {line.split()[0]: line.split() for line in node.call("CLUSTER", "NODES").splitlines()}

    def is_up(self, node):
        return "cluster_state:ok" in node.call("CLUSTER", "INFO")

    def settle(self):
        """Waits until every running node is up, and has the same nodes, masters, replicas and slots as the others."""

        def layout(node):
            return {
                id: (line[3], [item for item in line[8:] if item[0] != "["]) for id, line in self.view(node).items()
            }

        def agreed():
            first, *others = map(layout, self.running)
            return all(other == first for other in others) and all(map(self.is_up, self.running))

        wait_for(agreed, "the cluster to agree", 60)

    def _meet(self, pairs):
        """Introducing every pair is quicker than waiting for gossip."""
        for node, other in pairs:
            bus_port = other.command[other.command.index("--cluster-port") + 1]
            node.call("CLUSTER", "MEET", other.host, other.port, bus_port)
        ids = {node.id for node in self.running}
        wait_for(lambda: all(ids <= self.view(node).keys() for node in self.running), "the nodes to meet")

    def _replicate(self, pairs):
        def has_synced(replica):
            info = replica.call("INFO", "replication")
            # A replica whose offset is still 0 is left out of CLUSTER SLOTS.
            return "master_link_status:up" in info and "slave_repl_offset:0\r" not in info

        for replica, master in pairs:
            replica.master = master
            replica.call("CLUSTER", "REPLICATE", master.id)
        wait_for(lambda: all(has_synced(replica) for replica, _ in pairs), "the replicas to sync")
