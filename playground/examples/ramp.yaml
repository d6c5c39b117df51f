# To see what the next step moves, tick the box below, and set `step` to 4.
scheme: ramp
step: 3
steps: 10
before:
  scheme: modulo
  hash: crc32
  nodes: ["10.0.0.1:11211", "10.0.0.2:11211", "10.0.0.3:11211"]
after:
  scheme: rendezvous
  nodes: ["10.0.0.1:11211", "10.0.0.2:11211", "10.0.0.3:11211", "10.0.0.4:11211"]
