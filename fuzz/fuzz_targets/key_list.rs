//! A key file gives the same keys, or the same error, wherever its chunks end. Any text is safe as observations.

#![no_main]

use shardroute::{Error, Identifier, limits};
use shardroute_formats::{read_observed, workload::KeyList};

fn read(bytes: &[u8], hex: bool, step: usize) -> (Vec<Vec<u8>>, Result<(), String>) {
    let (mut list, mut keys) = (KeyList::new(hex, limits::KEY), Vec::new());
    let mut each = |batch: &[&[u8]]| {
        keys.extend(batch.iter().map(|key| key.to_vec()));
        Ok::<_, Error>(())
    };
    let outcome = bytes.chunks(step).try_for_each(|chunk| list.push(chunk, &mut each)).and_then(|()| list.finish(each));
    (keys, outcome.map_err(|error| error.to_string()))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for hex in [false, true] {
        let whole = read(bytes, hex, usize::MAX);
        assert!(whole.0.iter().all(|key| !key.is_empty()));
        for step in [1, 2 + bytes.len() % 61] {
            assert_eq!(read(bytes, hex, step), whole);
        }
        let mut identifier = Identifier::default();
        // Trying every scheme takes as long as a thousand other runs.
        if read_observed(bytes, hex, &mut identifier).is_ok() && bytes.len() == 64 {
            _ = identifier.identify(None);
        }
    }
});
