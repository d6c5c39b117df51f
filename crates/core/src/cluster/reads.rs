//! Sending reads to replicas.

use core::str::FromStr;

use crate::{
    Error, ErrorKind, Node, Result, Router,
    document::{Field, Value},
};

/// Which of a shard's servers may answer a read. A replica can lag, and in a cluster it needs `READONLY` first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadFrom {
    /// The master.
    #[default]
    Master,
    /// A replica, or the master if it has none.
    Replica,
    /// The master and its replicas alike.
    Any,
}

/// Reads `master`, `replica` or `any`.
impl FromStr for ReadFrom {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let choices = [("master", Self::Master), ("replica", Self::Replica), ("any", Self::Any)];
        Field::root(&Value::from(word), ErrorKind::InvalidArgument).choice(&choices)
    }
}

impl Node {
    /// The address that takes a read of this node's keys. Count `turn` up, or draw it at random, to spread reads.
    pub fn reader(&self, from: ReadFrom, turn: usize) -> &str {
        let choices = match from {
            ReadFrom::Master => return &self.addr,
            ReadFrom::Replica => self.replicas.len().max(1),
            ReadFrom::Any => self.replicas.len() + 1,
        };
        self.replicas.get(turn % choices).unwrap_or(&self.addr)
    }
}

impl Router {
    /// The address that takes a read of a key, or `None` if no node owns it. See [`Node::reader`].
    pub fn route_read(&self, key: impl AsRef<[u8]>, from: ReadFrom, turn: usize) -> Option<&str> {
        self.route(key).map(|node| node.reader(from, turn))
    }
}
