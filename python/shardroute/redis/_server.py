"""A server that a client connects to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import redis
import redis.asyncio
from redis.connection import parse_url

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


def name_of(url: str) -> str:
    address = parse_url(url)
    name = address.get("path") or f"{address['host']}:{address['port']}"
    return f"{name}/{address['db']}" if address["db"] else name


def client_options(url: str) -> dict[str, Any]:
    """A URL as options of `Redis()`. `Redis.from_url` takes other options, and has other defaults."""
    options: dict[str, Any] = parse_url(url)
    options.pop("connection_class", None)
    if "path" in options:
        options["unix_socket_path"] = options.pop("path")
    if url.startswith("rediss:"):
        options["ssl"] = True
    return options
