//! The credentials, certificates and time limit that serve for every node of a deployment.

use std::{env, fmt, path::PathBuf, time::Duration};

use shardroute::{ErrorKind, Result};

use crate::{Connection, Url, tls::Tls, url::Login};

/// A password, which cannot be printed by mistake.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(Vec<u8>);

impl Password {
    /// Wraps text or bytes.
    pub fn new(password: impl Into<Vec<u8>>) -> Self {
        Self(password.into())
    }

    /// The one in `REDISCLI_AUTH`, if that is set and not empty.
    pub fn from_environment() -> Option<Self> {
        env::var_os("REDISCLI_AUTH").filter(|value| !value.is_empty()).map(|value| Self(value.into_encoded_bytes()))
    }

    /// Its bytes, to send to a server.
    pub fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

/// How to reach servers, apart from what a URL says. Any of the TLS options turns TLS on.
#[derive(Clone, Debug)]
pub struct AccessOptions {
    /// The ACL user.
    pub user: Option<String>,
    /// The password: see [`Password::from_environment`].
    pub password: Option<Password>,
    /// Whether to use TLS.
    pub tls: bool,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// A PEM file with our own certificate chain.
    pub certificate_file: Option<PathBuf>,
    /// A PEM file with that certificate's key, if it is not in the same file.
    pub key_file: Option<PathBuf>,
    /// The name that every node's certificate must have, in place of its own host.
    pub server_name: Option<String>,
    /// The longest wait for a connection, or for a reply.
    pub timeout: Duration,
}

impl Default for AccessOptions {
    fn default() -> Self {
        Self {
            user: None,
            password: None,
            tls: false,
            ca_file: None,
            certificate_file: None,
            key_file: None,
            server_name: None,
            timeout: Duration::from_secs(5),
        }
    }
}

/// Opens connections. It is cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Access {
    user: Option<Vec<u8>>,
    password: Option<Password>,
    pub(crate) tls: Option<Tls>,
    pub(crate) database: u32,
    pub(crate) timeout: Duration,
}

impl Access {
    /// For nodes whose addresses come from a file. Certificates are read here, once.
    pub fn new(options: &AccessOptions) -> Result<Self> {
        Self::build(options, false, Login::None)
    }

    /// For the node at a URL, and the rest of its deployment. The URL's credentials come before those of the options.
    pub fn for_url(url: &Url, options: &AccessOptions) -> Result<Self> {
        Ok(Self::build(options, url.tls, url.login.clone())?.with_database(url.database()))
    }

    fn build(options: &AccessOptions, tls: bool, login: Login) -> Result<Self> {
        let user = options.user.clone().map(String::into_bytes);
        let password = options.password.clone();
        let (user, password) = match login {
            Login::None => (user, password),
            Login::OneWord(word) if password.is_some() && user.as_ref().is_none_or(|user| *user == word) => {
                (Some(word), password)
            }
            Login::OneWord(word) => (user, Some(Password(word))),
            Login::Both { user: named, password } if named.is_empty() => (user, Some(password)),
            Login::Both { user, password } => (Some(user), Some(password)),
        };
        if options.timeout.is_zero() {
            return Err(ErrorKind::InvalidArgument.error("got a time limit of 0, expected more"));
        }
        Ok(Self { user, password, tls: Tls::new(options, tls)?, database: 0, timeout: options.timeout })
    }

    /// The same, with this database selected on every connection.
    pub fn with_database(self, database: u32) -> Self {
        Self { database, ..self }
    }

    /// For memcached, which must not be sent a Redis password.
    pub(crate) fn without_login(&self) -> Self {
        Self { user: None, password: None, database: 0, ..self.clone() }
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Connects and logs in to `host:port` (IPv6 with or without brackets), or to a socket's path.
    pub fn connect(&self, addr: &str) -> Result<Connection> {
        Connection::open(self, addr)
    }

    /// The user, for commands such as `MIGRATE` that log in elsewhere. Do not print it: it may be a misplaced password.
    pub fn user(&self) -> Option<&[u8]> {
        self.user.as_deref()
    }

    /// The password, for the same commands.
    pub fn password(&self) -> Option<&Password> {
        self.password.as_ref()
    }

    /// The database that connections select.
    pub fn database(&self) -> u32 {
        self.database
    }

    /// The time limit that connections start with.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Whether connections use TLS.
    pub fn is_tls(&self) -> bool {
        self.tls.is_some()
    }
}
