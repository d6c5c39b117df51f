# Loads follow the weights, and a change moves no key between the nodes that it leaves alone.
scheme: rendezvous
nodes:
  - cache-1:6379
  - {addr: "cache-2:6379", weight: 2}
  - cache-3:6379
  - cache-4:6379
