//! Calls for the `layered` scheme.

use alloc::{format, string::String, vec::Vec};

use super::Router;
use crate::{
    ErrorKind, Node, Result,
    lookup::Lookup,
    placement::{Layers, Level},
    text,
};

impl Router {
    /// The names of a key's fields, in a `layered` topology.
    pub fn field_names(&self) -> Result<&[String]> {
        Ok(&self.layers()?.fields)
    }

    /// The owner of a key whose fields are given apart, in the topology's order. Any field may hold the separator.
    pub fn route_fields<K: AsRef<[u8]>>(&self, fields: &[K]) -> Result<Option<&Node>> {
        let layers = self.layers()?;
        if fields.len() != layers.fields.len() {
            let names = text::quoted_list(&Vec::from_iter(layers.fields.iter().map(String::as_str)), "and");
            let message = format!("got {} fields, expected {}: {names}", fields.len(), layers.fields.len());
            return Err(ErrorKind::InvalidArgument.error(message).at("fields"));
        }
        let fields: [_; crate::placement::MAX_FIELDS] =
            core::array::from_fn(|at| fields.get(at).map_or(&[][..], AsRef::as_ref));
        let leaf = layers.leaf(&fields);
        let key = match leaf {
            Level::Pool(..) => fields[..layers.fields.len()].join(layers.separator.as_bytes()),
            _ => Vec::new(),
        };
        Ok(self.node(leaf.owner(&key)))
    }

    fn layers(&self) -> Result<&Layers> {
        match self.lookup() {
            Lookup::Layers(layers) => Ok(layers),
            _ => Err(ErrorKind::Unsupported.error(format!("{} has no fields; only layered has", self.scheme().name))),
        }
    }
}
