//! A workload gives the same rows and notes, or the same error, wherever its chunks end.

#![no_main]

use shardroute::{Error, workload::Entry};
use shardroute_formats::workload::{Format, Options, Reader, Summary};

type Row = (Vec<u8>, [u64; 3]);

fn read(bytes: &[u8], options: Options, step: usize) -> Result<(Vec<Row>, Summary), Error> {
    let (mut reader, mut rows) = (Reader::new(options), Vec::new());
    let mut each = |entries: &[Entry<'_>], _| {
        rows.extend(entries.iter().map(|entry| (entry.key.to_vec(), [entry.keys, entry.bytes, entry.requests])));
        Ok::<_, Error>(())
    };
    bytes.chunks(step).try_for_each(|chunk| reader.push(chunk, &mut each))?;
    let summary = reader.finish(each)?;
    Ok((rows, summary))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that a sample file is a seed as it is.
    let choice = bytes.len();
    let named = [Format::Keys, Format::Csv, Format::Monitor][choice % 3];
    for format in [None, Some(named)] {
        let options = Options { format, hex: choice.is_multiple_of(7), named_as_table: choice.is_multiple_of(2) };
        let [whole, chunked] =
            [usize::MAX, 1 + choice % 41].map(|step| read(bytes, options, step).map_err(|error| error.to_string()));
        assert_eq!(chunked, whole);
    }
});
