// The examples on offer. Paths are from the checkout's root.

const PLAIN = ["user:1000", "foo", "cart:42"];

export const EXAMPLES = [
  { title: "twemproxy: nutcracker.yml", path: "examples/nutcracker.yml", keys: PLAIN },
  {
    title: "twemproxy: three pools",
    path: "tests/samples/twemproxy/web-shop.yml",
    keys: ["session:9f3a", "cart:{42}:items", "cart:{42}:total"],
  },
  {
    title: "Redis: CLUSTER NODES",
    path: "tests/samples/cluster/healthy-redis7.nodes.txt",
    keys: ["foo", "bar", "{user:7}:profile"],
  },
  { title: "Envoy: ring hash", path: "playground/examples/envoy.yaml", keys: PLAIN },
  { title: "Rendezvous, with weights", path: "playground/examples/rendezvous.yaml", keys: ["foo", "bar", "cart:7"] },
  { title: "Jedis: ShardedJedis", path: "playground/examples/jedis.yaml", keys: PLAIN },
  { title: "Modulo", path: "playground/examples/modulo.yaml", keys: PLAIN },
  { title: "Ranges of ids", path: "examples/ranges.yaml", keys: ["user:12:cart", "order:750", "user:100"] },
  {
    title: "Tenants, in layers",
    path: "examples/pinned-tenant.yaml",
    keys: ["acme:cart:7", "globex:session:9f3a", "globex:cart:7"],
  },
  { title: "A ramp, in ten steps", path: "playground/examples/ramp.yaml", keys: PLAIN },
];
