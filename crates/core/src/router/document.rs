//! A router's topology. The `tables` of `range` stay packed until someone asks for all of it.

use alloc::string::String;

use super::Router;
use crate::{
    Result, Topology,
    document::{self, Packed, TABLES, Value},
};

impl Router {
    /// Builds a router from a topology document in JSON.
    pub fn from_json(text: &str) -> Result<Self> {
        let (document, tables) = document::from_json_packed(text)?;
        Self::from_document(document, &tables)
    }

    /// Builds a router from what [`document::from_json_packed`] gives.
    #[doc(hidden)]
    pub fn from_document(document: Value, tables: &Packed) -> Result<Self> {
        Self::build(Topology::from_document(document)?, tables)
    }

    /// Its topology, with every option spelt out.
    pub fn topology(&self) -> &Topology {
        if self.0.tables.is_empty() {
            return self.outline();
        }
        self.0.derived.topology.get_or_init(|| self.to_topology().into())
    }

    /// A copy of its topology, for which the router does not have to keep one too.
    #[doc(hidden)]
    pub fn to_topology(&self) -> Topology {
        unpacked(self.outline().clone(), &self.0.tables)
    }

    /// Its topology with an empty list for any `tables`, which costs nothing.
    #[doc(hidden)]
    pub fn outline(&self) -> &Topology {
        &self.0.outline
    }

    /// What its [`outline`](Self::outline) leaves out.
    #[doc(hidden)]
    pub fn packed_tables(&self) -> &Packed {
        &self.0.tables
    }

    /// Its topology document, as compact JSON.
    pub fn to_json(&self) -> String {
        document::to_json(self.topology())
    }
}

/// Puts packed tables in their place, if the topology has one.
pub(super) fn unpacked(mut outline: Topology, tables: &Packed) -> Topology {
    if let Some((_, Value::Array(list))) = outline.options.iter_mut().find(|(name, _)| name == TABLES) {
        list.extend(tables.items());
    }
    outline
}
