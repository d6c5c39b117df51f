//! Dumps that real servers wrote, whole and damaged.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};
use shardroute::{
    Error, ErrorKind, Result,
    workload::{Detail, Entry, Ttl},
};
use shardroute_formats::workload::{Options, Reader, Summary};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/rdb");

fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{SAMPLES}/{name}")).unwrap()
}

/// Each key in hex, with its type and whether it expires, as expected.json has them.
fn read(bytes: &[u8], step: usize) -> Result<(Value, Summary)> {
    let mut keys = BTreeMap::new();
    let mut each = |entries: &[Entry<'_>], _| {
        for entry in entries {
            let Detail::Stored(value_type, ttl) = entry.detail else { panic!("read as text: {entry:?}") };
            let expires = if ttl == Ttl::Never { "" } else { ", expires" };
            keys.insert(hex::encode(entry.key), format!("{}{expires}", value_type.name()));
        }
        Ok::<_, Error>(())
    };
    let mut reader = Reader::new(Options::default());
    bytes.chunks(step).try_for_each(|chunk| reader.push(chunk, &mut each))?;
    let summary = reader.finish(each)?;
    Ok((json!(keys), summary))
}

fn refusal(bytes: &[u8]) -> Error {
    read(bytes, usize::MAX).expect_err("it was read")
}

#[test]
fn each_dump_has_the_keys_that_its_server_listed() {
    let expected: BTreeMap<String, Value> = serde_json::from_slice(&sample("expected.json")).unwrap();
    assert_eq!(expected.len() + 1, fs::read_dir(SAMPLES).unwrap().count());
    for (name, expected) in expected {
        let whole = read(&sample(&name), usize::MAX).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(whole.0, expected["keys"], "{name}");
        for step in [1, 7, 100] {
            assert_eq!(read(&sample(&name), step).unwrap(), whole, "{name} in chunks of {step}");
        }
    }
}

#[test]
fn a_dump_that_is_cut_anywhere_is_refused() {
    for (name, shortest) in [("redis-8.8.rdb", "REDIS0".len()), ("redis-7.0.rdb.gz", 2)] {
        let dump = sample(name);
        for length in
            (shortest..dump.len()).filter(|length| *length < 60 || dump.len() - length < 20 || length % 7 == 0)
        {
            assert!(refusal(&dump[..length]).message().contains("cut short"), "{name} at {length}");
        }
    }
}

#[test]
fn a_dump_with_any_byte_changed_is_refused() {
    let dump = sample("valkey-9.1.rdb");
    for offset in (0..dump.len()).filter(|offset| *offset < 60 || dump.len() - offset < 20 || offset % 5 == 0) {
        let mut damaged = dump.clone();
        damaged[offset] ^= 1 << (offset % 8);
        assert!(read(&damaged, usize::MAX).is_err(), "byte {offset}");
    }
}

#[test]
fn a_newer_dump_is_named_as_such() {
    for header in [b"REDIS0015", b"VALKEY081"] {
        let error = refusal(&[header, &sample("redis-8.8.rdb")[9..]].concat());
        assert_eq!((error.kind(), error.message().contains("newer")), (ErrorKind::Unsupported, true));
    }
}

#[test]
fn dumps_that_were_joined_are_not_taken_for_the_first() {
    for name in ["redis-7.4.rdb", "redis-7.0.rdb.gz"] {
        assert!(refusal(&sample(name).repeat(2)).message().contains("after the end"), "{name}");
    }
}

#[test]
fn the_commands_after_an_old_append_only_files_dump_get_a_note() {
    let (_, summary) = read(&sample("redis-6.2.aof"), usize::MAX).unwrap();
    assert!(summary.notes[0].contains("later writes"));
}
