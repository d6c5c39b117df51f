//! What a scheme is built from: its options, and its nodes once they are checked and labelled.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Scheme, Weights};
use crate::{
    ErrorKind, Node, Result, State,
    address::credentials::MASK,
    document::{Field, Fields, Packed, Value},
    placement::Owner,
    text::quote,
};

/// How a scheme, with its options, treats its nodes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub weights: Weights,
    pub on_failure: OnFailure,
    /// Whether a node's name decides which keys it gets.
    pub hashes_names: bool,
}

/// What the original does with the keys of a node that is down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OnFailure {
    /// They stay with it, so requests for them fail.
    #[default]
    KeysFail,
    /// They go where they would if its line were deleted.
    Remap,
    /// They are hashed again until they land on a node that is up. No other key moves.
    Rehash,
    /// A replica takes over, if a majority of masters is left to elect it.
    Promote,
    /// The original does something that we do not follow, which this describes.
    NotModelled(&'static str),
}

/// A node that takes part in placement.
#[derive(Clone, Debug)]
pub(crate) struct Member<'a> {
    pub node: &'a Node,
    /// No owner, if the node is down.
    pub owner: Owner,
    pub weight: u64,
    /// What the scheme knows it by. No two members share one.
    pub label: String,
}

/// An option as we write it out.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: &'static str,
    /// `None` if it is written as it was given, which saves a copy of what may be most of the document.
    pub value: Option<Value>,
    pub is_default: bool,
}

#[derive(Debug)]
pub(crate) struct Spec<'a> {
    pub scheme: &'static Scheme,
    options: Fields<'a>,
    /// The items of `tables`, if they are not in the options.
    pub given_tables: &'a Packed,
    /// The same, as we write them out.
    pub spelt_tables: Packed,
    pub nodes: &'a [Node],
    /// Nodes that the options name and the topology does not list.
    pub appended: Vec<Node>,
    pub settings: Vec<Setting>,
    pub rules: Rules,
    /// The Redis database that holds the keys, if the topology decides it and it is the same on every node.
    pub database: Option<u64>,
    pub warnings: Vec<String>,
}

impl<'a> Spec<'a> {
    pub fn new(scheme: &'static Scheme, options: Fields<'a>, given_tables: &'a Packed, nodes: &'a [Node]) -> Self {
        Self {
            scheme,
            options,
            given_tables,
            spelt_tables: Packed::default(),
            nodes,
            appended: Vec::new(),
            settings: Vec::new(),
            rules: Rules::default(),
            database: scheme.is_cluster.then_some(0),
            warnings: Vec::new(),
        }
    }

    /// An option as it was given, or else its default. It is recorded so that it can be written out.
    pub fn setting(&mut self, name: &'static str, default: Value) -> Field<'_> {
        let given = self.options.get(name);
        let is_default = given.as_ref().is_none_or(|field| *field.value == default);
        let index = self.settings.len();
        self.settings.push(Setting { name, is_default, value: None });
        let recorded = &mut self.settings[index].value;
        given.unwrap_or_else(|| Field::root(recorded.insert(default), ErrorKind::Internal))
    }

    /// Whether an option is given. It is not written out unless it is then read.
    pub fn has(&mut self, name: &'static str) -> bool {
        self.options.get(name).is_some()
    }

    /// An option that may be absent.
    pub fn optional<T>(&mut self, name: &'static str, read: impl Fn(&Field<'_>) -> Result<T>) -> Result<Option<T>> {
        let field = self.setting(name, Value::Null);
        (!field.value.is_null()).then(|| read(&field)).transpose()
    }

    /// An option that is one of a few words.
    pub fn choice<T: Copy>(&mut self, name: &'static str, choices: &[(&str, T)], default: &str) -> Result<T> {
        self.setting(name, default.into()).choice(choices)
    }

    /// An option that is true or false.
    pub fn flag(&mut self, name: &'static str, default: bool) -> Result<bool> {
        self.setting(name, default.into()).flag()
    }

    /// An option that is a whole number.
    pub fn whole(&mut self, name: &'static str, range: core::ops::RangeInclusive<u64>, default: u64) -> Result<u64> {
        self.setting(name, default.into()).whole(range)
    }

    /// An option that has no default. It is written out as it was given, unless it is then [spelt](Self::spell).
    pub fn require(&mut self, name: &'static str, expected: &str) -> Result<Field<'a>> {
        let field = self.options.require(name, expected)?;
        self.settings.push(Setting { name, value: None, is_default: false });
        Ok(field)
    }

    /// Sets how an option that has been read is written out.
    pub fn spell(&mut self, name: &str, value: Value) {
        self.settings.iter_mut().find(|setting| setting.name == name).expect("it has been read").value = Some(value);
    }

    /// An option that is any text, or absent.
    pub fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        self.optional(name, |field| field.text().map(String::from))
    }

    /// What the client puts before each key after hashing it. With this, keys can be given as the servers hold them.
    pub fn stored_prefix(&mut self) -> Result<Option<alloc::boxed::Box<[u8]>>> {
        Ok(self.text("stored_prefix")?.filter(|prefix| !prefix.is_empty()).map(|prefix| prefix.into_bytes().into()))
    }

    /// Whether the application passes its keys as bytes, where the original treats them differently from text.
    pub fn bytes_keys(&mut self) -> Result<bool> {
        self.choice("key_type", &[("string", false), ("bytes", true)], "string")
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// The nodes in the configuration, up or down.
    pub fn configured(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.nodes.iter().filter(|node| node.is_configured())
    }

    /// Checks and labels the nodes, and gives those that take part. Call it once every option has been read.
    ///
    /// `label` also gets the node's index among the configured ones.
    pub fn members(&mut self, rules: Rules, label: &dyn Fn(usize, &Node) -> Result<String>) -> Result<Vec<Member<'a>>> {
        let scheme = self.scheme.name;
        self.listed_members(rules, &|index, node| {
            let label = label(index, node);
            if !label.as_ref().unwrap_or(&node.addr).contains(MASK) {
                return label;
            }
            let message = format!(
                "{} has its password hidden, and {scheme} places keys by the whole address; \
                 use a document that has the password",
                quote(&node.addr)
            );
            Err(node.invalid("addr", message))
        })
    }

    /// Like [`members`](Self::members), for a scheme whose labels only tell nodes apart.
    pub fn listed_members(
        &mut self,
        rules: Rules,
        label: &dyn Fn(usize, &Node) -> Result<String>,
    ) -> Result<Vec<Member<'a>>> {
        let scheme = self.scheme.name;
        self.finish_options()?;
        self.rules = rules;
        let mut members = Vec::new();
        for (index, node) in self.configured().enumerate() {
            if node.addr.is_empty() {
                return Err(node.invalid_addr("an address"));
            }
            if node.slots.is_some() && self.scheme.slots.is_none() {
                return Err(node.invalid("slots", format!("{scheme} has no slots; leave them out")));
            }
            if let (OnFailure::NotModelled(what), State::Down) = (rules.on_failure, node.state) {
                let message = format!(
                    "{} is down, and what {scheme} does then is not modelled: {what}. Remove the node to see the pool without it",
                    quote(&node.addr)
                );
                return Err(ErrorKind::Unsupported.error(message).at_node(node.index, "state"));
            }
            members.push(Member {
                node,
                owner: node.owner(),
                weight: rules.weights.of(node, scheme)?,
                label: label(index, node)?,
            });
        }
        if members.is_empty() {
            return Err(ErrorKind::InvalidTopology.error("got no nodes, expected at least one").at("nodes"));
        }
        let needs_a_weight = self.scheme.slots.is_none() && rules.weights != Weights::Chance;
        if needs_a_weight && members.iter().all(|member| rules.weights.effective(member.node) == 0.0) {
            return Err(ErrorKind::InvalidTopology.error("every weight is 0, expected at least one above").at("nodes"));
        }
        refuse_duplicates(scheme, &members)?;
        members.retain(|member| member.node.state == State::Up || rules.on_failure != OnFailure::Remap);
        Ok(members)
    }

    pub fn finish_options(&mut self) -> Result<()> {
        // These were read with the document. Asking for them lets a misspelling of one be recognised.
        for name in ["format", "scheme", "nodes"] {
            if let Some(field) = self.options.get(name) {
                return Err(field.error("not an option; it is a field of the topology itself"));
            }
        }
        self.options.finish(format_args!("a {} topology", self.scheme.name))
    }
}

fn refuse_duplicates(scheme: &str, members: &[Member<'_>]) -> Result<()> {
    let mut seen = HashMap::new();
    for (index, Member { node, label, .. }) in members.iter().enumerate() {
        if let Some(earlier) = seen.insert(label.clone(), index).map(|index| members[index].node) {
            let field = if node.name.is_some() && node.name == earlier.name { "name" } else { "addr" };
            let message = format!(
                "a duplicate of nodes[{}] ({}), since {scheme} knows both as {}; remove one, or give it another {field}",
                earlier.index,
                quote(&earlier.addr),
                quote(label),
            );
            return Err(node.invalid(field, message));
        }
    }
    Ok(())
}
