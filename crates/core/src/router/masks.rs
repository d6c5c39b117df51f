//! How each address that holds credentials is shown. No two nodes of a topology are shown alike.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use crate::{
    Topology,
    address::credentials::{MASK, has_password, hide, hide_as, is_address_like},
    document::{Packed, Value},
    scheme,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Masks {
    /// From an address as it is written to how it is shown.
    shown: BTreeMap<String, String>,
}

impl Masks {
    /// The masks for a topology that follows the one that has these. A server whose credentials alone have changed is
    /// shown as it was, unless one of the two topologies tells nodes apart by their credentials.
    pub fn next(&self, topology: &Topology) -> Self {
        let addrs = addresses(topology);
        let old = by_server(self.shown.keys().map(String::as_str));
        let mut next = self.clone();
        for (server, written) in by_server(addrs.iter().copied()) {
            if let (Some(&[old]), [new]) = (old.get(&server).map(Vec::as_slice), &written[..])
                && server != *new
            {
                let shown = next.shown.remove(old);
                next.shown.extend(shown.map(|shown| (String::from(*new), shown)));
            }
        }
        next.add(&addrs);
        next
    }

    /// Gives a mask to each of these addresses that needs one: `***`, or if that is taken `***2`, and so on.
    pub fn add(&mut self, addrs: &[&str]) {
        let mut taken: BTreeSet<_> = self.shown.values().cloned().collect();
        let (plain, secret): (Vec<&str>, Vec<&str>) = addrs.iter().partition(|addr| hide(addr) == **addr);
        taken.extend(plain.into_iter().filter(|addr| addr.contains(MASK)).map(String::from));
        let mut last_numbers = BTreeMap::new();
        for addr in secret {
            self.shown.entry(addr.into()).or_insert_with(|| {
                let mut shown = hide(addr).into_owned();
                let number = last_numbers.entry(shown.clone()).or_insert(1);
                while !taken.insert(shown.clone()) {
                    *number += 1;
                    shown = hide_as(addr, &format!("{MASK}{number}")).into();
                }
                shown
            });
        }
    }

    /// Masks an address, and says whether it had credentials.
    pub fn hide(&self, text: &mut String) -> bool {
        self.shown.get(text).map(|shown| text.clone_from(shown)).is_some()
    }

    /// Puts the written address in place of one that is shown.
    pub fn restore(&self, text: &mut String) {
        if let Some((written, _)) = self.shown.iter().find(|(_, shown)| *shown == text) {
            text.clone_from(written);
        }
    }

    /// Masks a topology's addresses wherever they are, and says whether any had credentials.
    pub fn hide_all(&self, topology: &mut Topology) -> bool {
        let mut any = false;
        let mut hide = |text: &mut String| any |= self.hide(text);
        for node in &mut topology.nodes {
            node.replicas.iter_mut().chain(&mut node.name).chain([&mut node.addr]).for_each(&mut hide);
        }
        topology.options.iter_mut().for_each(|(_, value)| each_text(value, &mut hide));
        any
    }

    /// A topology with its addresses masked, if any had credentials.
    pub fn hidden_copy(&self, topology: &Topology) -> Option<Topology> {
        let mut copy = (!self.shown.is_empty()).then(|| topology.clone())?;
        self.hide_all(&mut copy).then_some(copy)
    }

    pub fn hidden_tables(&self, tables: &Packed) -> Packed {
        let mut hidden = Packed::default();
        for mut table in tables.items() {
            each_text(&mut table, &mut |text| _ = self.hide(text));
            hidden.push(&table);
        }
        hidden
    }
}

/// `range` and `layered` refer to nodes by address in their options.
pub(super) fn each_text(value: &mut Value, each: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => each(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, each)),
        Value::Object(fields) => fields.values_mut().for_each(|value| each_text(value, each)),
        _ => {}
    }
}

/// The different addresses that are alike but for their credentials.
fn by_server<'a>(addrs: impl Iterator<Item = &'a str>) -> BTreeMap<String, Vec<&'a str>> {
    let mut servers = BTreeMap::<_, Vec<_>>::new();
    for addr in addrs.collect::<BTreeSet<_>>() {
        servers.entry(hide(addr).into_owned()).or_default().push(addr);
    }
    servers
}

fn addresses(topology: &Topology) -> Vec<&str> {
    let mut found = Found::default();
    found.scheme(&topology.scheme);
    for node in &topology.nodes {
        found.addrs.push(node.addr.as_str());
        found.addrs.extend(node.replicas.iter().map(String::as_str));
        found.names.extend(node.name.as_deref());
    }
    topology.options.iter().for_each(|(_, value)| found.nested("", value));
    let may_be_secret = |name: &&str| is_address_like(name) && (!found.shows_users || has_password(name));
    found.addrs.extend(found.names.into_iter().filter(may_be_secret));
    found.addrs
}

#[derive(Default)]
struct Found<'a> {
    addrs: Vec<&'a str>,
    names: Vec<&'a str>,
    /// Whether what stands alone before the `@` in a name is known to be a user.
    shows_users: bool,
}

impl<'a> Found<'a> {
    fn scheme(&mut self, name: &str) {
        self.shows_users |= scheme::find(name).is_ok_and(|scheme| scheme.names_are_urls);
    }

    /// Options may hold whole topologies. Other text may be part of a key, and masking it would change placement.
    fn nested(&mut self, field: &str, value: &'a Value) {
        match (field, value) {
            ("addr" | "replicas" | "nodes", Value::String(addr)) => self.addrs.push(addr),
            ("name", Value::String(name)) => self.names.push(name),
            ("scheme", Value::String(name)) => self.scheme(name),
            (_, Value::Array(items)) => items.iter().for_each(|item| self.nested(field, item)),
            (_, Value::Object(fields)) => fields.iter().for_each(|(name, value)| self.nested(name, value)),
            _ => {}
        }
    }
}
