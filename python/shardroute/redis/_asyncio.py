"""The asyncio client."""

import asyncio
from typing import Any

import redis.asyncio
from redis.asyncio.client import Pipeline

from ._base import NoConnections, Pipelined, Sharded, unwrap
from ._plan import Batch, Command
from ._retry import routed_by, routing
from ._server import Server


class _NoConnections(NoConnections, redis.asyncio.ConnectionPool):
    pass


class AsyncShardedRedis(Sharded[redis.asyncio.Redis], redis.asyncio.Redis):  # type: ignore[misc]
    """A `redis.asyncio.Redis` that sends each command to the nodes that own its keys."""

    _client_class = redis.asyncio.Redis
    _pool_class = _NoConnections

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        """Runs a command on each node that it concerns, and gives the reply that one server would."""
        if self._retired:
            await self._close_retired()
        planner = self._planner
        decision = planner.decide(args, options)
        if not isinstance(decision, Server):
            with routing(planner):
                return unwrap((await _run(self._batch_of(decision, args[0])))[0])
        # Without `routing`, which would slow a single command (benches/adapters).
        token = routed_by.set(planner)
        try:
            return await decision.client.execute_command(*args, **options)
        except redis.RedisError as error:
            self._blame(decision, error)
            raise
        finally:
            routed_by.reset(token)

    def pipeline(self, transaction: bool = True, shard_hint: object = None) -> "AsyncShardedPipeline":
        """A transaction on one node, or with `transaction=False` a pipeline over all of them."""
        return AsyncShardedPipeline(self, transaction)

    async def aclose(self, close_connection_pool: bool | None = None) -> None:
        """Closes the connections to every node."""
        await self._close_retired()
        await asyncio.gather(*(server.client.aclose(close_connection_pool) for server in self._servers.values()))

    async def _close_retired(self) -> None:
        while self._retired:
            pool = self._retired.pop().connection_pool
            # Those that are in use close when their calls end.
            await pool.update_active_connections_for_reconnect()
            await pool.disconnect(inuse_connections=False)


class AsyncShardedPipeline(Pipelined[redis.asyncio.Redis], Pipeline):  # type: ignore[misc]
    """What `AsyncShardedRedis.pipeline` returns."""

    async def immediate_execute_command(self, *args: Any, **options: Any) -> Any:
        """Runs `WATCH`, or a command between that and `multi()`, which may be for any node."""
        server = self._immediate_server(args, options)
        if server is None:
            return await self._client.execute_command(*args, **options)
        try:
            with routing(self._client._planner), server.blamed():
                return await super().immediate_execute_command(*args, **options)  # type: ignore[no-untyped-call]
        finally:
            if connection := self._take_idle_connection():
                await self.connection_pool.release(connection)

    async def execute(self, raise_on_error: bool = True) -> list[Any]:
        """Sends the commands to all their nodes at once, and gives the replies in order."""
        try:
            if self._is_for_one_server():
                with routing(self._client._planner), self._bind(self.command_stack).blamed():
                    return await super().execute(raise_on_error)
            with routing(self._client._planner):
                scripts, batch = self._batches(raise_on_error)
                await _run(scripts)
                replies = await _run(batch)
            if raise_on_error:
                self.raise_first_error(self.command_stack, replies)
            return replies
        finally:
            await self.reset()  # type: ignore[no-untyped-call]


async def _exchange(client: redis.asyncio.Redis, commands: list[Command]) -> list[Any]:
    pipeline = client.pipeline(transaction=False)
    for args, options in commands:
        pipeline.pipeline_execute_command(*args, **options)
    return await pipeline.execute(raise_on_error=False)


async def _run(batch: Batch[redis.asyncio.Redis]) -> list[Any]:
    exchanges = (_exchange(server.client, commands) for server, commands in batch.commands.items())
    outcomes = await asyncio.gather(*exchanges, return_exceptions=True)
    return batch.merge(dict(zip(batch.commands, outcomes, strict=True)))
