//! `Router::create` against what `redis-cli --cluster create` printed.

use shardroute::{ErrorKind, Node, Result, Router, Topology};

fn create(addrs: impl IntoIterator<Item = impl Into<String>>, replicas: usize) -> Result<Router> {
    Router::create(Topology::new("redis-cluster", addrs.into_iter().map(Node::new)), replicas)
}

#[test]
fn slots_split_as_redis_cli_splits_them() {
    let recorded: [&[u16]; 4] = [
        &[5460, 10922, 16383],
        &[3276, 6553, 9829, 13106, 16383],
        &[2340, 4680, 7021, 9361, 11702, 14042, 16383],
        &[1488, 2978, 4467, 5957, 7446, 8936, 10425, 11915, 13404, 14894, 16383],
    ];
    for lasts in recorded {
        let cluster = create((0..lasts.len()).map(|i| format!("h:{i}")), 0).unwrap();
        let found: Vec<_> = cluster.nodes().iter().map(|node| node.slots.as_ref().unwrap()[0][1]).collect();
        assert_eq!(found, lasts);
        assert_eq!(cluster.warnings(), [""; 0]);
    }
}

#[test]
fn masters_come_from_each_host_in_turn_and_replicas_sit_elsewhere() {
    let cluster = create(["a:1", "a:2", "b:1", "b:2", "c:1", "c:2"], 1).unwrap();
    let shards: Vec<_> = cluster.nodes().iter().map(|node| (node.addr.as_str(), node.replicas.concat())).collect();
    assert_eq!(shards, [("a:1", "b:2".into()), ("b:1", "c:2".into()), ("c:1", "a:2".into())]);
}

#[test]
fn too_few_nodes_or_a_repeated_one_is_refused() {
    assert_eq!(create(["a:1"], 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(create(["a:1", "b:1", "c:1", "a:1"], 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
}
