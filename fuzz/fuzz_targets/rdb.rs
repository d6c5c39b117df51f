//! A dump gives the same rows, or an error, wherever its chunks end; and a compressed key unpacks as it does in `lzf`.

#![no_main]

use shardroute::{Error, workload::Entry};
use shardroute_formats::workload::{Format, Options, Reader, Summary};

fn read(bytes: &[u8], step: usize) -> Option<(Vec<(Vec<u8>, u64)>, Summary)> {
    let mut reader = Reader::new(Options { format: Some(Format::Rdb), ..Options::default() });
    let mut rows = Vec::new();
    let mut each = |entries: &[Entry<'_>], _| {
        rows.extend(entries.iter().map(|entry| (entry.key.to_vec(), entry.bytes)));
        Ok::<_, Error>(())
    };
    bytes.chunks(step).try_for_each(|chunk| reader.push(chunk, &mut each)).ok()?;
    let summary = reader.finish(each).ok()?;
    Some((rows, summary))
}

/// A dump of one empty string, whose key is this LZF data.
fn dump_of_key(packed: &[u8], length: usize) -> Vec<u8> {
    let long = |number: usize| [&[0x80][..], &(number as u32).to_be_bytes()].concat();
    [&b"REDIS0011\x00\xC3"[..], &long(packed.len()), &long(length), packed, b"\x00\xFF", &[0; 8]].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A checksum of 0 is not checked, so a changed dump can still be read to its end.
    let unchecked = [&bytes[..bytes.len().saturating_sub(8)], &[0; 8]].concat();
    for dump in [bytes, &unchecked] {
        assert_eq!(read(dump, 1 + bytes.len() % 41), read(dump, usize::MAX));
    }
    let key = &bytes[..bytes.len().min(600)];
    if let Ok(packed) = lzf::compress(key) {
        assert_eq!(read(&dump_of_key(&packed, key.len()), usize::MAX).unwrap().0[0].0, key);
    }
});
