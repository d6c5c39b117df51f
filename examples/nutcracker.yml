# One twemproxy pool over two Redis servers. The names are hashed, so an address can change and move no key.
alpha:
  listen: 127.0.0.1:22121
  hash: crc16
  distribution: ketama
  redis: true
  servers:
    - redis1:6379:1 server1
    - redis2:6379:1 server2
