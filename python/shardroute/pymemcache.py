"""Lets pymemcache's `HashClient` share a pool with a fleet that shards in another way.

Hasher = shardroute.pymemcache.hasher(shardroute.Router.load("nutcracker.yml", pool="cache"))
client = pymemcache.HashClient(Hasher.servers, hasher=Hasher)
"""

from collections.abc import Mapping
from threading import Lock
from typing import ClassVar

from pymemcache.client.base import normalize_server_spec

from ._errors import error_of
from ._native import Error, Router

__all__ = ["Hasher", "hasher"]


def hasher(topology: Router | Mapping[str, object], *, key_prefix: str | bytes = b"") -> "type[Hasher]":
    """The class to pass as `HashClient(hasher=...)`. Names, weights and order all come from the topology.

    `HashClient` hides its `key_prefix` from the hasher. Repeat it here if the fleet hashes the whole key.
    """
    whole = topology if isinstance(topology, Router) else Router(topology)
    prefix = key_prefix.encode() if isinstance(key_prefix, str) else key_prefix
    spellings = {node.addr: _as_the_client_spells(node.addr) for node in whole.nodes if node.state != "removed"}

    class TopologyHasher(Hasher):
        router = whole
        servers = tuple(dict.fromkeys(spellings))
        _key_prefix = prefix
        _server_at = spellings

    return TopologyHasher


class Hasher:
    """What `hasher` makes a subclass of. Each `HashClient` has an instance, which knows its dead servers."""

    router: ClassVar[Router]
    """The topology, with no server lost."""
    servers: ClassVar[tuple[str, ...]]
    """The addresses to give to `HashClient`."""
    _key_prefix: ClassVar[bytes]
    _server_at: ClassVar[dict[str, str]]

    def __init__(self) -> None:
        self._is_alive: dict[str, bool] = {}
        self._current = self.router
        self._changing = Lock()

    def add_node(self, server: str) -> None:
        """Takes a server into use, or back into use, at its own place in the topology."""
        self._mark(server, alive=True)

    def remove_node(self, server: str) -> None:
        """Treats a server as dead: its keys go where the topology's own system would send them, or nowhere."""
        self._mark(server, alive=False)

    def get_node(self, key: str | bytes) -> str | None:
        """The server for a key, or None if no live server may have it."""
        if self._key_prefix:
            key = self._key_prefix + (key.encode() if isinstance(key, str) else key)
        node = self._current.route(key)
        if node is None:
            return None
        server = self._server_at.get(node.addr, node.addr)
        alive = self._is_alive.get(server)
        if alive is None and self._is_alive:
            raise error_of(
                "unknown_node", f"the key belongs on {server!r}, which HashClient was not given; give it every server"
            )
        return server if alive else None

    def _mark(self, server: str, *, alive: bool) -> None:
        if server not in self._server_at.values():
            raise error_of(
                "unknown_node", f"{server!r} is not in the topology; expected one of {', '.join(self.servers)}"
            )
        with self._changing:
            changed = self._is_alive.get(server, True) != alive
            self._is_alive[server] = alive
            if changed:
                self._current = self._without_the_dead()

    def _without_the_dead(self) -> Router:
        if not any(self._is_alive.values()):
            return self.router
        try:
            return self.router.without(
                a for a, server in self._server_at.items() if not self._is_alive.get(server, True)
            )
        except Error as error:
            if error.code != "unsupported":
                raise
            # We cannot say where this fleet fails over to, so the dead servers' keys miss and the rest stay.
            return self.router


def _as_the_client_spells(addr: str) -> str:
    server = normalize_server_spec(addr)
    return server if isinstance(server, str) else f"{server[0]}:{server[1]}"
