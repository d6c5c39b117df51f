# Keys are TENANT:KIND:REST. Each tenant gets one of 16 partitions, which has one session shard and four data shards.
# A name is its own address, unless `nodes` gives it another.
scheme: layered
fields: [tenant, kind, rest]
route:
  hash: tenant
  with: crc16
  buckets: 16
  as: p
  then:
    match: kind
    cases: {session: "shard-{p}-session"}
    else: {hash: rest, with: crc16, buckets: 4, as: q, then: "shard-{p}-data-{q}"}
