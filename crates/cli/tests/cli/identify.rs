//! `shardroute identify`

use crate::run::{POOL, feed, run};

const IDENTIFY: [&str; 3] = ["identify", "--observed", "-"];

fn observed() -> String {
    run(&["route", POOL, "--keys", "tests/vectors/keys/text.txt"]).text().split_inclusive('\n').take(300).collect()
}

#[test]
fn names_from_a_hint_explain_what_addresses_alone_do_not() {
    assert!(feed(&IDENTIFY, observed()).exits(1).starts_with("Nothing fits"));
    for hint in [&[POOL][..], &["redis1:6379,name=server1", "redis2:6379,name=server2"]] {
        let best = &feed(&[&IDENTIFY[..], &["--json"], hint].concat(), observed()).json()["matches"][0];
        assert_eq!((&best["share"], &best["topology"]["hash"]), (&1.0.into(), &"crc16".into()));
    }
}

#[test]
fn observations_read_the_same_however_they_are_saved() {
    let args = [&IDENTIFY[..], &[POOL]].concat();
    let messy = format!("\u{FEFF}Key\tAddr\n# seen today\n\n{}", observed()).replace('\n', "  \r\n");
    assert_eq!(feed(&args, messy).text(), feed(&args, observed()).text());
    let utf16: Vec<u8> = observed().encode_utf16().flat_map(u16::to_le_bytes).collect();
    feed(&args, utf16).refuses(&["line 1", "UTF-16"]);
    feed(&args, "a\tredis1:6379\n\nb redis1:6379\n").refuses(&["line 3", "a tab"]);
    feed(&args, "a\tredis9:6379\n").refuses(&["redis9:6379", "not a node"]);
    feed(&args, "\n").refuses(&["no observations"]);
}
