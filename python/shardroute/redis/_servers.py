"""From a topology's nodes to the servers that a client connects to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import redis
import redis.asyncio
from redis.connection import parse_url

from .._errors import error_of
from .._native import Node, Router

Client = TypeVar("Client", bound=redis.Redis | redis.asyncio.Redis)
_Raised = TypeVar("_Raised", bound=BaseException)


@dataclass(frozen=True, eq=False)
class Server(Generic[Client]):
    """One database of one server. Its name has no password in it."""

    name: str
    client: Client

    def blame(self, error: _Raised) -> _Raised:
        """Names this server in an error of redis-py's. A server's reply keeps its words, as programs match on them."""
        if isinstance(error, redis.RedisError) and not hasattr(error, "node"):
            vars(error)["node"] = self.name
            if isinstance(error, redis.ResponseError):
                error.add_note(f"from node {self.name}")
            else:
                error.args = (f"{error} (node {self.name})",)
        return error

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            self.blame(error)
            raise


def urls_of(router: Router, db: int | None) -> dict[int, str]:
    """The URL of each node that is up, by its index. `db` is the database that the caller asked for."""
    own = router.to_dict().get("redis_db")
    if own is not None and db is not None and int(db) != own:
        problem = f"the pool's `redis_db`, which is 0 if its file does not say, is {own}"
        raise error_of("invalid_argument", f"db: got {db}, and {problem}; leave it out")
    urls = {node.index: _url_of(node, own or db) for node in router.nodes if node.state == "up"}
    if not urls:
        raise error_of("invalid_topology", "no node of the topology is up")
    return urls


def _url_of(node: Node, db: int | None) -> str:
    scheme, is_url, _ = node.addr.partition("://")
    if is_url and scheme not in ("redis", "rediss", "unix"):
        expected = "host:port, a socket's path, or a redis://, rediss:// or unix:// URL"
        raise error_of("invalid_topology", f"nodes[{node.index}].addr: got a {scheme}:// URL, expected {expected}")
    host, _, port = node.addr.rpartition(":")
    if is_url:
        url = node.addr
    elif node.addr.startswith("/"):
        url = f"unix://{quote(node.addr)}"
    elif ":" in host and not any(mark in host for mark in "[@"):
        url = f"redis://[{host}]:{port}"
    else:
        url = f"redis://{node.addr}"
    if not db or "db" in _parse(url):
        return url
    return f"{url}{'&' if '?' in url else '?'}db={db}"


def name_of(url: str) -> str:
    address = _parse(url)
    name = address.get("path") or f"{address.get('host', 'localhost')}:{address.get('port', 6379)}"
    return f"{name}/{address['db']}" if address.get("db") else name


def client_options(url: str) -> dict[str, Any]:
    """A URL as options of `Redis()`. `Redis.from_url` takes other options, and has other defaults."""
    options = _parse(url)
    options.pop("connection_class", None)
    if "path" in options:
        options["unix_socket_path"] = options.pop("path")
    if url.startswith("rediss:"):
        options["ssl"] = True
    return options


def _parse(url: str) -> dict[str, Any]:
    return dict(parse_url(url))
