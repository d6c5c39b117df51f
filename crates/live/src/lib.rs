//! Talks to running servers.
//!
//! An [`Access`] holds the credentials, certificates and time limit for one deployment, and opens a [`Connection`] to
//! any of its nodes. Commands and values are those of the [`redis`] crate.
//!
//! ```no_run
//! use shardroute_live::{Access, AccessOptions, Url, redis::cmd};
//!
//! let url = Url::parse("rediss://app:secret@cache.example:6380")?;
//! let access = Access::for_url(&url, &AccessOptions::default())?;
//! let keys: u64 = access.connect(url.addr())?.query(&cmd("DBSIZE"))?;
//! # Ok::<(), shardroute::Error>(())
//! ```

mod access;
pub mod cluster;
mod connection;
pub mod migrate;
mod pace;
pub mod parallel;
mod questions;
pub mod sample;
pub mod scan;
pub mod servers;
mod socket;
mod tls;
pub mod traffic;
mod transfers;
mod url;

pub use redis;

pub use self::{
    access::{Access, AccessOptions, Password},
    connection::Connection,
    url::Url,
};
