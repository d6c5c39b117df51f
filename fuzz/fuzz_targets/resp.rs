//! A reply needs all its bytes and no others, and whatever it holds is safe to read as a topology.

#![no_main]

use shardroute_formats::{cluster, resp};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some((value, used))) = resp::parse_prefix(bytes) {
        assert_eq!(resp::parse(&bytes[..used]).unwrap(), value);
        assert_eq!(resp::parse_prefix(&bytes[..used - 1]).unwrap(), None);
        _ = cluster::from_reply(&value, None);
    }
    if let Ok(Ok(value)) = str::from_utf8(bytes).map(resp::parse_terminal) {
        _ = cluster::from_reply(&value, None);
    }
});
