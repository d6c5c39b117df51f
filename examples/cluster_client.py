"""A small Redis Cluster client, made of sockets and shardroute alone.

It follows slot migrations and failovers, and splits MGET and its like by slot. A command whose connection breaks is
sent again, so it may run twice: a production client would let the caller choose.

Usage: python examples/cluster_client.py HOST:PORT COMMAND [ARGUMENT]...
"""

import socket
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from shardroute import Error, Route, Router, parse_redirect

Argument = str | bytes | int | float
PAUSE = 0.05


class ReplyError(Exception):
    """An error reply."""


class Connection:
    """One server, spoken to in RESP2."""

    def __init__(self, addr: str, timeout: float) -> None:
        host, _, port = addr.rpartition(":")
        self.socket = socket.create_connection((host, int(port)), timeout)
        self.replies = self.socket.makefile("rb")

    def call(self, args: Sequence[Argument]) -> Any:
        words = [arg if isinstance(arg, bytes) else str(arg).encode() for arg in args]
        self.socket.sendall(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words))
        reply = self.read()
        if isinstance(reply, ReplyError):
            raise reply
        return reply

    def read(self) -> Any:
        line = self.replies.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError("the server closed the connection")
        match line[:1], line[1:-2]:
            case b"+", text:
                return text.decode()
            case b"-", text:
                return ReplyError(text.decode(errors="replace"))
            case b":", number:
                return int(number)
            case ((b"$" | b"*"), b"-1"):
                return None
            case b"*", count:
                return [self.read() for _ in range(int(count))]
            case b"$", size if len(value := self.replies.read(int(size) + 2)) == int(size) + 2:
                return value[:-2]
        raise ConnectionError("the reply is cut short, or is not RESP2")

    def close(self) -> None:
        self.replies.close()
        self.socket.close()


class Client:
    """`timeout` limits each wait for a server, and `patience` the retries of one command. Both are in seconds."""

    def __init__(self, seed: str, timeout: float = 2, patience: float = 30) -> None:
        self.timeout, self.patience = timeout, patience
        self.connections: dict[str, Connection] = {}
        self.router = self.topology_from(seed)

    def call(self, *args: Argument) -> Any:
        """Sends a command to wherever it belongs. One for several nodes gives their replies by address."""
        deadline = time.monotonic() + self.patience
        redirect = None
        while True:
            addr = ""
            try:
                route = self.router.route_command(args)
                if route.kind == "split":
                    return self.gather(route)
                if route.kind not in ("node", "any_node"):
                    return {addr: self.send(addr, args) for addr in self.addresses(route.kind == "all_nodes")}
                addr = (redirect and redirect.addr) or route.addr or self.addresses(replicas=False)[0]
                if redirect and redirect.asking:
                    self.send(addr, ["ASKING"])
                return self.send(addr, args)
            except ReplyError as error:
                redirect = parse_redirect(str(error), host=addr.rpartition(":")[0])
                if not redirect or not redirect.retry or time.monotonic() > deadline:
                    raise
                self.router = self.router.moved(redirect)
                if redirect.wait:
                    time.sleep(PAUSE)
                if redirect.refresh:
                    self.refresh()
            except (OSError, Error) as error:
                # A dead master's slots have no owner until a replica has taken over.
                if (isinstance(error, Error) and error.code != "unowned") or time.monotonic() > deadline:
                    raise
                redirect = None
                time.sleep(PAUSE)
                self.refresh()

    def gather(self, route: Route) -> Any:
        """Sends each part of a split command, and makes one reply of theirs."""
        replies = [self.call(*part.args) for part in route.parts]
        if route.merge == "key_order":
            placed: dict[int, Any] = {}
            for part, reply in zip(route.parts, replies, strict=True):
                placed.update(zip(part.positions, reply, strict=True))
            return [placed[position] for position in range(len(placed))]
        return sum(replies) if route.merge == "sum" else replies[0]

    def addresses(self, replicas: bool) -> list[str]:
        masters = [node for node in self.router.nodes if node.state == "up"]
        return [node.addr for node in masters] + [addr for node in masters if replicas for addr in node.replicas]

    def refresh(self) -> None:
        """Reads the topology from the first server that answers. If none does, the old one stays."""
        for addr in self.addresses(replicas=True):
            try:
                self.router = self.topology_from(addr)
            except (OSError, ReplyError, Error):
                continue
            return

    def topology_from(self, addr: str) -> Router:
        return Router.from_reply(self.send(addr, ["CLUSTER", "SLOTS"]), host=addr.rpartition(":")[0])

    def send(self, addr: str, args: Sequence[Argument]) -> Any:
        if addr not in self.connections:
            self.connections[addr] = Connection(addr, self.timeout)
        try:
            return self.connections[addr].call(args)
        except OSError:
            self.connections.pop(addr).close()
            raise

    def close(self) -> None:
        while self.connections:
            self.connections.popitem()[1].close()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with closing(Client(sys.argv[1])) as client:
        print(client.call(*sys.argv[2:]))
