//! Slot sets, merged views, redirects and reads from replicas.

use std::collections::BTreeSet;

use fastrand::Rng;
use shardroute::{
    ErrorKind, Router, Slot,
    cluster::{Form, Member, ReadFrom, RedirectKind, SlotSet, View, parse_redirect},
};

fn random_set(rng: &mut Rng) -> (SlotSet, BTreeSet<u16>) {
    let range = |_| {
        let first = if rng.bool() { rng.u16(..16384) } else { rng.u16(..256) * 64 };
        [first, (first + rng.choice([0, 1, 62, 63, 64, 3000]).unwrap()).min(16383)]
    };
    let ranges: Vec<_> = (0..8).map(range).collect();
    (SlotSet::from_ranges(&ranges).unwrap(), ranges.iter().flat_map(|&[first, last]| first..=last).collect())
}

#[test]
fn slot_sets_agree_with_plain_sets() {
    assert_eq!(size_of::<SlotSet>(), 2048);
    let mut rng = Rng::with_seed(1);
    for _ in 0..40 {
        let ((a, x), (b, y)) = (random_set(&mut rng), random_set(&mut rng));
        let rest = (0..16384).filter(|slot| !x.contains(slot)).collect();
        for (set, plain) in
            [(&a | &b, &x | &y), (&a & &b, &x & &y), (&a - &b, &x - &y), (&a ^ &b, &x ^ &y), (a.complement(), rest)]
        {
            assert!(set.iter().eq(plain.iter().copied()));
            assert_eq!(
                (set.len(), set.is_subset(&a), set.is_disjoint(&b)),
                (plain.len(), plain.is_subset(&x), plain.is_disjoint(&y))
            );
            assert!(set.ranges().windows(2).all(|pair| pair[0][1] + 1 < pair[1][0]));
            assert_eq!(set.to_string().parse::<SlotSet>().unwrap(), set);
            assert_eq!(plain.iter().filter_map(|&slot| Slot::new(slot)).collect::<SlotSet>(), set);
        }
    }
    assert!(SlotSet::from_ranges(&[[0, 16384]]).is_err() && SlotSet::from_ranges(&[[2, 1]]).is_err());
    assert!(!SlotSet::all().contains(16384));
}

/// The view from `myself`, of masters given as ID, epoch and slots.
fn view(myself: &str, masters: &[(&str, u64, &str)]) -> View {
    let member = |&(id, epoch, slots): &(&str, u64, &str)| Member {
        id: id.into(),
        host: id.into(),
        port: 1,
        is_master: true,
        is_myself: id == myself,
        epoch,
        slots: slots.parse::<SlotSet>().unwrap().ranges(),
        ..Member::default()
    };
    View { form: Form::Nodes, members: masters.iter().map(member).collect() }
}

fn settled(a: View, b: View) -> Vec<String> {
    let merged = View::merge([&a, &b]).unwrap();
    assert_eq!(View::merge([&b, &a]).unwrap(), merged);
    merged.members.iter().map(|member| member.slot_set().to_string()).collect()
}

#[test]
fn the_higher_epoch_wins_a_slot_and_on_a_tie_the_lower_id() {
    let stale = view("a", &[("a", 2, "0-9"), ("b", 1, "10-19")]);
    assert_eq!(settled(stale.clone(), view("b", &[("a", 2, "0-7"), ("b", 3, "8-19")])), ["0-7", "8-19"]);
    assert_eq!(settled(stale, view("b", &[("a", 2, "0-7"), ("b", 2, "8-19")])), ["0-9", "10-19"]);
}

#[test]
fn a_claim_counts_at_the_epoch_at_which_it_was_seen() {
    let old = view("c", &[("a", 1, "0-9"), ("b", 2, "10")]);
    assert_eq!(settled(old, view("c", &[("a", 9, "0-4"), ("b", 4, "5-10")])), ["0-4", "5-10"]);
}

#[test]
fn a_slot_that_its_owner_has_let_go_stays_until_another_claims_it() {
    let owner = view("a", &[("a", 5, "0-7"), ("b", 1, "9")]);
    assert_eq!(settled(owner, view("c", &[("a", 5, "0-9"), ("b", 1, "")])), ["0-8", "9"]);
}

#[test]
fn views_with_no_epochs_merge_only_if_they_agree() {
    let slots = |owner| View { form: Form::Slots, ..view("", &[(owner, 0, "0-9")]) };
    assert_eq!(settled(slots("a"), slots("a")), ["0-9"]);
    assert_eq!(View::merge([&slots("a"), &slots("b")]).unwrap_err().kind(), ErrorKind::InvalidTopology);
}

#[test]
fn a_redirect_says_what_to_do() {
    for (reply, addr, retry_asking_wait_refresh) in [
        ("MOVED 1 ::1:7", Some("::1:7"), [true, false, false, true]),
        ("MOVED 1 :7", Some("asked:7"), [true, false, false, true]),
        ("MOVED 1 ?:7", None, [true, false, true, true]),
        ("ASK 1 b:7", Some("b:7"), [true, true, false, false]),
        ("ASK 1 ?:7", None, [true, true, true, true]),
        ("TRYAGAIN Multiple keys", None, [true, false, true, false]),
        ("CROSSSLOT Keys", None, [false; 4]),
        ("CLUSTERDOWN The cluster is down", None, [true, false, true, true]),
    ] {
        let found = parse_redirect(reply, Some("asked")).unwrap();
        assert_eq!(found.addr.as_deref(), addr, "{reply}");
        assert_eq!([found.retry, found.asking, found.wait, found.refresh], retry_asking_wait_refresh, "{reply}");
    }
}

#[test]
fn exceptions_are_read_if_they_keep_their_kind() {
    let kind = |reply| parse_redirect(reply, None).map(|redirect| redirect.kind);
    assert_eq!(kind("redis.exceptions.AskError: 42 a:1"), Some(RedirectKind::Ask));
    assert_eq!(kind("ReplyError: MOVED 42 a:1"), Some(RedirectKind::Moved));
    for other in
        ["42 a:1", "", "ERR MOVED 1 a:1", "ASKING", "MOVED", "MOVED 16384 a:1", "MOVED 1 a:65536", "ASK 1 a b:1"]
    {
        assert_eq!(kind(other), None, "{other}");
    }
}

#[test]
fn a_redirect_is_found_in_what_a_client_prints() {
    for message in [
        "MovedError: Command # 1 (GET foo) of pipeline caused error: 12182 192.0.2.2:6379",
        "MovedError: Command # 2 (SET a: ASK 1 b:1) of pipeline caused error: ('12182 192.0.2.2:6379',)",
        "Command # 1 (GET foo) of pipeline caused error: MOVED 12182 192.0.2.2:6379",
        "redis.clients.jedis.exceptions.JedisMovedDataException: MOVED 12182 192.0.2.2:6379",
        "Exception in thread \"main\" io.lettuce.core.RedisCommandExecutionException: MOVED 12182 192.0.2.2:6379\n\tat a.B",
        "ERROR Error in execution; nested exception is a.RedisException: MOVED 12182 192.0.2.2:6379. channel: 7",
        "[ErrorReply: MOVED 12182 192.0.2.2:6379]",
        "MOVED 12182 192.0.2.2:6379 (redis://192.0.2.1:6379)",
        "An error was signalled by the server - Moved: 12182 192.0.2.2:6379",
        "(error) MOVED 12182 192.0.2.2:6379",
        "Redis::CommandError (MOVED 12182 192.0.2.2:6379)",
        r#"{"error":"MOVED 12182 192.0.2.2:6379"}"#,
    ] {
        assert_eq!(parse_redirect(message, None), parse_redirect("MOVED 12182 192.0.2.2:6379", None), "{message}");
    }
    for other in [
        // Without the exception's class, this could be MOVED or ASK.
        "Command # 1 (GET foo) of pipeline caused error: 12182 192.0.2.2:6379",
        "ResponseError: Command # 1 (GET a: MOVED 1 b:1 c) of pipeline caused error: WRONGTYPE Operation",
        "ERR unknown command 'x', with args beginning with: 'MOVED 1 a:1'",
        "ResponseError: unknown command 'x', with args beginning with: 'MOVED 1 a:1'",
        "the slot was MOVED 1 a:1",
        // redis-cli prints this for MOVED and for ASK.
        "-> Redirected to slot [12182] located at a:1",
    ] {
        assert_eq!(parse_redirect(other, None), None, "{other}");
    }
}

fn router() -> Router {
    let nodes = r#"[{"addr": "a:1", "slots": [[0, 99]]}, {"addr": "b:1", "slots": [[100, 16383]], "replicas": ["c:1", "d:1"]}]"#;
    Router::from_json(&format!(r#"{{"scheme": "redis-cluster", "nodes": {nodes}}}"#)).unwrap()
}

#[test]
fn only_moved_changes_the_router() {
    let after = |router: &Router, reply| router.moved(&parse_redirect(reply, None).unwrap());
    for reply in ["ASK 12182 a:1", "MOVED 12182 ?:1", "CLUSTERDOWN Hash slot not served"] {
        assert_eq!(after(&router(), reply).unwrap().nodes(), router().nodes());
    }
    let moved = after(&router(), "MOVED 12182 e:1").unwrap();
    assert_eq!((moved.route_index("foo"), moved.route_index("bar")), (Some(2), Some(1)));
    assert_eq!(Router::from_json(&moved.to_json()).unwrap().fingerprint(), moved.fingerprint());

    assert_eq!(after(&router(), "MOVED 12182 :2").unwrap_err().kind(), ErrorKind::InvalidArgument);
    let one_host = view("a", &[("a", 1, "0-16383")]).router(None).unwrap();
    assert_eq!(after(&one_host, "MOVED 12182 :2").unwrap().route("foo").unwrap().addr, "a:2");
}

#[test]
fn moved_finds_a_documents_node_despite_brackets_and_letter_case() {
    let nodes =
        r#"[{"addr": "a:1", "slots": [[0, 16383]]}, {"addr": "[::1]:2", "slots": []}, {"addr": "Db:3", "slots": []}]"#;
    let router = Router::from_json(&format!(r#"{{"scheme": "redis-cluster", "nodes": {nodes}}}"#)).unwrap();
    for (reply, index) in [("MOVED 12182 ::1:2", 1), ("MOVED 12182 db:3", 2)] {
        let moved = router.moved(&parse_redirect(reply, None).unwrap()).unwrap();
        assert_eq!((moved.nodes().len(), moved.route_index("foo")), (3, Some(index)), "{reply}");
    }
}

#[test]
fn reads_take_turns_among_replicas() {
    let router = router();
    let turns = |from: &str| [0, 1, 2].map(|turn| router.route_read("foo", from.parse().unwrap(), turn).unwrap());
    assert_eq!(turns("master"), ["b:1"; 3]);
    assert_eq!(turns("replica"), ["c:1", "d:1", "c:1"]);
    assert_eq!(turns("any"), ["c:1", "d:1", "b:1"]);
    assert_eq!(router.nodes()[0].reader(ReadFrom::Replica, 5), "a:1");
}
