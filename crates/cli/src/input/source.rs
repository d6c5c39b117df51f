//! A file, or `-` for standard input.

use std::{
    ffi::OsString,
    fmt,
    fs::File,
    io::{self, IsTerminal, Read},
    path::PathBuf,
};

use shardroute::{Error, ErrorKind, Result, limits::Limit};
use shardroute_formats::workload::CHUNK;
use shardroute_live::Url;

use super::secrets::masked;
use crate::output::stderr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Stdin,
    File(PathBuf),
}

impl From<OsString> for Source {
    fn from(argument: OsString) -> Self {
        if argument == "-" { Self::Stdin } else { Self::File(argument.into()) }
    }
}

impl Source {
    /// Opens it for streaming. Errors here and below have no location: the caller puts them `within` the source.
    pub fn open(&self) -> Result<Box<dyn Read>> {
        match self {
            Self::Stdin => {
                if io::stdin().is_terminal() {
                    stderr::note("reading from the terminal; end with Ctrl-D");
                }
                Ok(Box::new(io::stdin().lock()))
            }
            Self::File(_) if self.url_scheme().is_some() => {
                Err(ErrorKind::InvalidArgument.error("got a URL, expected a file"))
            }
            Self::File(path) => Ok(Box::new(File::open(path).map_err(unreadable)?)),
        }
    }

    /// All its bytes, unless there are more than the limit allows.
    pub fn read(&self, limit: Limit) -> Result<Vec<u8>> {
        if let Self::File(path) = self
            && let Ok(file) = path.metadata()
        {
            limit.check(file.len())?;
        }
        let mut bytes = Vec::new();
        self.open()?.take(limit.max as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        limit.check(bytes.len())?;
        Ok(bytes)
    }

    /// Calls `each` after every read, so that nothing waits for later input.
    pub fn for_each_chunk<E: From<Error>>(&self, mut each: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut reader = self.open()?;
        let mut buffer = vec![0; CHUNK];
        loop {
            match reader.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => each(&buffer[..count])?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(unreadable(error).into()),
            }
        }
    }

    /// The same for every path to one file, through `.`, `..` or a symbolic link.
    pub fn resolved(&self) -> Self {
        match self {
            Self::File(path) => path.canonicalize().map_or_else(|_| self.clone(), Self::File),
            Self::Stdin => Self::Stdin,
        }
    }

    /// What a report calls it. A URL that can be read keeps its server, and loses its credentials.
    pub fn label(&self) -> String {
        match self {
            Self::File(text) if let Ok(url) = Url::parse(&text.to_string_lossy()) => url.to_string(),
            _ => self.to_string(),
        }
    }

    /// The scheme of a URL given in place of a path.
    pub fn url_scheme(&self) -> Option<&str> {
        let Self::File(path) = self else { return None };
        let (scheme, _) = path.as_os_str().as_encoded_bytes().utf8_chunks().next()?.valid().split_once("://")?;
        scheme.bytes().all(|byte| byte.is_ascii_alphabetic()).then_some(scheme)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) if path.exists() => path.display().fmt(f),
            // It may be a URL, mistyped or not, with a password in it.
            Self::File(path) => f.write_str(&masked(&path.to_string_lossy())),
        }
    }
}

pub fn unreadable(error: io::Error) -> Error {
    ErrorKind::Io.error(format!("cannot read it: {error}"))
}

/// Refuses to take two of a command's inputs from standard input. Each comes with what to call it.
pub fn check_one_stdin<'a>(inputs: impl IntoIterator<Item = (&'a str, Option<&'a Source>)>) -> Result<()> {
    let mut takers = inputs.into_iter().filter(|(_, source)| *source == Some(&Source::Stdin));
    let (Some((first, _)), Some((second, _))) = (takers.next(), takers.next()) else { return Ok(()) };
    let message = format!("{first} and {second} cannot both come from standard input; put one of them in a file");
    Err(ErrorKind::InvalidArgument.error(message))
}
