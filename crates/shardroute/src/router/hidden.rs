//! A router that is safe to print.

use alloc::{string::String, sync::Arc};

use super::{Built, Router};
use crate::{
    Topology,
    credentials::hide,
    document::{Places, Value},
};

const WARNING: &str = "an address holds a password, which is shown and written as ***";

impl Router {
    /// The same placement and fingerprint, with `***` for the credentials in any address.
    ///
    /// Where the scheme hashes such an address, the result cannot be edited, and its document does not open: either
    /// would place keys by the stars.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "jump", "nodes": ["redis://:secret@a:6379"]}"#)?;
    /// assert_eq!(router.hide_credentials().nodes()[0].addr, "redis://***@a:6379");
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn hide_credentials(self) -> Self {
        let mut topology = self.topology().clone();
        if !topology.hide_credentials() {
            return self;
        }
        let mut built = Built { topology, ..Built::clone(&self.0) };
        built.warnings.push(WARNING.into());
        built.with_credentials = Some(self);
        Self(Arc::new(built))
    }
}

impl Topology {
    /// Puts `***` for the credentials in every address, and says whether there were any.
    pub fn hide_credentials(&mut self) -> bool {
        let mut hidden = Hidden::default();
        for node in &mut self.nodes {
            hidden.addr(&mut node.addr);
            node.replicas.iter_mut().for_each(|replica| hidden.addr(replica));
            node.name.iter_mut().for_each(|name| hidden.text(name));
        }
        self.options.iter_mut().for_each(|(_, value)| hidden.option("", value));
        hidden.any
    }
}

#[derive(Default)]
struct Hidden {
    /// The addresses that had credentials, as they were written.
    addrs: Places,
    any: bool,
}

impl Hidden {
    fn addr(&mut self, addr: &mut String) {
        let shown = hide(addr).into_owned();
        if shown != *addr {
            self.addrs.set(addr, 0);
            self.any = true;
            *addr = shown;
        }
    }

    /// Other text may be part of a key, such as `user:ann@example.com`, so it has to be a URL or a known address.
    fn text(&mut self, text: &mut String) {
        if text.contains("://") || self.addrs.get(text).is_some() {
            self.addr(text);
        }
    }

    /// `range` and `layered` refer to nodes by address, and `layered` holds whole topologies.
    fn option(&mut self, field: &str, value: &mut Value) {
        match value {
            Value::String(addr) if ["addr", "replicas", "nodes"].contains(&field) => self.addr(addr),
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.option(field, item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| self.option(name, value)),
            _ => {}
        }
    }
}
