//! Several dumps at once. tests/servers/test_rdb.py has those of running clusters.

use std::fs;

use crate::run::{CLUSTER, ROOT, Saved, run};

const DUMPS: [&str; 2] = ["tests/samples/rdb/redis-7.0.rdb.gz", "tests/samples/rdb/valkey-9.1.rdb"];

#[test]
fn one_damaged_dump_among_several_leaves_no_answer() {
    let whole = fs::read(format!("{ROOT}/{}", DUMPS[1])).unwrap();
    let cut = Saved::new(&whole[..whole.len() - 100]);
    let cut = cut.0.path().to_str().unwrap();
    for command in [&["analyze"][..], &["plan"], &["diff", "--add", "new:1"]] {
        let ran = run(&[command, &[CLUSTER, "--load", DUMPS[0], "--load", cut]].concat());
        assert_eq!((ran.status, ran.stdout.len()), (2, 0));
        assert!(ran.stderr.contains(cut) && ran.stderr.contains("cut short"), "{}", ran.stderr);
    }
}

#[test]
fn dumps_of_the_same_keys_count_only_if_the_user_says_so() {
    let both = ["analyze", CLUSTER, "--load", DUMPS[0], "--load", DUMPS[1]];
    assert!(run(&both).stderr.contains("many of the same keys"));
    assert_eq!(run(&[&both[..], &["--whole-load"]].concat()).status, 0);
}
