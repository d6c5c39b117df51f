//! Key files as people save them.

use crate::run::{POOL, feed, words};

const ANSWERS: &str = "foo\t12182\nbar\t5061\n";

#[test]
fn line_ends_marks_and_empty_lines_belong_to_no_key() {
    for keys in ["foo\nbar", "foo\r\nbar\r\n", "\u{FEFF}foo\n\u{FEFF}bar\n", "\n\r\nfoo\n\n\nbar\r\n\r\n"] {
        assert_eq!(feed(&["slot"], keys).text(), ANSWERS, "{keys:?}");
    }
}

#[test]
fn spaces_and_other_bytes_belong_to_the_key() {
    let keys: [&[u8]; 5] = [b" foo", b"foo ", b" ", b"a\0b", b"\xe9t\xe9"];
    let line = |key: &[u8]| [key, format!("\t{}\n", shardroute::slot(key)).as_bytes()].concat();
    assert_eq!(feed(&["slot"], keys.join(&b'\n')).stdout, keys.map(line).concat());
}

#[test]
fn hex_lines_may_have_blanks_around_them() {
    assert_eq!(feed(&["slot", "--hex"], "\u{FEFF}666F6F \r\n \n\t626172").text(), "666f6f\t12182\n626172\t5061\n");
}

#[test]
fn utf16_is_refused_with_or_without_its_mark() {
    for text in ["\u{FEFF}foo\r\nbar\r\n", "\u{FEFF}用户", "foo\r\nbar\r\n", "foo\nbar\n", "foo"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
            for line in ["slot", "slot --hex"] {
                feed(&words(line), &bytes).refuses(&["standard input: line 1", "UTF-16"]);
            }
        }
    }
}

#[test]
fn lines_that_end_in_a_bare_carriage_return_are_not_one_key() {
    feed(&["slot"], "foo\rbar\r").refuses(&["line 1", "carriage return"]);
}

#[test]
fn a_file_with_no_keys_is_an_error() {
    for keys in ["", "\n\r\n", "\u{FEFF}"] {
        for args in [&["slot"][..], &["route", POOL], &["diff", POOL, "--fail", "server1", "--keys", "-"]] {
            feed(args, keys).refuses(&["standard input: got no keys"]);
        }
    }
}

#[test]
fn a_bad_line_is_named_after_the_keys_before_it_are_answered() {
    let ran = feed(&["slot", "--hex"], "666f6f\n\n".repeat(50_000) + "foo\n626172\n");
    assert_eq!(ran.exits(2), "666f6f\t12182\n".repeat(50_000));
    assert!(ran.stderr.contains("line 100001: got \"foo\", expected pairs of hex digits"), "{}", ran.stderr);
}

#[test]
fn keys_of_any_length_come_back_whole_and_in_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<String> =
        (0..400).map(|i| format!("{i}:").repeat(1 + (random.usize(..1 << 17) >> random.u8(..17)))).collect();
    let expected: String = keys.iter().map(|key| format!("{key}\t{}\n", shardroute::slot(key))).collect();
    assert!(feed(&["slot"], keys.join("\r\n")).text() == expected);
}
