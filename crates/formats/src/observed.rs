//! Where keys were seen: a table with a header, or bare `KEY<TAB>ADDR` lines.

use alloc::{format, vec::Vec};

use shardroute::{ErrorKind, Identifier, Result, limits};

use crate::{
    binary, decode,
    workload::{
        BYTE_ORDER_MARK, decode_hex,
        records::{Header, KeyColumn, Names, RowReader},
        refuse_utf16,
    },
};

const ADDR: Names = &["addr", "address", "server", "node", "host", "endpoint", "instance", "backend", "shard", "ip"];
/// What `route` prints for a key that no node owns.
const NO_OWNER: &str = "-";

/// Gives each observation to an identifier. The keys may be written as hex.
///
/// With a header, the text is read as a workload's table is. Without one, a line splits at its last tab, and quotes
/// are part of the key. Blank lines, `#` lines with no separator, and the `-` of no owner are passed over.
pub fn read_observed(bytes: &[u8], hex: bool, identifier: &mut Identifier) -> Result<()> {
    limits::TEXT.check(bytes.len())?;
    if let Some(message) = binary::describe(bytes) {
        return Err(ErrorKind::InvalidWorkload.error(message));
    }
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let Some((header, start)) = find_header(bytes) else { return read_lines(bytes, hex, identifier) };
    let (above, table) = bytes.split_at(start);
    if header.width() == 2 && has_raw_quote(table) {
        let rows = memchr::memchr(b'\n', table).map_or(bytes.len(), |end| start + end);
        // Blank lines stand in for the header, so that errors have the right line numbers.
        let blanks = b"\n".repeat(memchr::memchr_iter(b'\n', above).count());
        return read_lines(&[&blanks, &bytes[rows..]].concat(), hex, identifier);
    }
    let line = 1 + memchr::memchr_iter(b'\n', above).count();
    let columns = Columns::find(&header, hex).map_err(|error| error.at_line(line))?;
    let columns_read = 2 + usize::from(columns.port.is_some());
    let mut key = Vec::new();
    RowReader::new(header, line, columns_read).skipping_comments().read(table, true, |record| {
        let text = |column| decode(record.cell(column)).map(str::trim);
        let addr = match (text(columns.addr)?, columns.port.map(text).transpose()?) {
            (NO_OWNER, _) => return Ok(()),
            ("", _) => return Err(ErrorKind::InvalidWorkload.error("got no address, expected one beside the key")),
            (host, Some(port)) if !host.ends_with(&format!(":{port}")) => format!("{host}:{port}"),
            (addr, _) => addr.into(),
        };
        key.clear();
        columns.key.read(record, &mut key)?;
        identifier.observe(&key, &addr)
    })
}

/// The header and its offset, if the first line with any cells is one.
fn find_header(bytes: &[u8]) -> Option<(Header, usize)> {
    let mut start = 0;
    for piece in bytes.split_inclusive(|&byte| byte == b'\n' || byte == b'\r') {
        let line = piece.trim_ascii_end();
        let is_remark = line.starts_with(b"sep=") || (line.starts_with(b"#") && !line.contains(&b'\t'));
        if !is_remark && line.iter().any(|byte| !b",;\t \"".contains(byte)) {
            let header = Header::of(line);
            // A key may be called `key`, and then it has an address beside it.
            let has_addr = header.names.iter().any(|name| name.contains([':', '.', '/']));
            let is_header = header.width() > 1 && !has_addr && (header.names_key() || header.names_any(ADDR));
            return is_header.then_some((header, start));
        }
        start += piece.len();
    }
    None
}

/// Whether a key opens a quote that it does not close, which shows that no CSV writer wrote these lines.
fn has_raw_quote(lines: &[u8]) -> bool {
    let mut keys = lines.split(|&byte| byte == b'\n').filter_map(|line| Some(&line[..memchr::memrchr(b'\t', line)?]));
    keys.any(|key| key.starts_with(b"\"") && !key.ends_with(b"\""))
}

struct Columns {
    key: KeyColumn,
    addr: usize,
    port: Option<usize>,
}

impl Columns {
    fn find(header: &Header, hex: bool) -> Result<Self> {
        let lacking = || header.lacks("`key` and `addr`");
        let key = KeyColumn::find(header, hex)?.ok_or_else(lacking)?;
        let only_other = (header.width() == 2 && !header.names_figure()).then(|| 1 - key.index);
        let addr = header.column(ADDR)?.or(only_other).ok_or_else(lacking)?;
        let port = header.column(&["port"])?.filter(|&port| port != addr);
        Ok(Self { key, addr, port })
    }
}

fn read_lines(bytes: &[u8], hex: bool, identifier: &mut Identifier) -> Result<()> {
    let mut rows = 0;
    let mut wide_rows = 0;
    let mut decoded = Vec::new();
    for (number, line) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
        let mut observe = || {
            let Some((key, addr)) = columns(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))? else { return Ok(()) };
            rows += 1;
            wide_rows += usize::from(key.contains(&b'\t'));
            if addr == NO_OWNER {
                return Ok(());
            }
            if hex {
                decoded.clear();
                decode_hex(key.trim_ascii(), &mut decoded)?;
            }
            identifier.observe(if hex { &decoded } else { key }, addr)
        };
        observe().map_err(|error| error.at_line(number))?;
    }
    if rows > 1 && wide_rows == rows {
        let message = "got three or more columns, expected a key and an address; \
                       name the columns in a header, or if every key holds a tab, use `hex`";
        return Err(ErrorKind::InvalidWorkload.error(message).mentioning(&["hex"]));
    }
    Ok(())
}

/// A line's key and address, unless it is blank or a comment.
fn columns(line: &[u8]) -> Result<Option<(&[u8], &str)>> {
    // The line is not quoted: until it is split, a password in its address cannot be found.
    let refuse = |message: &str| Err(ErrorKind::InvalidWorkload.error(message));
    refuse_utf16(line)?;
    let line = line.trim_ascii_end();
    if line.trim_ascii().contains(&b'\r') {
        return refuse("got a CR inside the line, expected lines that end in LF or CRLF");
    }
    match line.iter().rposition(|&byte| byte == b'\t') {
        None if matches!(line.trim_ascii_start(), [] | [b'#', ..]) => Ok(None),
        None => refuse(
            "got a line with no tab, expected a key, a tab and an address, \
             or a table whose first line is a header such as key,addr",
        ),
        Some(_) if line.ends_with(b"\"") => refuse(
            "got a line that ends in a quote, which would count as part of the address; \
             save it with no quotes, or under the header key<TAB>addr",
        ),
        Some(tab) => Ok(Some((&line[..tab], decode(&line[tab + 1..])?.trim()))),
    }
}
