//! A router that is safe to print.

use alloc::{string::String, sync::Arc, vec::Vec};

use super::{
    Alias, Router,
    masks::{Masks, each_text},
};
use crate::{Edit, Result, Topology};

const WARNING: &str = "an address holds a password, which is shown and written as ***";

/// What a router that hides credentials needs in order to be changed.
#[derive(Debug)]
pub(super) struct Hidden {
    /// The router with the credentials, if there are any.
    written: Option<Router>,
    masks: Masks,
    /// A pointer, so that a small build that hides nothing leaves the code out.
    hide: fn(Router, &Masks) -> Router,
}

impl Router {
    /// The same placement and fingerprint, with `***` for the credentials in any address. Addresses that differ only in
    /// their credentials get `***`, `***2` and so on.
    ///
    /// Edits and failures name its nodes as they are shown, and give routers that hide credentials too. Where the scheme
    /// hashes such an address, its document does not open, since that would place keys by the stars.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "jump", "nodes": ["redis://:secret@a:6379"]}"#)?;
    /// assert_eq!(router.hide_credentials().nodes()[0].addr, "redis://***@a:6379");
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn hide_credentials(self) -> Self {
        hide(self, &Masks::default())
    }

    /// Like [`hide_credentials`](Self::hide_credentials), for a router that is to be compared with one that hides
    /// them already. A node that is in both is shown alike in both.
    #[doc(hidden)]
    pub fn hide_credentials_like(self, before: &Self) -> Self {
        match &before.0.hidden {
            Some(hidden) => hide(self, &hidden.masks),
            None => self.hide_credentials(),
        }
    }

    /// The router whose credentials this one hides, or else itself.
    pub(crate) fn as_written(&self) -> &Self {
        self.0.hidden.as_ref().and_then(|hidden| hidden.written.as_ref()).unwrap_or(self)
    }

    /// Derives a router from the addresses as they are written, which a scheme may hash, and then hides them again.
    pub(super) fn derive(&self, change: impl FnOnce(&Self) -> Result<Self>) -> Result<Self> {
        let origin = self.origin();
        let changed = change(self.as_written())?
            .with_pool(origin.pool.clone())
            .with_failed(origin.failed.clone())
            .with_hash_key(origin.hash_key.clone());
        Ok(match &self.0.hidden {
            Some(hidden) => (hidden.hide)(changed, &hidden.masks),
            None => changed,
        })
    }

    /// How a node that is named as it is shown was written.
    pub(super) fn written_name(&self, shown: &str) -> String {
        let mut name = shown.into();
        self.0.hidden.iter().for_each(|hidden| hidden.masks.restore(&mut name));
        name
    }

    /// Whether an edit could name a node in this way, as it is shown or as it is written.
    #[doc(hidden)]
    pub fn has_node(&self, name_or_addr: &str) -> bool {
        self.as_written().find_nodes(&self.written_name(name_or_addr)).is_ok()
    }

    /// An edit that names its nodes as they are written.
    pub(super) fn written_edit(&self, edit: &Edit) -> Edit {
        respell(edit, &mut |text| *text = self.written_name(text))
    }

    /// An edit whose new addresses are hidden, if this router hides its own.
    #[doc(hidden)]
    pub fn shown_edit(&self, edit: &Edit) -> Edit {
        let Some(hidden) = &self.0.hidden else { return edit.clone() };
        let added = edit.add.iter().flat_map(|node| node.replicas.iter().chain([&node.addr]));
        let addrs = added.chain(edit.replace.iter().map(|(_, addr)| addr)).map(String::as_str);
        let mut masks = hidden.masks.clone();
        masks.add(&addrs.collect::<Vec<_>>());
        respell(edit, &mut |text| _ = masks.hide(text))
    }
}

impl Topology {
    /// Puts `***` for the credentials in every address, and says whether there were any.
    pub fn hide_credentials(&mut self) -> bool {
        Masks::default().next(self).hide_all(self)
    }
}

fn hide(router: Router, earlier: &Masks) -> Router {
    let masks = earlier.next(router.as_written().outline());
    let outline = masks.hidden_copy(router.as_written().outline());
    let written = outline.is_some().then(|| router.as_written().clone());
    let mut shown = written.clone().unwrap_or(router);
    let built = Arc::make_mut(&mut shown.0);
    if let Some(outline) = outline {
        built.outline = outline;
        built.tables = masks.hidden_tables(&built.tables);
        built.derived = Default::default();
        built.warnings.push(WARNING.into());
        let hide_alias = |alias: &Alias| {
            let mut addr = alias.addr.clone();
            masks.hide(&mut addr);
            Alias { spelling: alias.spelling.clone(), addr }
        };
        built.aliases = Arc::new(built.aliases.iter().map(hide_alias).collect());
    }
    built.hidden = Some(Arc::new(Hidden { written, masks, hide }));
    shown
}

/// An edit with each name and address in it rewritten.
fn respell(edit: &Edit, each: &mut dyn FnMut(&mut String)) -> Edit {
    let mut edit = edit.clone();
    for node in &mut edit.add {
        node.replicas.iter_mut().chain([&mut node.addr]).for_each(&mut *each);
    }
    edit.remove.iter_mut().for_each(&mut *each);
    edit.replace.iter_mut().flat_map(|(node, addr)| [node, addr]).for_each(&mut *each);
    edit.weights.iter_mut().for_each(|(node, _)| each(node));
    edit.options.iter_mut().for_each(|(_, value)| each_text(value, each));
    edit
}
