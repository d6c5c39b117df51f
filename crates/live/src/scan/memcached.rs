//! memcached's `lru_crawler metadump hash`. The usual `metadump all` misses and repeats keys that are being read.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
    thread,
    time::{Duration, Instant, SystemTime},
};

use shardroute::{
    Error, ErrorKind, Result,
    workload::{Detail, Entry, Ttl, ValueType},
};
use shardroute_core::text::quote_bytes;
use shardroute_formats::workload::{CHUNK, MetadumpItem, Rows};

use crate::servers::Server;

/// How long to wait for another crawl to end, such as the server's own.
const PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(200);
const BATCH: usize = 1024;

pub(super) fn dump(server: &Server, send: &mut dyn FnMut(Rows) -> Result<()>) -> Result<()> {
    let started = Instant::now();
    let mut spool = loop {
        match spool(server)? {
            Some(spool) => break spool,
            None if started.elapsed() < PATIENCE => thread::sleep(RETRY),
            None => return Err(failed(server, "its LRU crawler has been busy for a minute; try again later")),
        }
    };
    spool.rewind().map_err(cannot_spool)?;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut lines = BufReader::with_capacity(CHUNK, spool).split(b'\n').peekable();
    while lines.peek().is_some() {
        let mut rows = Rows::default();
        for line in lines.by_ref().take(BATCH) {
            let line = line.map_err(cannot_spool)?;
            let Some(item) = MetadumpItem::read(&line).map_err(|error| error.within(&server.endpoint))? else {
                continue;
            };
            let ttl =
                item.expiry.map_or(Ttl::Never, |at| Ttl::from_millis(at.saturating_sub(now).saturating_mul(1000)));
            let detail = Detail::Stored(ValueType::String, ttl);
            rows.push(Entry { bytes: item.bytes, detail, ..Entry::key(&item.key) });
        }
        send(rows)?;
    }
    Ok(())
}

/// The whole reply in a file with no name, or `None` if the crawler is busy.
///
/// Nothing may wait on us meanwhile: before 1.6.44, a reader that stalls can make the server overrun a buffer.
fn spool(server: &Server) -> Result<Option<File>> {
    let mut connection = server.connect()?;
    connection.send(b"lru_crawler metadump hash\r\n")?;
    let mut spool = tempfile::tempfile().map_err(cannot_spool)?;
    let mut buffer = vec![0; CHUNK];
    // The end of the reply so far. Items end in LF, and all else in CRLF.
    let mut tail = Vec::new();
    loop {
        let read = connection.read_raw(&mut buffer, server.access.timeout())?;
        let Some(count @ 1..) = read else {
            return Err(failed(server, "its list of keys stopped before the end (see --timeout)"));
        };
        spool.write_all(&buffer[..count]).map_err(cannot_spool)?;
        tail.extend_from_slice(&buffer[..count]);
        tail.drain(..tail.len().saturating_sub(256));
        let Some(before) = tail.strip_suffix(b"\r\n") else { continue };
        match before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default() {
            b"OK" => {}
            b"END" => return Ok(Some(spool)),
            line if line.starts_with(b"BUSY") || line.starts_with(b"ERROR locked") => return Ok(None),
            line => {
                let needs = "expected memcached 1.6.9 or later, started without -X and without authentication";
                return Err(failed(
                    server,
                    &format!("it refused to list its keys with {}; {needs}", quote_bytes(line)),
                ));
            }
        }
    }
}

fn failed(server: &Server, message: &str) -> Error {
    ErrorKind::Io.error(message).at(&server.endpoint)
}

fn cannot_spool(error: io::Error) -> Error {
    ErrorKind::Io.error(format!("cannot keep memcached's list of keys in a temporary file: {error}; see TMPDIR"))
}
