//! Where a Redis client connects for each node. The addresses are only labels.

use serde_json::{Value, json};
use shardroute::{Error, ErrorKind, Router};

fn urls(topology: &Value, db: Option<u32>) -> Result<Vec<String>, Error> {
    let urls = Router::from_json(&topology.to_string()).unwrap().redis_urls(db)?;
    Ok(urls.into_iter().map(Option::unwrap_or_default).collect())
}

fn ramp(before: &Value, after: &Value) -> Value {
    json!({"scheme": "ramp", "before": before, "after": after, "step": 1, "steps": 2})
}

#[test]
fn each_form_of_address_has_one_url() {
    for (addr, expected) in [
        ("a", "redis://a:6379/3"),
        ("::1:7000", "redis://[::1]:7000/3"),
        ("[::1]", "redis://[::1]:6379/3"),
        ("/run/a?b@c.sock", "unix:///run/a%3Fb@c.sock?db=3"),
        ("valkeys://u:p%40@a/0", "rediss://u:p%40@a:6379/0"),
        ("redis://a:1/1?socket_timeout=5&db=2", "redis://a:1/2?socket_timeout=5"),
        ("unix://:p@/run/a?protocol=2", "unix://:p@/run/a?db=3&protocol=2"),
    ] {
        assert_eq!(urls(&json!({"scheme": "modulo", "nodes": [addr]}), Some(3)).unwrap(), [expected]);
    }
}

#[test]
fn an_address_that_a_client_would_misread_is_refused_without_its_password() {
    for addr in ["tcp://a:1?auth=S3CRET&database=2", "a:1,password=S3CRET", "redis://:S3CRET/x@a:1", "a:1/2"] {
        let error = urls(&json!({"scheme": "modulo", "nodes": [addr]}), None).unwrap_err().to_string();
        assert!(error.starts_with("nodes[0].addr: ") && !error.contains("S3CRET"), "{error}");
    }
}

#[test]
fn a_scheme_says_which_database_and_how_to_log_in() {
    let twemproxy = json!({"scheme": "twemproxy", "redis_db": 2, "nodes": ["a:1", {"addr": "b:1", "state": "down"}]});
    assert_eq!(urls(&twemproxy, Some(2)).unwrap(), ["redis://a:1/2", ""]);
    assert_eq!(urls(&twemproxy, Some(1)).unwrap_err().kind(), ErrorKind::InvalidArgument);

    let ruby = json!({"scheme": "redis-rb", "db": 4, "ssl": true, "nodes": ["a:1"]});
    assert_eq!(urls(&ruby, None).unwrap(), ["rediss://a:1/4"]);

    let replaced = json!({"addr": "new:1", "name": "rediss://app@old/5?ssl_cert_reqs=none"});
    let django = json!({"scheme": "django-redis", "db": 1, "nodes": ["a:1", replaced]});
    assert_eq!(urls(&django, None).unwrap(), ["redis://a:1/1", "rediss://app@new:1/5?ssl_cert_reqs=none"]);
}

#[test]
fn the_sides_of_a_ramp_must_agree_on_a_servers_database() {
    let before = json!({"scheme": "twemproxy", "redis_db": 2, "nodes": ["a:1"]});
    let elsewhere = json!({"scheme": "twemproxy", "redis_db": 5, "nodes": ["b:1"]});
    assert_eq!(urls(&ramp(&before, &elsewhere), None).unwrap(), ["redis://a:1/2", "redis://b:1/5"]);

    let grown = ramp(&before, &json!({"scheme": "rendezvous", "nodes": ["a:1", "b:1"]}));
    assert!(urls(&grown, None).unwrap_err().to_string().contains("databases 2 and 0"));
    assert_eq!(urls(&grown, Some(2)).unwrap(), ["redis://a:1/2", "redis://b:1/2"]);
}
