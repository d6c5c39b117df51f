//! Which files get a command, so that loading them all does what loading the stream into one server would.

use shardroute::{
    Error, ErrorKind, Result, Router,
    command::{CommandTable, RouteKind, Transaction},
};
use shardroute_formats::resp::stream::{Command, Position, WINDOW};

use super::files::Files;

/// The most commands without keys that may come between `MULTI` and the first key, and their most bytes.
const WAITING: (usize, usize) = (1 << 12, 1 << 20);
/// The most arguments of a command that have to be listed at once to find its keys.
const MAX_LISTED: usize = 1 << 20;

pub struct Splitter<'a> {
    table: &'a CommandTable,
    router: &'a Router,
    files: &'a mut Files,
    block: Option<Block<'a>>,
}

/// What follows a `MULTI`. It is written as it comes, once its first key has said where.
struct Block<'a> {
    start: Position,
    transaction: Transaction<'a>,
    waiting: Vec<Vec<u8>>,
}

impl<'a> Splitter<'a> {
    pub fn new(table: &'a CommandTable, router: &'a Router, files: &'a mut Files) -> Self {
        Self { table, router, files, block: None }
    }

    #[inline]
    pub fn take(&mut self, command: &Command<'_>) -> Result<()> {
        if command.length == command.head.len() { self.route(command, command.head) } else { self.take_huge(command) }
    }

    pub fn end(self) -> Result<()> {
        let Some(block) = self.block else { return Ok(()) };
        Err(ErrorKind::Syntax.error("truncated: this MULTI has no EXEC").at(block.start.to_string()))
    }

    /// `args` has at least those that decide the command's route.
    #[inline]
    fn route(&mut self, command: &Command<'_>, args: &[&[u8]]) -> Result<()> {
        if self.block.is_some() {
            return self.take_in_block(command, args);
        }
        let route = self.table.route(self.router, args)?;
        check_keyed(args)?;
        match (route.node, route.kind) {
            (Some(node), _) => self.files.copy(node, command.resp),
            (_, RouteKind::Split) => route.parts.iter().try_for_each(|part| self.files.write(part.node, &part.args)),
            (_, kind) => self.take_keyless(command, kind),
        }
    }

    fn take_keyless(&mut self, command: &Command<'_>, kind: RouteKind) -> Result<()> {
        let args = command.head;
        match (kind, args[0].to_ascii_lowercase().as_slice()) {
            (RouteKind::AllMasters, _) | (RouteKind::AllNodes, b"script") => self.files.copy_to_all(command.resp),
            (_, b"select") if args[1] == b"0" || !self.router.is_cluster() => self.files.copy_to_all(command.resp),
            (_, b"select") => Err(refusal(args, "a cluster has only database 0")),
            (_, b"publish" | b"echo") => self.files.copy(self.files.any_node(), command.resp),
            (_, b"multi") => {
                let transaction = Transaction::new(self.table, self.router);
                self.block = Some(Block { start: command.position, transaction, waiting: vec![command.resp.into()] });
                Ok(())
            }
            (_, b"exec" | b"discard") => Err(refusal(args, "no MULTI comes before it")),
            (_, b"auth" | b"hello") => Err(refusal(args, "it is for a connection; log in with redis-cli's options")),
            (RouteKind::AllNodes, _) => Err(refusal(args, "it is for replicas too, and they get no file")),
            (RouteKind::Cursor, _) => Err(refusal(args, "each node has a cursor of its own")),
            _ => Err(refusal(args, NO_KEY)),
        }
    }

    fn take_in_block(&mut self, command: &Command<'_>, args: &[&[u8]]) -> Result<()> {
        let Some(mut block) = self.block.take() else { return Ok(()) };
        let route = block.transaction.add(args)?;
        check_keyed(args)?;
        let is_last = is_any(args[0], &["exec", "discard"]);
        if route.node.is_none() && !is_last && !is_any(args[0], &["ping", "echo", "publish"]) {
            return Err(refusal(args, if is_any(args[0], &["multi"]) { "a MULTI is open already" } else { NO_KEY }));
        }
        if let Some(node) = block.transaction.route().node.or_else(|| is_last.then(|| self.files.any_node())) {
            block.waiting.drain(..).try_for_each(|resp| self.files.copy(node, &resp))?;
            self.files.copy(node, command.resp)?;
        } else if block.waiting.len() < WAITING.0
            && block.waiting.iter().map(Vec::len).sum::<usize>() + command.resp.len() <= WAITING.1
        {
            block.waiting.push(command.resp.into());
        } else {
            return Err(refusal(args, "too much of this transaction comes before its first key"));
        }
        self.block = (!is_last).then_some(block);
        Ok(())
    }

    /// A command with too many arguments to list at once.
    #[cold]
    fn take_huge(&mut self, command: &Command<'_>) -> Result<()> {
        let name = command.head[0];
        let is_pairs = is_any(name, &["mset", "msetnx"]) && command.length % 2 == 1;
        if !is_pairs && !is_any(name, &["del", "unlink", "exists", "touch", "mget"]) {
            return match self.table.has_fixed_keys(command.head) {
                Ok(true) => self.route(command, command.head),
                Err(unknown) if unknown.kind() == ErrorKind::UnknownCommand => Err(unknown),
                _ if command.length <= MAX_LISTED => self.route(command, &command.args().collect::<Vec<_>>()),
                _ => Err(ErrorKind::Limit.error(format!(
                    "more than the limit of {MAX_LISTED} arguments, any of which could be a key; use several commands"
                ))),
            };
        }
        let step = if is_pairs { 2 } else { 1 };
        let destination = |key: &[u8]| (self.router.slot(key), self.router.route_index(key));
        let first = destination(command.head[1]);
        let stray = command.args().skip(1).step_by(step).find(|key| destination(key) != first);
        match stray {
            None => self.route(command, &command.head[..=step]),
            // It must stay whole, so the first key and the stray one make the error.
            Some(stray) if self.block.is_some() || is_any(name, &["msetnx"]) => {
                self.route(command, &[&command.head[..=step], &[stray, b""][..step]].concat())
            }
            Some(_) => self.split_by_windows(command),
        }
    }

    fn split_by_windows(&mut self, command: &Command<'_>) -> Result<()> {
        let mut rest = command.args().skip(1).peekable();
        while rest.peek().is_some() {
            let args: Vec<_> = [command.head[0]].into_iter().chain(rest.by_ref().take(WINDOW)).collect();
            let route = self.table.route(self.router, &args)?;
            route.node.into_iter().try_for_each(|node| self.files.write(node, &args))?;
            route.parts.iter().try_for_each(|part| self.files.write(part.node, &part.args))?;
        }
        Ok(())
    }
}

const NO_KEY: &str = "no key says which node it is for";

/// Refuses what has a route, and still would not do in a file what it does in the stream.
#[inline]
fn check_keyed(args: &[&[u8]]) -> Result<()> {
    if is_any(args[0], &["watch"]) {
        Err(refusal(args, "it guards a transaction on its own connection, which may be in another file"))
    } else if is_any(args[0], &["ssubscribe", "sunsubscribe"]) {
        Err(refusal(args, "it is for a connection, not for a load"))
    } else {
        Ok(())
    }
}

#[inline]
fn is_any(arg: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| arg.eq_ignore_ascii_case(word.as_bytes()))
}

#[cold]
fn refusal(args: &[&[u8]], why: &str) -> Error {
    ErrorKind::InvalidCommand.error(format!("cannot route {}: {why}", args[0].to_ascii_uppercase().escape_ascii()))
}
