"""What the blocking client and the asyncio client share."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import Any, Generic, NoReturn

from redis.exceptions import NoScriptError, ResponseError, WatchError
from redis.typing import KeyT

from .._errors import error_of
from .._native import CommandTable, Router
from ._plan import Batch, Command, Plan, Planner, RoutingError
from ._retry import guard_retries
from ._server import Client, Server, client_options, name_of

_ONE_SERVERS_OPTIONS = ("host", "port", "unix_socket_path", "connection_pool", "single_connection_client")
_REPLY_OPTIONS = ("encoding", "encoding_errors", "decode_responses", "protocol", "legacy_responses")


class NoConnections:
    """Makes a connection pool that has none, so that code which goes around `execute_command` gets an error."""

    def make_connection(self) -> NoReturn:
        raise RoutingError("this needs a connection to one server; call it on `client_for(key)` or one of `clients`")


class Sharded(Generic[Client]):
    """Keeps a client for each node of a router that can be replaced."""

    _client_class: type[Client]
    _pool_class: Callable[..., Any]
    _planner: Planner[Client]

    def __init__(
        self,
        router: Router,
        *,
        table: CommandTable | None = None,
        client_factory: Callable[..., Client] | None = None,
        **options: Any,
    ) -> None:
        """`options` go to each node's client, which is `client_factory(url, **options)` if that is given.

        `table` adds the commands of modules.
        """
        for option in _ONE_SERVERS_OPTIONS:
            if option in options:
                raise TypeError(f"{option} is an option for one server, and the router has the servers")
        pool = self._pool_class(**{option: options[option] for option in _REPLY_OPTIONS if option in options})
        super().__init__(connection_pool=pool)  # type: ignore[call-arg]
        self._encoder = pool.get_encoder()
        self._table = table
        self._client_factory: Callable[..., Client] = client_factory or self._new_client
        self._options = options
        self._servers: dict[str, Server[Client]] = {}
        self._retired: list[Client] = []
        self.router = router

    @classmethod
    def from_url(cls, *_: Any, **__: Any) -> NoReturn:
        """Refused, as is `from_pool`."""
        raise TypeError(f"a URL or a pool leads to one server; call {cls.__name__}(Router.load(path)) with a topology")

    from_pool = from_url

    @property
    def router(self) -> Router:
        """Assign to it to change the topology. Connections are kept. Calls under way go on, but are not retried."""
        return self._planner.router

    @router.setter
    def router(self, router: Router) -> None:
        if not isinstance(router, Router):
            raise TypeError(f"router: got {type(router).__name__}, expected a Router, such as Router.load(path) gives")
        db = self._options.get("db")
        urls = {index: url for index, url in enumerate(router.redis_urls(None if db is None else int(db))) if url}
        if not urls:
            raise error_of("invalid_topology", "no node of the topology is up")
        before = self._servers
        servers = {url: before.get(url) or self._new_server(url) for url in dict.fromkeys(urls.values())}
        server_at = {index: servers[url] for index, url in urls.items()}
        replaced = self._planner if before else None
        self._planner = Planner(router, server_at, self._table, self._encoder)
        if replaced:
            replaced.is_replaced = True
        self._servers = servers
        self._retired += [server.client for url, server in before.items() if url not in servers]

    @property
    def clients(self) -> dict[str, Client]:
        """The plain client of each node that is up, by `host:port`, with `/db` after it unless that is 0."""
        return {server.name: server.client for server in self._planner.servers}

    def client_for(self, key: KeyT) -> Client:
        """The plain client of the node that owns a key, or a channel of sharded pub/sub."""
        return self._planner.owner(key).client

    def set_retry(self, retry: Any) -> None:
        """Changes the retry policy of every node's client."""
        self._options["retry"] = retry
        for server in self._servers.values():
            server.client.set_retry(retry)
            guard_retries(server.client)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(self.clients)}>"

    def _new_client(self, url: str, **options: Any) -> Client:
        return self._client_class(**options | client_options(url))

    def _new_server(self, url: str) -> Server[Client]:
        client = self._client_factory(url, **self._options)
        client.response_callbacks = self.response_callbacks  # type: ignore[attr-defined]
        guard_retries(client)
        return Server(name_of(url), client)

    @staticmethod
    def _batch_of(plan: Plan[Client], name: str) -> Batch[Client]:
        # A `Script` loads itself while it handles one node's NOSCRIPT. Another node's outage must not stop that.
        if name == "SCRIPT LOAD":
            lacking = getattr(sys.exception(), "_lacks_script", None)
            plan = Plan([send for send in plan.sends if send[0].name == lacking] or plan.sends, plan.merge)
        return Batch([plan])

    @staticmethod
    def _blame(server: Server[Client], error: Exception) -> None:
        server.blame(error)
        if isinstance(error, NoScriptError):
            vars(error)["_lacks_script"] = server.name


class Pipelined(Generic[Client]):
    """Plans a pipeline's commands, or points redis-py's own pipeline at the one server of a transaction."""

    command_stack: list[Any]
    connection: Any
    connection_pool: Any
    explicit_transaction: bool
    scripts: set[Any]
    watching: bool

    def __init__(self, client: Any, transaction: bool) -> None:
        super().__init__(client.connection_pool, client.response_callbacks, transaction, None)  # type: ignore[call-arg]
        self._client = client
        self._is_transaction = transaction
        self._watches: list[Command] = []
        self._server: Server[Client] | None = None

    def _is_for_one_server(self) -> bool:
        return self.watching or (bool(self.command_stack) and (self._is_transaction or self.explicit_transaction))

    def _bind(self, commands: list[Command]) -> Server[Client]:
        """Picks the server for these commands and the keys that are being watched."""
        if not self.watching:
            self._watches = []
        server: Server[Client] = self._client._planner.transaction([*self._watches, *commands])
        if self.watching and server is not self._server:
            raise WatchError("A watched key has a new owner.")
        self._server = server
        self.connection_pool = server.client.connection_pool
        return server

    def _immediate_server(self, args: Sequence[Any], options: dict[str, Any]) -> Server[Client] | None:
        """The watching server, if a command that runs at once belongs on its connection."""
        if args[0] == "WATCH":
            # If the keys have a new owner, `execute` says so, and resets the pipeline for another try.
            with contextlib.suppress(WatchError):
                self._bind([(args, options)])
            self._watches.append((args, options))
        # redis-py loads a transaction's scripts in this way, just before it runs.
        elif args[0] != "UNWATCH" and not (self.command_stack and args[0].startswith("SCRIPT ")):
            return self._server if self._client._planner.decide(args, options) is self._server else None
        return self._server

    def _take_idle_connection(self) -> Any:
        """With no key watched, the next command may be for another server, and must not use this one's connection."""
        if self.watching:
            return None
        connection = self.connection
        self.connection = None
        return connection

    def _batches(self, raise_on_error: bool) -> tuple[Batch[Client], Batch[Client]]:
        """One that loads the scripts where they may be needed, and one with the commands."""
        planner: Planner[Client] = self._client._planner
        plans: list[Plan[Client]] = []
        for number, (args, options) in enumerate(self.command_stack, 1):
            try:
                plans.append(planner.plan(args, options))
            except RoutingError as error:
                if raise_on_error:
                    self.annotate_exception(error, number, args)  # type: ignore[attr-defined]
                    raise
                plans.append(_refused(error))
        batch = Batch(plans)
        loads: list[Command] = [(("SCRIPT LOAD", script.script), {}) for script in self.scripts]
        return Batch([Plan([(server, load) for server in batch.commands for load in loads], _raise_any)]), batch


def _refused(error: RoutingError) -> Plan[Any]:
    return Plan([], lambda _: error)


def _raise_any(replies: list[Any]) -> None:
    for reply in replies:
        unwrap(reply)


def unwrap(reply: Any) -> Any:
    if isinstance(reply, ResponseError):
        raise reply
    return reply
