# As tenants.yaml, but one large tenant has a ring of its own.
scheme: layered
fields: [tenant, kind, rest]
route:
  match: tenant
  cases:
    acme:
      topology:
        scheme: twemproxy
        hash: md5
        nodes: ["acme-1:6379", "acme-2:6379", "acme-3:6379"]
  else:
    hash: tenant
    with: crc16
    buckets: 16
    as: p
    then:
      match: kind
      cases: {session: "shard-{p}-session"}
      else: {hash: rest, with: crc16, buckets: 4, as: q, then: "shard-{p}-data-{q}"}
