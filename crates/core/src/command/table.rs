//! Looking a command up.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::{
    Positions, index, invalid, keys, name_of, reply,
    spec::{CHANNELS, CONTAINER, KeySpec, Request, Spec},
};
use crate::{Error, ErrorKind, Result, document::Value, text};

/// The most bytes in a name, with that of its subcommand.
pub(super) const LONGEST_NAME: usize = 128;

pub(super) static BUILT_IN: CommandTable = CommandTable::new();

/// The commands of Redis and Valkey, and any that a server's own `COMMAND` reply adds.
///
/// ```
/// let mut table = shardroute::command::CommandTable::new();
/// table.extend(&serde_json::json!([["JSON.GET", -2, ["readonly"], 1, 1, 1]]))?;
/// assert_eq!(table.keys(&["json.get", "doc", "$.a"])?.to_vec(), [1]);
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CommandTable {
    /// By name in lower case.
    added: BTreeMap<Vec<u8>, Spec>,
}

impl CommandTable {
    /// The built-in commands.
    pub const fn new() -> Self {
        Self { added: BTreeMap::new() }
    }

    /// Learns the commands in a reply to `COMMAND` or `COMMAND INFO`, and says how many were new.
    ///
    /// A built-in command keeps its keys and its route, and accepts as many arguments as either side allows. After an
    /// error the table is as it was.
    pub fn extend(&mut self, reply: &Value) -> Result<usize> {
        let mut new = 0;
        for (name, mut spec) in reply::read(reply)? {
            let known = index::find(&name);
            if let Some(known) = known {
                let fewest = known.arity.abs().min(spec.arity.abs());
                if known.arity == spec.arity || known.arity == -fewest {
                    continue;
                }
                spec = Spec { arity: -fewest, ..known.clone() };
            }
            new += usize::from(self.added.insert(name, spec).is_none() && known.is_none());
        }
        Ok(new)
    }

    /// Which arguments are keys, as `COMMAND GETKEYS` finds them. The command's name is argument 0.
    pub fn keys<A: AsRef<[u8]>>(&self, args: &[A]) -> Result<Positions> {
        let spec = self.spec(args)?;
        if spec.has(CHANNELS) { Ok(Positions::default()) } else { keys::find(spec, args) }
    }

    /// Whether these arguments decide a command's route, however many more follow.
    pub fn has_fixed_keys<A: AsRef<[u8]>>(&self, args: &[A]) -> Result<bool> {
        let spec = self.spec(args)?;
        let is_fixed = |keys: &KeySpec| matches!(keys, KeySpec::Range { last: 0.., .. } | KeySpec::Counted { .. });
        Ok(spec.arity < 0
            && spec.request != Request::Split
            && spec.keys.iter().all(is_fixed)
            && keys::find(spec, args).is_ok())
    }

    /// Whether every command with this name and this many arguments has one key, at the same index, and is routed to
    /// that key's [`Destination`](super::Destination). A binding can then pass the key alone.
    #[doc(hidden)]
    pub fn is_routed_by_one_key<A: AsRef<[u8]>>(&self, args: &[A]) -> bool {
        let spec = args.first().and_then(|name| self.find(name.as_ref())).filter(|spec| spec.takes(args.len()));
        spec.is_some_and(|spec| !spec.has(CONTAINER) && keys::only(spec, args).is_some())
    }

    /// The description of a command that has the right number of arguments.
    #[inline(always)]
    pub(super) fn spec<A: AsRef<[u8]>>(&self, args: &[A]) -> Result<&Spec> {
        let name = args.first().map_or(&[][..], A::as_ref);
        match self.find(name) {
            Some(spec) if !spec.has(CONTAINER) && spec.takes(args.len()) => Ok(spec),
            found => self.subcommand_or_error(found, args),
        }
    }

    #[inline(never)]
    fn subcommand_or_error<'a, A: AsRef<[u8]>>(&'a self, found: Option<&'a Spec>, args: &[A]) -> Result<&'a Spec> {
        let Some(name) = args.first().map(A::as_ref) else {
            return Err(ErrorKind::InvalidCommand.error("got no arguments, expected a command's name first"));
        };
        let mut spec = found.ok_or_else(|| unknown(None, name))?;
        let mut words = 1;
        if spec.has(CONTAINER)
            && let Some(sub) = args.get(1).map(A::as_ref)
        {
            spec = self.find_joined(&[name, b"|", sub]).ok_or_else(|| unknown(Some(name_of(args)), sub))?;
            words = 2;
        }
        if !spec.takes(args.len()) {
            let sub = if words == 2 { name_of(&args[1..]) + " " } else { String::new() };
            let got = args.len() - words;
            let more = if spec.arity < 0 { " or more" } else { "" };
            let plural = if got == 1 { "" } else { "s" };
            let wanted = usize::from(spec.arity.unsigned_abs()).saturating_sub(words);
            return Err(invalid(args, format_args!("{sub}got {got} argument{plural}, expected {wanted}{more}")));
        }
        Ok(spec)
    }

    /// A command, and never a subcommand.
    #[inline(always)]
    fn find(&self, name: &[u8]) -> Option<&Spec> {
        if name.len() > LONGEST_NAME || name.iter().fold(name.is_empty(), |found, &byte| found | (byte == b'|')) {
            return None;
        }
        if self.added.is_empty() { index::find(name) } else { self.find_joined(&[name]) }
    }

    fn find_joined(&self, pieces: &[&[u8]]) -> Option<&Spec> {
        let mut buffer = [0; LONGEST_NAME];
        let mut length = 0;
        for piece in pieces {
            buffer[length..].get_mut(..piece.len())?.copy_from_slice(piece);
            length += piece.len();
        }
        let name = &mut buffer[..length];
        name.make_ascii_lowercase();
        self.added.get(&*name).or_else(|| index::find(name))
    }
}

#[cold]
fn unknown(container: Option<String>, name: &[u8]) -> Error {
    let prefix = container.as_ref().map(|container| container.to_lowercase() + "|").unwrap_or_default();
    let siblings = index::names().filter_map(|known| known.strip_prefix(&prefix)).filter(|known| !known.contains('|'));
    let near = str::from_utf8(name).ok().filter(|name| !name.contains('.')).and_then(|n| text::nearest(n, siblings));
    let hint = near.map(|near| format!(" (nearest: {})", near.to_uppercase())).unwrap_or_default();
    let what = container.map_or("command".into(), |container| format!("subcommand of {container}"));
    let advice = "if the server has it, extend the table with the server's COMMAND reply";
    ErrorKind::UnknownCommand.error(format!("{} is no known {what}{hint}; {advice}", text::quote_bytes(name)))
}
