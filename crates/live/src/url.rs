//! `redis://` and `rediss://` URLs. No message here repeats any part of one: a typo can put the password anywhere.

use std::fmt;

use percent_encoding::percent_decode_str;
use shardroute::{Error, ErrorKind, Result};

use crate::Password;

/// Where a server is, and who we are to it. It prints without its credentials.
///
/// ```
/// let url = shardroute_live::Url::parse("rediss://app:s3cret@[::1]/2")?;
/// assert_eq!((url.addr(), url.host(), url.database()), ("[::1]:6379", "::1", 2));
/// assert_eq!(url.to_string(), "rediss://[::1]:6379/2");
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone)]
pub struct Url {
    addr: String,
    database: u32,
    pub(crate) tls: bool,
    pub(crate) login: Login,
}

/// What stands before the `@`.
#[derive(Clone)]
pub(crate) enum Login {
    None,
    /// A password to redis-cli, and a user to most libraries.
    OneWord(Vec<u8>),
    Both {
        user: Vec<u8>,
        password: Password,
    },
}

impl Url {
    /// Reads `redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`. `valkey` may stand for `redis`.
    pub fn parse(text: &str) -> Result<Self> {
        let url = ::url::Url::parse(text).map_err(malformed)?;
        let tls = match url.scheme() {
            "redis" | "valkey" => false,
            "rediss" | "valkeys" => true,
            _ => return Err(ErrorKind::Unsupported.error("got a URL of another kind, expected redis:// or rediss://")),
        };
        let host = url.host_str().ok_or_else(|| malformed("no host"))?;
        if url.query().is_some() || url.fragment().is_some() {
            return Err(malformed("a ? or #"));
        }
        let database = match url.path().trim_matches('/') {
            "" => 0,
            path => path.parse().map_err(|_| malformed("a path that is not a database number"))?,
        };
        let decode = |text| percent_decode_str(text).collect::<Vec<u8>>();
        let login = match (url.username(), url.password()) {
            ("", None) => Login::None,
            (word, None) => Login::OneWord(decode(word)),
            (user, Some(password)) => Login::Both { user: decode(user), password: Password::new(decode(password)) },
        };
        Ok(Self { addr: format!("{host}:{}", url.port().unwrap_or(6379)), database, tls, login })
    }

    /// `host:port`, to connect to.
    pub fn addr(&self) -> &str {
        &self.addr
    }

    /// The host as Redis writes it: IPv6 has no brackets.
    pub fn host(&self) -> &str {
        shardroute_core::address::host(&self.addr).trim_matches(['[', ']'])
    }

    /// The database number, 0 unless the path gives one.
    pub fn database(&self) -> u32 {
        self.database
    }
}

fn malformed(fault: impl fmt::Display) -> Error {
    ErrorKind::InvalidArgument.error(format!(
        "got a malformed URL ({fault}), expected redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]; \
         put IPv6 in brackets, and percent-encode the password or give it in REDISCLI_AUTH"
    ))
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.tls { "rediss" } else { "redis" }, self.addr)?;
        if self.database == 0 { Ok(()) } else { write!(f, "/{}", self.database) }
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
