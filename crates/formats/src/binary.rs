//! Binary files that are given in place of text by mistake, known by their first bytes.

use alloc::{format, string::String};

use crate::workload::rdb;

/// What a file that starts so is, and what would work, if it is one of the usual binary files.
pub(crate) fn describe(start: &[u8]) -> Option<String> {
    let (found, remedy) = match start {
        _ if rdb::is_dump(start) => ("an RDB file", "it can be read only as a workload, in its own format"),
        _ if start.get(257..262) == Some(b"ustar") => ("a tar archive", "unpack it first"),
        [0x1F, 0x8B, ..]
        | [0x28, 0xB5, 0x2F, 0xFD, ..]
        | [0xFD, b'7', b'z', b'X', b'Z', ..]
        | [0x04, 0x22, 0x4D, 0x18, ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => ("a compressed file", "unpack it first, or pipe it in"),
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => ("a workbook or zip file", "save the sheet as CSV"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => ("a Parquet file", "export it as CSV"),
        _ if start.starts_with(b"ARROW1\0") => ("an Arrow file", "export it as CSV"),
        _ if start.starts_with(b"SQLite format 3\0") => ("an SQLite database", "export the table as CSV"),
        [0xD4, 0xC3, 0xB2, 0xA1, ..] | [0xA1, 0xB2, 0xC3, 0xD4, ..] => ("a packet capture", "use a MONITOR log"),
        _ => return None,
    };
    Some(format!("got {found}, expected text; {remedy}"))
}
