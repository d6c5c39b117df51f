//! The output files. They have hidden names until all are complete, and only one is ever open.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use shardroute::{Error, ErrorKind, Result, Router};
use shardroute_formats::resp::write_command;
use tempfile::TempPath;

use super::names::Names;
use crate::input::source::Source;

/// Shared evenly among the files' buffers.
const ALL_BUFFERS: usize = 16 << 20;
const LARGEST_BUFFER: usize = 128 << 10;

#[derive(Serialize)]
pub struct Written {
    pub addr: String,
    pub path: PathBuf,
    pub commands: u64,
}

pub struct Files {
    folder: PathBuf,
    input: Option<PathBuf>,
    files: Vec<NodeFile>,
    /// By node index. Nodes at one address are one server, and share a file. A node that is out owns no key.
    file_of: Vec<Option<usize>>,
}

struct NodeFile {
    written: Written,
    /// Deleted when dropped.
    partial: TempPath,
    buffer: Vec<u8>,
}

impl Files {
    pub fn create(folder: &Path, router: &Router, input: &Source) -> Result<Self> {
        let mut addrs = Vec::new();
        let mut file_at = HashMap::new();
        let file_of = router.nodes().iter().map(|node| {
            let add = || {
                addrs.push(&node.addr);
                addrs.len() - 1
            };
            node.is_up().then(|| *file_at.entry(&node.addr).or_insert_with(add))
        });
        let file_of = file_of.collect();
        if addrs.is_empty() {
            return Err(ErrorKind::Unowned.error("the topology has no node that is up"));
        }
        let input = if let Source::File(path) = input { path.canonicalize().ok() } else { None };
        let mut files = Self { folder: folder.into(), input, files: Vec::new(), file_of };
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
        files.check_no_earlier_output()?;

        let mut names = Names::default();
        let capacity = LARGEST_BUFFER.min(ALL_BUFFERS / addrs.len());
        for addr in addrs {
            let path = folder.join(names.next(addr));
            if path.symlink_metadata().is_ok() {
                return Err(in_the_way(&path));
            }
            // A plain file, so that its permissions are the usual ones and not a temporary file's.
            let create = |path: &Path| File::create_new(path);
            let made = tempfile::Builder::new().prefix(".split-").suffix(".partial").make_in(folder, create);
            let partial = made.map_err(unwritable(folder))?.into_temp_path();
            let written = Written { addr: addr.clone(), path, commands: 0 };
            files.files.push(NodeFile { written, partial, buffer: Vec::with_capacity(capacity) });
        }
        Ok(files)
    }

    /// Whoever loads every `.resp` file in the folder must get one run's output.
    fn check_no_earlier_output(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder).map_err(unwritable(&self.folder))? {
            let path = entry.map_err(unwritable(&self.folder))?.path();
            let is_input = || self.input.is_some() && path.canonicalize().ok() == self.input;
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("resp")) && !is_input() {
                return Err(in_the_way(&path));
            }
        }
        Ok(())
    }

    /// The first node that is up.
    pub fn any_node(&self) -> usize {
        self.file_of.iter().position(Option::is_some).unwrap_or_default()
    }

    /// Appends one command that is RESP already.
    #[inline]
    pub fn copy(&mut self, node: usize, resp: &[u8]) -> Result<()> {
        self.file(node)?.copy(resp)
    }

    pub fn copy_to_all(&mut self, resp: &[u8]) -> Result<()> {
        self.files.iter_mut().try_for_each(|file| file.copy(resp))
    }

    pub fn write<A: AsRef<[u8]>>(&mut self, node: usize, args: &[A]) -> Result<()> {
        let file = self.file(node)?;
        let mut outcome = Ok(());
        file.written.commands += 1;
        write_command(args, |bytes| {
            if let Err(error) = file.put(bytes) {
                outcome = Err(error);
            }
        });
        outcome
    }

    #[inline]
    fn file(&mut self, node: usize) -> Result<&mut NodeFile> {
        let at = self.file_of[node].ok_or_else(|| ErrorKind::Unowned.error("its node is not up"))?;
        Ok(&mut self.files[at])
    }

    /// Gives every file its name, or else none.
    pub fn finish(mut self) -> Result<Vec<Written>> {
        self.files.iter_mut().try_for_each(|file| file.flush(&[]))?;
        self.check_no_earlier_output()?;
        let mut named: Vec<Written> = Vec::new();
        for NodeFile { written, partial, .. } in self.files {
            if let Err(failure) = partial.persist_noclobber(&written.path) {
                named.iter().for_each(|file| _ = fs::remove_file(&file.path));
                return Err(unwritable(&written.path)(failure.error));
            }
            named.push(written);
        }
        Ok(named)
    }
}

impl NodeFile {
    #[inline]
    fn copy(&mut self, resp: &[u8]) -> Result<()> {
        self.written.commands += 1;
        self.put(resp)
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() > self.buffer.capacity() - self.buffer.len() {
            return self.flush(bytes);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Empties the buffer, and then takes `more`.
    fn flush(&mut self, more: &[u8]) -> Result<()> {
        let (now, later) = if more.len() > self.buffer.capacity() { (more, &[][..]) } else { (&[][..], more) };
        let appended = File::options().append(true).open(&self.partial).and_then(|mut file| {
            file.write_all(&self.buffer)?;
            file.write_all(now)
        });
        self.buffer.clear();
        self.buffer.extend_from_slice(later);
        appended.map_err(unwritable(&self.written.path))
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| ErrorKind::Io.error(format!("cannot write to {}: {error}", path.display()))
}

fn in_the_way(path: &Path) -> Error {
    let advice = "give --out a folder with no .resp files, so that none is overwritten or taken for this run's";
    ErrorKind::InvalidArgument.error(format!("{} exists; {advice}", path.display()))
}
