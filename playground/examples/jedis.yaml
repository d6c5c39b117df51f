# Jedis knows an unnamed shard by its place. Remove the first, and compare that with removing the last.
scheme: jedis
version: "3"
nodes:
  - 10.0.0.1:6379
  - 10.0.0.2:6379
  - 10.0.0.3:6379
  - 10.0.0.4:6379
