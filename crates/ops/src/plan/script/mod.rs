//! A Codis plan as a shell script of `codis-admin` commands.

use alloc::{format, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Move, Plan, Replacement, assemble::by_addr, refuse};
use shardroute_core::{ErrorKind, Node, Result, scheme, text::quote};

impl Plan {
    /// A POSIX shell script that carries a Codis plan out, with `codis-admin`. Other plans are for `shardroute migrate`.
    pub fn script(&self) -> Result<String> {
        if !scheme::find(&self.before.scheme)?.has_dashboard || !self.moves_slots() {
            let message =
                "only a plan that moves Codis's slots has a script; give the plan file to `shardroute migrate`";
            return Err(ErrorKind::Unsupported.error(message));
        }
        Ok(format!("{}\n{}\n", include_str!("codis.sh"), self.codis_commands()?.join("\n")))
    }

    /// The masters that the plan brings in, other than by replacement.
    fn newcomers(&self) -> Vec<&Node> {
        let known = by_addr(&self.before.nodes);
        let heirs = self.heirs();
        let is_new = |node: &&Node| !known.contains_key(node.addr.as_str()) && !heirs.contains_key(&node.addr);
        self.after.nodes.iter().filter(|node| node.is_up()).filter(is_new).collect()
    }

    /// The address that each replacement brings in, and the one that it stands in for.
    fn heirs(&self) -> HashMap<&String, &String> {
        self.replacements.iter().map(|replacement| (&replacement.to, &replacement.from)).collect()
    }

    /// The replicas that the plan brings in, with their masters.
    fn new_replicas(&self) -> Vec<(&String, &Node)> {
        let known: HashSet<_> = self.before.nodes.iter().flat_map(|n| n.replicas.iter().chain([&n.addr])).collect();
        let masters = self.after.nodes.iter().filter(|node| node.is_up());
        let replicas = masters.flat_map(|node| node.replicas.iter().map(move |replica| (replica, node)));
        replicas.filter(|(replica, _)| !known.contains(replica)).collect()
    }

    fn batch_commands(&self, command: impl Fn(&Move) -> Result<String>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for (number, batch) in (1..).zip(&self.batches) {
            lines.push(format!("\n# Batch {number} of {}: {} slots", self.batches.len(), batch.slots));
            lines.extend(batch.moves.iter().map(&command).collect::<Result<Vec<_>>>()?);
        }
        Ok(lines)
    }

    fn codis_commands(&self) -> Result<Vec<String>> {
        let masters = by_addr(&self.after.nodes);
        let group = |addr: &str| {
            let id = masters.get(addr).and_then(|node| node.name.as_deref());
            // A dashboard's export is read with names like `group-4`.
            let id = id.and_then(|name| name.strip_prefix("group-").unwrap_or(name).parse::<u16>().ok());
            id.filter(|id| (1..=9999).contains(id)).ok_or_else(|| {
                refuse(format!("{} has no group ID; expected a name from 1 to 9999, as in ADDR,name=4", quote(addr)))
            })
        };
        let attach = |addr: &str, group: u16| {
            let addr = word(addr);
            format!("admin --group-add --gid={group} --addr={addr}\nadmin --sync-action --create --addr={addr}")
        };
        let mut lines = Vec::new();
        let known = by_addr(&self.before.nodes);
        for Replacement { from, to, .. } in &self.replacements {
            if known.get(from.as_str()).is_none_or(|master| !master.replicas.contains(to)) {
                lines.push(attach(to, group(to)?));
            }
            lines.push(format!("synced {0}\nadmin --promote-server --gid={1} --addr={0}", word(to), group(to)?));
        }
        for node in self.newcomers() {
            let group = group(&node.addr)?;
            let addr = word(&node.addr);
            lines.push(format!("admin --create-group --gid={group}\nadmin --group-add --gid={group} --addr={addr}"));
        }
        for (replica, master) in self.new_replicas() {
            lines.push(attach(replica, group(&master.addr)?));
        }
        lines.extend(self.batch_commands(|Move { first, last, to, .. }| {
            Ok(format!("admin --slot-action --create-range --beg={first} --end={last} --gid={}", group(to)?))
        })?);
        Ok(lines)
    }
}

/// Text as one shell word. What is not printable ASCII is spelt out, so that it cannot end a comment or act on a
/// terminal; no server has such an address.
fn word(text: &str) -> String {
    let mut word = String::from('\'');
    for character in text.chars() {
        match character {
            '\'' => word.push_str("'\\''"),
            ' '..='~' => word.push(character),
            _ => word.extend(character.escape_default()),
        }
    }
    word + "'"
}
