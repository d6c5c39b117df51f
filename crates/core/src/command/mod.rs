//! From a Redis command's arguments to its keys, and to the nodes that must get it.
//!
//! ```
//! use shardroute::{Router, command::{Merge, RouteKind}};
//!
//! let router = Router::from_json(
//!     r#"{"scheme": "redis-cluster", "nodes": [
//!         {"addr": "a:6379", "slots": [[0, 8191]]},
//!         {"addr": "b:6379", "slots": [[8192, 16383]]}]}"#,
//! )?;
//! let get = router.route_command(&["GET", "foo"])?;
//! assert_eq!((get.kind, get.node, get.slot, get.read_only), (RouteKind::Node, Some(1), Some(12182), true));
//!
//! let mget = router.route_command(&["MGET", "foo", "bar", "foo"])?;
//! assert_eq!((mget.kind, mget.merge), (RouteKind::Split, Merge::KeyOrder));
//! assert_eq!(mget.parts[0].positions, [0, 2]);
//! # Ok::<(), shardroute::Error>(())
//! ```

mod destination;
mod generated;
mod index;
mod keys;
mod pattern;
mod positions;
mod reply;
mod result;
mod route;
mod sort;
mod spec;
mod split;
mod table;
mod transaction;

use alloc::string::String;

#[doc(hidden)]
pub use destination::Destination;
pub use pattern::pattern_slot;
pub use positions::Positions;
pub use result::{CommandPart, CommandRoute, Part, Route, RouteKind};
pub use spec::Merge;
pub use table::CommandTable;
pub use transaction::Transaction;

use crate::{Error, ErrorKind, Result, Router};

impl Router {
    /// Where a command goes, given its name and arguments. One key, or a run of keys in one slot, allocates nothing.
    ///
    /// It knows the commands of Redis and Valkey. For those of modules, see [`CommandTable`].
    #[inline]
    pub fn route_command<'a, A: AsRef<[u8]>>(&self, args: &'a [A]) -> Result<Route<'a>> {
        table::BUILT_IN.route(self, args)
    }

    /// Where a transaction goes as a whole. `WATCH`, `MULTI` and `EXEC` may be among the commands, or be left out.
    pub fn route_transaction<C: AsRef<[A]>, A: AsRef<[u8]>>(&self, commands: &[C]) -> Result<Route<'static>> {
        table::BUILT_IN.route_transaction(self, commands)
    }
}

/// Whether an argument is this word, in any case.
fn is(arg: &impl AsRef<[u8]>, word: &str) -> bool {
    arg.as_ref().eq_ignore_ascii_case(word.as_bytes())
}

/// A known command's name, as messages give it.
fn name_of<A: AsRef<[u8]>>(args: &[A]) -> String {
    alloc::format!("{}", args[0].as_ref().to_ascii_uppercase().escape_ascii())
}

#[cold]
fn invalid<A: AsRef<[u8]>>(args: &[A], problem: impl core::fmt::Display) -> Error {
    ErrorKind::InvalidCommand.error(alloc::format!("{} {problem}", name_of(args)))
}
