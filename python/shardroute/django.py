"""A Django cache backend over a pool of Redis servers.

CACHES = {"default": {"BACKEND": "shardroute.django.RedisCache", "LOCATION": "/etc/cache/topology.json"}}
"""

import contextlib
import functools
import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

import redis
from asgiref.sync import sync_to_async
from django.core.cache.backends import redis as builtin
from django.core.cache.backends.base import DEFAULT_TIMEOUT, MEMCACHE_MAX_KEY_LENGTH
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import cached_property
from django.utils.module_loading import import_string

from ._native import Error, Router
from .redis import RoutingError, ShardedRedis

__all__ = ["RedisCache"]

_logger = logging.getLogger(__name__)

# django-redis's options that have a counterpart in Django's own backend.
_RENAMED = {
    "USERNAME": "username",
    "PASSWORD": "password",
    "SOCKET_TIMEOUT": "socket_timeout",
    "SOCKET_CONNECT_TIMEOUT": "socket_connect_timeout",
    "CONNECTION_POOL_CLASS": "pool_class",
    "PARSER_CLASS": "parser_class",
    "IGNORE_EXCEPTIONS": "ignore_exceptions",
}
_VALUE_OPTIONS = ("SERIALIZER", "COMPRESSOR", "PICKLE_VERSION")
# A file that is younger than this may still be being written, and half a list of servers is a valid topology.
_SETTLED_SECONDS = 1


class RedisCache(builtin.RedisCache):
    """Django's Redis backend, sharded. `LOCATION` is a topology file in any format that `Router.load` reads."""

    def __init__(self, server: str | os.PathLike[str], params: dict[str, Any]) -> None:
        if not isinstance(server, str | os.PathLike) or not server or "://" in str(server):
            raise ImproperlyConfigured("LOCATION: expected the path of a topology file, which lists the servers")
        super().__init__([], params)
        self._path = Path(server)
        self._options = params.get("OPTIONS", {})

    @cached_property
    def _cache(self) -> "_Pool":
        # Django makes a backend for each thread and each task. They share one router and its connections.
        with _pools_lock:
            for settings, pool in _pools:
                if settings == (self._path, self._options):
                    return pool
            pool = _Pool(self._path, **_from_django_redis(self._options))
            _pools.append(((self._path, dict(self._options)), pool))
            return pool

    @property
    def client(self) -> ShardedRedis:
        """The client that this process uses for the cache. Assign to its `router` to change the topology."""
        return self._cache.get_client()

    def validate_key(self, key: Any) -> None:
        """Warns as Django does. This test is quicker than Django's, and passes only keys that Django's would."""
        if len(key) > MEMCACHE_MAX_KEY_LENGTH or " " in key or not key.isprintable():
            super().validate_key(key)

    # Django's own make a round trip for each key, and its `aincr` is not atomic.

    async def aget_many(self, keys: Iterable[Any], version: int | None = None) -> dict[Any, Any]:
        return await sync_to_async(self.get_many)(keys, version)

    async def aset_many(
        self, data: dict[Any, Any], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        return await sync_to_async(self.set_many)(data, timeout, version)

    async def adelete_many(self, keys: Iterable[Any], version: int | None = None) -> None:
        await sync_to_async(self.delete_many)(keys, version)

    async def aincr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        return await sync_to_async(self.incr)(key, delta, version)


class _Pool(builtin.RedisCacheClient):
    """Django's operations on keys that have their prefix and version, over a `ShardedRedis`."""

    _pool_class: type[redis.ConnectionPool]
    _pool_options: dict[str, Any]
    _serializer: Any

    def __init__(
        self,
        path: Path,
        *,
        pool: str | None = None,
        reload_interval: float | None = None,
        ignore_exceptions: bool = False,
        **options: Any,
    ) -> None:
        super().__init__([], **{"serializer": _Serializer, **options})
        self._path = path
        self._pool_name = pool
        self._reload_interval = reload_interval
        self._checked_at = time.monotonic()
        try:
            self._version = _version_of(path.stat())
            self._sharded = ShardedRedis(Router.load(path, pool), client_factory=self._connect, **self._pool_options)
        except (OSError, Error) as error:
            raise ImproperlyConfigured(f"LOCATION: {error}") from error
        if ignore_exceptions:
            for name, fallback in _FALLBACKS.items():
                setattr(self, name, _ignoring_outages(getattr(self, name), fallback))

    def _connect(self, url: str, **options: Any) -> redis.Redis:
        return redis.Redis.from_pool(self._pool_class.from_url(url, **options))

    def get_client(self, key: Any = None, *, write: bool = False) -> ShardedRedis:
        if self._reload_interval is not None and time.monotonic() - self._checked_at >= self._reload_interval:
            self._checked_at = time.monotonic()
            self._reload()
        return self._sharded

    def _reload(self) -> None:
        try:
            status = self._path.stat()
            if _version_of(status) != self._version and abs(time.time() - status.st_mtime) >= _SETTLED_SECONDS:
                self._sharded.router = Router.load(self._path, self._pool_name)
                self._version = _version_of(status)
        except (OSError, Error) as error:
            _logger.error("the cache keeps its topology, since the new one cannot be used: %s", error)

    def set_many(self, data: Mapping[Any, Any], timeout: Any) -> None:
        """Django's own is a transaction, which cannot span nodes."""
        client = self.get_client()
        if timeout == 0:
            client.delete(*data)
        elif timeout is None:
            client.mset({key: self._serializer.dumps(value) for key, value in data.items()})
        else:
            pipeline = client.pipeline(transaction=False)
            for key, value in data.items():
                pipeline.set(key, self._serializer.dumps(value), ex=timeout)
            pipeline.execute()

    def delete_many(self, keys: Iterable[Any]) -> None:
        if keys := list(keys):
            self.get_client().delete(*keys)


_pools: list[tuple[object, _Pool]] = []
_pools_lock = threading.Lock()

# What each operation gives during an outage, from its arguments.
_FALLBACKS: dict[str, Callable[..., object]] = {
    "get": lambda key, default: default,
    "get_many": lambda keys: {},
    **dict.fromkeys(["add", "touch", "delete", "has_key", "clear"], lambda *_: False),
    **dict.fromkeys(["set", "set_many", "delete_many", "incr"], lambda *_: None),
}


def _ignoring_outages(operation: Callable[..., object], fallback: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(operation)
    def attempt(*args: Any) -> object:
        try:
            return operation(*args)
        except (redis.ConnectionError, redis.TimeoutError, RoutingError) as error:
            _logger.warning("the cache's %s failed: %s", operation.__name__, error)
            return fallback(*args)

    return attempt


def _version_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mtime_ns, status.st_size


def _from_django_redis(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options with those of django-redis, which are in capitals, spelt as Django's own backend spells them."""
    options: dict[str, Any] = {}
    for name, value in given.items():
        if name == "CONNECTION_POOL_KWARGS":
            options |= value
        elif name in _VALUE_OPTIONS:
            options["serializer"] = _DjangoRedisSerializer(dict(given))
        elif name in _RENAMED or not name.isupper():
            options[_RENAMED.get(name, name)] = value
        elif (name, value) != ("CLIENT_CLASS", "django_redis.client.ShardClient"):
            known = ", ".join([*_RENAMED, "CONNECTION_POOL_KWARGS", *_VALUE_OPTIONS])
            raise ImproperlyConfigured(f"OPTIONS: got {name}, expected an option of redis-py's, or one of {known}")
    return options


class _Serializer(builtin.RedisSerializer):
    """Django's own, but it does not first try each pickle as an integer, which slows `get_many` (benches/adapters)."""

    def loads(self, data: Any) -> Any:
        return pickle.loads(data) if data.startswith(pickle.PROTO) else super().loads(data)


class _DjangoRedisSerializer:
    """Stores values as django-redis does with these options, by way of its own classes."""

    def __init__(self, options: dict[str, Any]) -> None:
        serializer = options.get("SERIALIZER", "django_redis.serializers.pickle.PickleSerializer")
        compressor = options.get("COMPRESSOR", "django_redis.compressors.identity.IdentityCompressor")
        self._serializer = import_string(serializer)(options=options)
        self._compressor = import_string(compressor)(options=options)
        self._not_compressed = import_string("django_redis.exceptions.CompressorError")

    def dumps(self, value: object) -> object:
        if isinstance(value, int) and not isinstance(value, bool | Enum):
            return value
        return self._compressor.compress(self._serializer.dumps(value))

    def loads(self, stored: bytes) -> object:
        with contextlib.suppress(ValueError):
            return int(stored)
        # A short value is stored as it is.
        with contextlib.suppress(self._not_compressed):
            stored = self._compressor.decompress(stored)
        return self._serializer.loads(stored)
