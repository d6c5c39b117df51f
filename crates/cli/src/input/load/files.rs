//! Workload files. RDB files are read side by side, and the others one after another.

use std::{
    hash::{DefaultHasher, Hasher},
    io::Read,
    path::Path,
};

use shardroute::{
    Error, Result,
    workload::{Entry, LoadSummary, Measures},
};
use shardroute_formats::workload::{CHUNK, Options, Reader, Rows, Summary};
use shardroute_live::parallel::read_in_turns;

use super::given_twice;
use crate::{input::source::Source, output::progress::Progress, status::Outcome};

/// How many dumps are read at once. It is fixed, so that the rows come in the same order on any machine.
const WIDTH: usize = 8;

/// What reading a file yields.
enum Piece {
    /// So many more of its bytes have been read.
    Read(usize),
    Rows(Rows),
}

/// Streams each file through `each`, and gives its summary.
pub fn read(
    sources: &[&Source],
    options: Options,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
) -> Outcome<Vec<LoadSummary>> {
    let size = |source: &&Source| Some(path(source)?.metadata().ok().filter(|file| file.is_file())?.len());
    let mut progress = Progress::bytes(sources.iter().map(size).sum());
    let mut summaries = Vec::new();
    if sources.len() > 1 && sources.iter().all(|source| size(source).is_some() && is_dump(source, options)) {
        let read = |source: &&Source, send: &mut dyn FnMut(Piece) -> Result<()>| {
            let mut reader = Reader::new(options);
            let read = source.for_each_chunk(|chunk| {
                send(Piece::Read(chunk.len()))?;
                reader.push(chunk, |entries, _| send(Piece::Rows(entries.into())))
            });
            let summary = read.and_then(|()| reader.finish(|entries, _| send(Piece::Rows(entries.into()))));
            summary.map_err(|error: Error| error.within(source))
        };
        summaries = read_in_turns(sources, WIDTH, read, |index, piece| match piece {
            Piece::Read(bytes) => {
                progress.advance(bytes as u64);
                Ok(())
            }
            Piece::Rows(rows) => each(&rows.entries(), Measures::SIZES).map_err(|error| error.within(sources[index])),
        })?;
    } else {
        let mut digests = Vec::new();
        for source in sources {
            let read = read_one(source, options, sources.len() > 1, &mut progress, &mut each);
            let (summary, digest) = read.map_err(|failure| failure.within(source))?;
            // Idle servers' logs and empty servers' dumps are alike, and the others have checks of their own.
            if summary.logs.is_empty() && summary.backup.is_none() && digests.contains(&digest) {
                return Err(given_twice(source).into());
            }
            digests.push(digest);
            summaries.push(summary);
        }
    }
    let named = |(summary, source): (Summary, &&Source)| LoadSummary::from(summary).named(&source.to_string());
    Ok(summaries.into_iter().zip(sources).map(named).collect())
}

fn path(source: &Source) -> Option<&Path> {
    if let Source::File(path) = source { Some(path) } else { None }
}

/// A file that cannot be read is taken for none, and gets its error when its turn comes.
fn is_dump(source: &Source, options: Options) -> bool {
    let mut start = Vec::new();
    let is_read = source.open().is_ok_and(|file| file.take(CHUNK as u64).read_to_end(&mut start).is_ok());
    let mut reader = Reader::new(options);
    is_read && reader.push(&start, |_, _| Ok::<_, Error>(())).is_ok() && reader.is_rdb()
}

/// With `is_one_of_several`, also gives a hash of the file, by which a copy is known.
fn read_one(
    source: &Source,
    options: Options,
    is_one_of_several: bool,
    progress: &mut Progress,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
) -> Outcome<(Summary, u64)> {
    let extension = path(source).and_then(Path::extension).unwrap_or_default();
    let named_as_table = ["csv", "tsv"].iter().any(|table| extension.eq_ignore_ascii_case(table));
    let mut reader = Reader::new(Options { named_as_table, ..options });
    let mut digest = DefaultHasher::new();
    source.for_each_chunk(|chunk| {
        if is_one_of_several && !reader.is_rdb() {
            digest.write(chunk);
        }
        progress.advance(chunk.len() as u64);
        reader.push(chunk, &mut each)
    })?;
    Ok((reader.finish(each)?, digest.finish()))
}
