# Envoy's Redis proxy. Add a node, and keys also move between the old ones.
static_resources:
  listeners:
    - address:
        socket_address: {address: 0.0.0.0, port_value: 6379}
      filter_chains:
        - filters:
            - name: envoy.filters.network.redis_proxy
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.redis_proxy.v3.RedisProxy
                stat_prefix: cache
                settings: {op_timeout: 5s, enable_hashtagging: true}
                prefix_routes:
                  catch_all_route: {cluster: cache}
  clusters:
    - name: cache
      type: STATIC
      lb_policy: RING_HASH
      load_assignment:
        cluster_name: cache
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 6379}}}
              - endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 6379}}}
              - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 6379}}}
              - endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 6379}}}
