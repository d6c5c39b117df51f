//! Deciding where a transaction goes as a whole.

use alloc::{format, vec::Vec};

use super::{
    CommandTable, Route, RouteKind,
    destination::{Destination, keys_apart},
    invalid, is,
};
use crate::{Result, Router};

/// Commands that belong to the connection that carries the transaction, and touch no data.
const NEUTRAL: [&str; 9] = ["multi", "exec", "discard", "watch", "unwatch", "ping", "echo", "info", "wait"];

/// The route of a transaction whose commands arrive one at a time. It keeps only the first key.
#[derive(Clone, Debug)]
pub struct Transaction<'a> {
    table: &'a CommandTable,
    router: &'a Router,
    first: Option<(Vec<u8>, Destination)>,
    reads: bool,
    writes: bool,
}

impl<'a> Transaction<'a> {
    /// One with no commands yet.
    pub fn new(table: &'a CommandTable, router: &'a Router) -> Self {
        Self { table, router, first: None, reads: false, writes: false }
    }

    /// Adds a command, unless it cannot run where the others do, and gives its own route. It is never split.
    pub fn add<'b, A: AsRef<[u8]>>(&mut self, args: &'b [A]) -> Result<Route<'b>> {
        let route = self.table.decide(self.router, args, false)?;
        let is_neutral = NEUTRAL.iter().any(|name| is(&args[0], name));
        if route.kind == RouteKind::Node {
            let destination = Destination { slot: route.slot, node: route.node };
            let key = args[route.keys.iter().chain(route.channels.iter()).next().unwrap_or(0)].as_ref();
            let (first_key, first_destination) = self.first.get_or_insert_with(|| (key.into(), destination));
            if *first_destination != destination {
                let keys = [(first_key.as_slice(), *first_destination), (key, destination)];
                return Err(keys_apart(self.router, "the transaction", keys.into_iter()));
            }
        } else if route.kind != RouteKind::AnyNode && !is_neutral {
            return Err(invalid(args, "is for every master, and a transaction runs on one; send it on its own"));
        }
        self.reads |= route.read_only;
        self.writes |= !route.read_only && !is_neutral;
        Ok(route)
    }

    /// Where the commands so far go: one node, or any node if none has a key. It lists no keys.
    pub fn route(&self) -> Route<'static> {
        let any = Route::new(RouteKind::AnyNode, self.reads && !self.writes);
        match self.first {
            Some((_, Destination { slot, node })) => Route { kind: RouteKind::Node, node, slot, ..any },
            None => any,
        }
    }
}

impl CommandTable {
    /// Like [`Router::route_transaction`], with this table's commands.
    pub fn route_transaction<C: AsRef<[A]>, A: AsRef<[u8]>>(
        &self,
        router: &Router,
        commands: &[C],
    ) -> Result<Route<'static>> {
        let mut transaction = Transaction::new(self, router);
        for (index, command) in commands.iter().enumerate() {
            transaction.add(command.as_ref()).map_err(|error| error.at(format!("commands[{index}]")))?;
        }
        Ok(transaction.route())
    }
}
