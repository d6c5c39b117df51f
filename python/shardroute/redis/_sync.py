"""The blocking client."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import redis
from redis.client import Pipeline

from ._base import NoConnections, Pipelined, Sharded, unwrap
from ._plan import Batch, Command
from ._retry import routed_by, routing
from ._server import Server


class _NoConnections(NoConnections, redis.ConnectionPool):
    pass


class ShardedRedis(Sharded[redis.Redis], redis.Redis):
    """A `redis.Redis` that sends each command to the nodes that own its keys. Threads may share it."""

    _client_class = redis.Redis
    _pool_class = _NoConnections

    def execute_command(self, *args: Any, **options: Any) -> Any:
        """Runs a command on each node that it concerns, and gives the reply that one server would."""
        if self._retired:
            self._close_retired()
        planner = self._planner
        decision = planner.decide(args, options)
        if not isinstance(decision, Server):
            with routing(planner):
                return unwrap(_run(self._batch_of(decision, args[0]))[0])
        # Without `routing`, which would slow a single command (benches/adapters).
        token = routed_by.set(planner)
        try:
            return decision.client.execute_command(*args, **options)
        except redis.RedisError as error:
            self._blame(decision, error)
            raise
        finally:
            routed_by.reset(token)

    def pipeline(self, transaction: bool = True, shard_hint: object = None) -> "ShardedPipeline":
        """A transaction on one node, or with `transaction=False` a pipeline over all of them."""
        return ShardedPipeline(self, transaction)

    def close(self) -> None:
        """Closes the connections to every node."""
        self._close_retired()
        for server in self._servers.values():
            server.client.close()

    def __del__(self) -> None:
        """Each node's client closes itself, once the caller has let go of it too."""

    def _close_retired(self) -> None:
        retired = self._retired
        self._retired = []
        for client in retired:
            # Those that are in use close when their calls end.
            client.connection_pool.update_active_connections_for_reconnect()
            client.connection_pool.disconnect(inuse_connections=False)


class ShardedPipeline(Pipelined[redis.Redis], Pipeline):
    """What `ShardedRedis.pipeline` returns."""

    def immediate_execute_command(self, *args: Any, **options: Any) -> Any:
        """Runs `WATCH`, or a command between that and `multi()`, which may be for any node."""
        server = self._immediate_server(args, options)
        if server is None:
            return self._client.execute_command(*args, **options)
        try:
            with routing(self._client._planner), server.blamed():
                return super().immediate_execute_command(*args, **options)  # type: ignore[no-untyped-call]
        finally:
            if connection := self._take_idle_connection():
                self.connection_pool.release(connection)

    def execute(self, raise_on_error: bool = True) -> list[Any]:
        """Sends the commands to all their nodes at once, and gives the replies in order."""
        try:
            if self._is_for_one_server():
                with routing(self._client._planner), self._bind(self.command_stack).blamed():
                    return super().execute(raise_on_error)
            with routing(self._client._planner):
                scripts, batch = self._batches(raise_on_error)
                _run(scripts)
                replies = _run(batch)
            if raise_on_error:
                self.raise_first_error(self.command_stack, replies)  # type: ignore[no-untyped-call]
            return replies
        finally:
            self.reset()


class _Exchange:
    """Commands that have been written to a server, and whose replies have yet to be read."""

    def __init__(self, client: redis.Redis, commands: list[Command]) -> None:
        self._client = client
        self._commands = commands
        self._connection = client.connection_pool.get_connection()
        self._attempt: Callable[[], list[Any]] = self._read
        self._is_read = False

    def send(self) -> None:
        try:
            self._write()
        except redis.RedisError as error:
            # That was the first attempt. The retry policy says whether there is another.
            self._attempt = partial(_raise, error)

    def receive(self) -> list[Any]:
        replies: list[Any] = self._connection.retry.call_with_retry(lambda: self._attempt(), self._start_over)
        self._is_read = True
        return replies

    def close(self) -> None:
        if not self._is_read:
            self._connection.disconnect()
        self._client.connection_pool.release(self._connection)

    def _write(self) -> None:
        self._connection.send_packed_command(self._connection.pack_commands([args for args, _ in self._commands]))

    def _read(self) -> list[Any]:
        replies = []
        for args, options in self._commands:
            try:
                replies.append(self._client.parse_response(self._connection, args[0], **options))
            except redis.ResponseError as error:
                replies.append(error)
        return replies

    def _start_over(self, _: Exception) -> None:
        self._connection.disconnect()
        self._attempt = self._write_and_read

    def _write_and_read(self) -> list[Any]:
        self._write()
        return self._read()


def _raise(error: Exception) -> NoReturn:
    raise error


def _run(batch: Batch[redis.Redis]) -> list[Any]:
    """Writes to every server before reading from any, so that they work side by side with no threads."""
    outcomes: dict[Any, list[Any] | BaseException] = {}
    exchanges = {}
    with contextlib.ExitStack() as stack:
        # In one order, so that two threads never wait for each other's connections in pools that block.
        for server in sorted(batch.commands, key=lambda server: server.name):
            try:
                exchanges[server] = _Exchange(server.client, batch.commands[server])
            except redis.RedisError as error:
                outcomes[server] = error
                continue
            stack.callback(exchanges[server].close)
            exchanges[server].send()
        for server, exchange in exchanges.items():
            try:
                outcomes[server] = exchange.receive()
            except redis.RedisError as error:
                outcomes[server] = error
    return batch.merge(outcomes)
