"""Keeps redis-py from sending a command again to a node that an earlier router chose.

`migrate --live` closes the connections of the writes that it held. A retry would put them on the keys' old servers.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import redis

from ._plan import Planner

routed_by: ContextVar[Planner[Any] | None] = ContextVar("routed_by", default=None)
"""The planner of the call that is under way. A call on a node's own client has none."""


@contextmanager
def routing(planner: Planner[Any]) -> Iterator[None]:
    token = routed_by.set(planner)
    try:
        yield
    finally:
        routed_by.reset(token)


class RouterChangedError(redis.ConnectionError):
    """Takes the place of a retry."""


class GuardedRetry:
    """A retry policy, blocking or asyncio, that gives up once the call's router has been replaced."""

    def __init__(self, retry: Any) -> None:
        self._retry = retry

    def __getattr__(self, name: str) -> Any:
        return getattr(self._retry, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> GuardedRetry:
        return GuardedRetry(copy.deepcopy(self._retry, memo))

    def call_with_retry(self, do: Callable[[], Any], fail: Callable[..., Any], *args: Any, **options: Any) -> Any:
        planner = routed_by.get()
        failure = None

        def attempt() -> Any:
            if failure and planner and planner.is_replaced:
                raise RouterChangedError(f"Not sent again, because the router has changed: {failure}") from failure
            return do()

        def on_failure(error: Exception, *details: Any) -> Any:
            nonlocal failure
            if isinstance(error, RouterChangedError):
                raise error
            failure = error
            return fail(error, *details)

        return self._retry.call_with_retry(attempt, on_failure, *args, **options)


def guard_retries(client: Any) -> None:
    pool = client.connection_pool
    # Only a connection knows the policy that options such as `retry_on_timeout` add up to. This one is never opened.
    client.set_retry(GuardedRetry(pool.connection_class(**pool.connection_kwargs).retry))
