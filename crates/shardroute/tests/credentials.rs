//! Hiding the passwords in addresses.

use serde_json::json;
use shardroute::{Edit, Node, Router, diff};
use shardroute_core::address::credentials::hide;

fn pool(scheme: &str, addrs: &[&str]) -> Router {
    Router::from_json(&json!({"scheme": scheme, "nodes": addrs}).to_string()).unwrap()
}

#[test]
fn the_password_is_hidden_and_the_rest_stays() {
    for (written, shown) in [
        ("tcp://h:1?auth=pw&database=1", "tcp://h:1?auth=***&database=1"),
        ("tcp://h:1?auth=p&w,x;y&database=1", "tcp://h:1?auth=***&database=1"),
        ("tcp://h?password=p@w", "tcp://h?password=***"),
        (
            "redis://:pw@h:1?sentinel_password=a&db=2&ssl_password=b",
            "redis://***@h:1?sentinel_password=***&db=2&ssl_password=***",
        ),
        ("redis://:pw;pass=x@h", "redis://***@h"),
        ("redis://:pw&auth=1@h", "redis://***@h"),
        ("redis://:pw?auth=1@h", "redis://***@h"),
        ("password=pw,h:6379", "password=***,h:6379"),
        ("host=h password=p@w port=1", "host=h password=*** port=1"),
        ("a:1,b:1,Password=p@w,ssl=true", "a:1,b:1,Password=***,ssl=true"),
        ("h:1;password='p;w=1';db=1", "h:1;password=***;db=1"),
        ("h,password=p@w", "h,password=***"),
        ("a,b,password=p@w:@x,ssl=true", "a,b,password=***,ssl=true"),
        ("a:1,b,password=p@w", "a:1,b,password=***"),
        ("a,b:1,name=app:web,password=p@w", "a,b:1,name=app:web,password=***"),
        ("tcp://[::1]?password=p@w", "tcp://[::1]?password=***"),
        ("h:1,password=p&w=1;x=2 y=3,ssl=true", "h:1,password=***,ssl=true"),
        ("password=p&w=1,h:1", "password=***,h:1"),
        ("redis://a:1,redis://:mypass=pw@b:1", "redis://***@b:1"),
        ("redis://Jo Doe:mysecret=@h:1", "redis://***@h:1"),
        ("redis://mypass=pw@h:1", "redis://***@h:1"),
        ("redis://pwsecret=@h:1", "redis://***@h:1"),
        ("tcp://password=pw,h:1", "tcp://password=***,h:1"),
        ("a:1,tcp://password=pw,b:1", "a:1,tcp://password=***,b:1"),
        ("h:1,replica=redis://mypass=pw@r:1", "h:1,replica=redis://***@r:1"),
        ("h:1,replica=tcp://password=pw,r:1", "h:1,replica=tcp://password=***,r:1"),
        ("tcp://name=app:web,password=p@w,h:1", "tcp://name=app:web,password=***,h:1"),
        ("redis://a:1?db=1,redis://u:pw@b:1", "redis://a:1?db=1,redis://***@b:1"),
        ("redis://:pw@a:1?db=1;redis://:p,w@b:1?db=2", "redis://***@a:1?db=1;redis://***@b:1?db=2"),
        ("a:1,ssl=true, redis://:pw@b:1?auth=pw", "a:1,ssl=true, redis://***@b:1?auth=***"),
        ("a:1,my!pass=pw@b:1", "***@b:1"),
        ("h:1 password=pw   db=1", "h:1 password=***   db=1"),
        ("auth@h", "***@h"),
        ("app@h,ssl=true,password=p@w", "***@h,ssl=true,password=***"),
        ("h:1,replica=r,password=p@w", "h:1,replica=r,password=***"),
        ("tcp://h:1?replica=true&password=p@w", "tcp://h:1?replica=true&password=***"),
        ("pw@h:6379", "***@h:6379"),
        ("cHc=@h:6379", "***@h:6379"),
        ("tcp://h:1?auth%5B%5D=app&auth[]=pw", "tcp://h:1?auth%5B%5D=***&auth[]=***"),
        ("h:1, password = pw, db = 1", "h:1, password = ***, db = 1"),
        ("unix://:pw@/run/r.sock", "unix://***@/run/r.sock"),
        ("a@h:1,replica=b:pw@r:1,replica=password=pw,r:2", "***@h:1,replica=***@r:1,replica=password=***,r:2"),
    ] {
        assert_eq!(hide(written), shown);
        assert_eq!(hide(shown), shown);
    }
    for plain in
        ["h:1@2,host", "/run/redis@a/r.sock", "unix:///run/r@a.sock", "redis://h:1/0?name=a@b", "[::1]:1", "é=é"]
    {
        assert_eq!(hide(plain), plain);
    }
}

#[test]
fn nodes_that_differ_only_in_credentials_stay_apart() {
    let before = pool("modulo", &["a@proxy:1", "b@proxy:1"]).hide_credentials();
    assert_eq!([&before.nodes()[0].addr, &before.nodes()[1].addr], ["***@proxy:1", "***2@proxy:1"]);
    let swapped = pool("modulo", &["b@proxy:1", "a@proxy:1"]).hide_credentials_like(&before);
    assert_eq!(diff(&before, &swapped).moved, 1.0);
}

#[test]
fn a_new_password_for_one_server_moves_nothing() {
    let before = pool("modulo", &["old@a:1", "b:1"]).hide_credentials();
    let after = pool("modulo", &["new@a:1", "b:1"]).hide_credentials_like(&before);
    assert_eq!(diff(&before, &after).cold, 0.0);
}

#[test]
fn edits_and_failures_place_keys_by_the_written_addresses() {
    let written = pool("rendezvous", &["pw@a:1", "pw@b:1", "other@b:1"]);
    let hidden = written.clone().hide_credentials();
    let edit = |gone: &str| Edit { add: vec![Node::new("pw@c:1")], remove: vec![gone.into()], ..Edit::default() };
    let keys: Vec<_> = (0..300).map(|number| format!("user:{number}")).collect();
    for (expected, found) in [
        (written.edit(&edit("other@b:1")), hidden.edit(&edit("***2@b:1"))),
        (written.without(&["pw@a:1"]), hidden.without(&["***@a:1"])),
    ] {
        let (expected, found) = (expected.unwrap(), found.unwrap());
        assert_eq!(found.route_indexes(&keys), expected.route_indexes(&keys));
        assert_eq!(found.fingerprint(), expected.fingerprint());
        assert!(!found.to_json().contains("pw"));
    }
}
