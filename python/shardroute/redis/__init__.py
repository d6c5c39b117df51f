"""redis-py's commands over a pool of servers, with each key where the topology puts it.

client = shardroute.redis.ShardedRedis(shardroute.Router.load("nutcracker.yml"), decode_responses=True)
client.mget("user:1", "user:2")
"""

from ._asyncio import AsyncShardedPipeline, AsyncShardedRedis
from ._plan import RoutingError
from ._sync import ShardedPipeline, ShardedRedis

__all__ = ["AsyncShardedPipeline", "AsyncShardedRedis", "RoutingError", "ShardedPipeline", "ShardedRedis"]
