# crc32(key) % 4. Add a node, and most keys move.
scheme: modulo
hash: crc32
nodes:
  - 10.0.0.1:11211
  - 10.0.0.2:11211
  - 10.0.0.3:11211
  - 10.0.0.4:11211
