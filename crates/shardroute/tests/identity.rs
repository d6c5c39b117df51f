//! One server of a cluster, under several spellings.

use shardroute::{
    CountedDiff, Edit, Node, Router,
    cluster::{Member, View, parse_redirect},
    diff,
    plan::{Options, Plan, Planner, plan},
};

#[derive(Clone, Copy)]
enum Shows {
    Ip,
    Hostname,
    IpAndAlias,
    HostnameAndAlias,
}

/// Server `n` is `192.0.2.n` and `hostn.example`.
fn member(n: u8, shows: Shows) -> Member {
    let (ip, hostname) = (format!("192.0.2.{n}"), format!("host{n}.example"));
    let (host, ip, hostname) = match shows {
        Shows::Ip => (ip.clone(), Some(ip), None),
        Shows::Hostname => (hostname.clone(), None, Some(hostname)),
        Shows::IpAndAlias => (ip.clone(), Some(ip), Some(hostname)),
        Shows::HostnameAndAlias => (hostname.clone(), Some(ip), Some(hostname)),
    };
    Member { id: n.to_string().repeat(40), host, port: 6379, ip, hostname, ..Member::default() }
}

/// Server 1 has the slots up to `split`, and 2 the rest, with 3 as its replica.
fn members(shows: Shows, split: u16) -> Vec<Member> {
    let master = |n, slots| Member { is_master: true, slots: vec![slots], ..member(n, shows) };
    let replica = Member { master: Some("2".repeat(40)), ..member(3, shows) };
    vec![master(1, [0, split]), master(2, [split + 1, 16383]), replica]
}

fn router(members: Vec<Member>) -> Router {
    View { members, ..View::default() }.router(None).unwrap()
}

fn cluster(shows: Shows) -> Router {
    router(members(shows, 8191))
}

fn saved(router: &Router) -> Router {
    Router::from_json(&router.to_json()).unwrap()
}

fn plan_between(before: &Router, after: &Router) -> shardroute::Result<Plan> {
    let plan = Planner::new(before, Some(after), &Edit::default(), Options::default())?.finish()?;
    assert_eq!(Plan::from_json(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
    Ok(plan)
}

#[track_caller]
fn assert_same(before: &Router, after: &Router) {
    let mut counted = CountedDiff::new(before, after);
    counted.add(&["foo", "bar"]);
    for change in [diff(before, after), counted.finish().unwrap()] {
        assert_eq!((change.moved, change.cold, change.failed_over, change.nodes.len()), (0.0, 0.0, 0.0, 2));
    }
    assert!(plan_between(before, after).unwrap().is_empty());
}

#[test]
fn one_node_id_is_one_node_however_it_is_spelt() {
    let views = [Shows::Ip, Shows::Hostname, Shows::IpAndAlias, Shows::HostnameAndAlias].map(cluster);
    for before in &views {
        for after in &views {
            assert_same(before, after);
            assert_same(&saved(before), &saved(after));
        }
    }
    assert!(diff(&views[2], &views[3]).notes.is_empty());
    assert!(diff(&views[0], &views[1]).notes[0].contains(r#""host1.example:6379" is "192.0.2.1:6379""#));
}

#[test]
fn with_no_id_an_announced_address_matches() {
    let written = Router::from_json(
        r#"{"scheme": "redis-cluster", "nodes": [
            {"addr": "HOST1.example:6379", "slots": [[0, 8191]]}, 
            {"addr": "host2.example:6379", "slots": [[8192, 16383]], "replicas": ["host3.example:6379"]}]}"#,
    )
    .unwrap();
    assert_same(&cluster(Shows::IpAndAlias), &written);
    assert_same(&written, &cluster(Shows::IpAndAlias));
    assert_eq!(diff(&cluster(Shows::Ip), &written).moved, 1.0);
}

#[test]
fn only_the_slots_that_change_node_move() {
    let plan = plan_between(&cluster(Shows::Ip), &router(members(Shows::Hostname, 8091))).unwrap();
    let moves: Vec<_> = plan.moves().map(|step| (step.slots(), &*step.from, &*step.to)).collect();
    assert_eq!(moves, [(8092..=8191, "192.0.2.1:6379", "192.0.2.2:6379")]);
    assert!(plan.replacements.is_empty());
}

#[test]
fn a_replica_promoted_under_another_spelling_has_the_data() {
    let mut after = members(Shows::Hostname, 8191);
    after[1] = Member { is_master: true, slots: vec![[8192, 16383]], ..member(3, Shows::Hostname) };
    after.pop();
    let change = diff(&cluster(Shows::Ip), &router(after));
    assert_eq!((change.moved, change.cold, change.failed_over), (0.0, 0.0, 0.5));
}

#[test]
fn nodes_that_swap_addresses_keep_their_slots() {
    let mut swapped = members(Shows::Ip, 8191);
    swapped[0] = Member { id: "1".repeat(40), slots: vec![[0, 8191]], is_master: true, ..member(2, Shows::Ip) };
    swapped[1] = Member { id: "2".repeat(40), slots: vec![[8192, 16383]], is_master: true, ..member(1, Shows::Ip) };
    assert_same(&cluster(Shows::Ip), &router(swapped));
}

#[test]
fn a_new_node_at_a_reused_address_is_not_the_old_one() {
    let mut after = members(Shows::Ip, 8191);
    after[0] = Member { id: "1".repeat(40), slots: vec![[0, 4095]], is_master: true, ..member(4, Shows::Ip) };
    after.push(Member { id: "5".repeat(40), slots: vec![[4096, 8191]], is_master: true, ..member(1, Shows::Ip) });
    let (before, after) = (cluster(Shows::Ip), router(after));
    assert_eq!(diff(&before, &after).moved, 0.25);
    assert!(plan_between(&before, &after).unwrap_err().message().contains("one node before and another after"));
}

#[test]
fn a_replacement_is_a_new_server_even_once_saved() {
    let before = cluster(Shows::IpAndAlias);
    let edit = Edit { replace: vec![("192.0.2.2:6379".into(), "new:6379".into())], ..Edit::default() };
    let after = saved(&before.edit(&edit).unwrap());
    assert_eq!((diff(&before, &after).readdressed, diff(&before, &after).cold), (0.5, 0.5));
    assert_eq!(plan_between(&before, &after).unwrap().replacements, plan(&before, &edit).unwrap().replacements);
}

#[test]
fn a_redirect_to_an_announced_address_adds_no_node() {
    let follow = |router: &Router, reply| router.moved(&parse_redirect(reply, None).unwrap()).unwrap();
    let same = follow(&cluster(Shows::IpAndAlias), "MOVED 12182 host2.example:6379");
    let moved = follow(&follow(&same, "MOVED 0 HOST2.example:6379"), "MOVED 12182 host1.example:6379");
    assert_eq!((moved.nodes().len(), &*moved.route("foo").unwrap().addr), (2, "192.0.2.1:6379"));

    let promoted = follow(&cluster(Shows::HostnameAndAlias), "MOVED 12182 192.0.2.3:6379");
    assert_eq!(promoted.route("foo").unwrap().addr, "host3.example:6379");
    assert!(promoted.nodes().iter().all(|node| node.replicas.is_empty()));
    assert_eq!(follow(&same, "MOVED 1 host2.example:6380").nodes().len(), 3);
}

#[test]
fn a_hostname_that_several_announce_names_none() {
    let mut shared = members(Shows::Ip, 8191);
    shared.iter_mut().for_each(|member| member.hostname = Some("balancer.example".into()));
    assert!(router(shared).find_nodes("balancer.example:6379").is_err());
}

#[test]
fn an_edit_or_a_failure_may_use_any_spelling() {
    let before = cluster(Shows::IpAndAlias);
    let failed = before.without(&["host3.example:6379"]).unwrap();
    assert!(failed.find_nodes("host2.example:6379").unwrap()[0].replicas.is_empty());
    let again = Edit { add: vec![Node::new("host1.example:6379")], ..Edit::default() };
    assert!(plan(&before, &again).unwrap_err().message().contains("is already a node"));
    let itself = Edit { replace: vec![("192.0.2.1:6379".into(), "host1.example:6379".into())], ..Edit::default() };
    assert!(plan(&before, &itself).unwrap().is_empty());
}

#[test]
fn a_node_that_is_readdressed_under_its_id_is_named() {
    let mut after = members(Shows::IpAndAlias, 8191);
    after[0].host = "192.0.2.9".into();
    after[0].ip = Some("192.0.2.9".into());
    let notes = diff(&cluster(Shows::IpAndAlias), &router(after)).notes.concat();
    assert!(notes.contains(r#""192.0.2.9:6379" is "192.0.2.1:6379""#) && notes.contains("readdressed"), "{notes}");
}
