//! Where a Redis client connects for each node.

use alloc::{
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use crate::{
    ErrorKind, Node, Result, Router,
    address::redis_url::{FORMS, RedisUrl},
    lookup::Lookup,
    text::quote,
};

impl Router {
    /// The URL that a Redis client connects to for each node, or `None` for a node that is not up.
    ///
    /// The database is the one in the node's own URL, or else the topology's, or else `db`. It is an error for `db` to
    /// differ from the topology's. A URL has its password, if the topology holds one, so do not show it. A password
    /// that is a `${NAME}` is left out, so that a document cannot have a variable sent to a server of its choice.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "twemproxy", "redis_db": 2, "nodes": ["a:6379"]}"#)?;
    /// assert_eq!(router.redis_urls(None)?, [Some("redis://a:6379/2".into())]);
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn redis_urls(&self, db: Option<u32>) -> Result<Vec<Option<String>>> {
        self.require_stored_keys()?;
        Ok(self.urls(db.map(u64::from))?.into_iter().map(|url| url.as_ref().map(ToString::to_string)).collect())
    }

    /// Refuses a router whose keys are not those that its servers hold, for a caller that goes to the servers itself.
    #[doc(hidden)]
    pub fn require_stored_keys(&self) -> Result<()> {
        if let Lookup::Prefixes(prefixes) = self.lookup()
            && let Some(route) = prefixes.routes.iter().find(|route| route.remove_prefix && !route.prefix.is_empty())
        {
            return Err(ErrorKind::Unsupported.error(format!(
                "the proxy removes the prefix {}, so its servers hold other keys than it is sent; \
                 read one of its clusters by name, as a pool",
                quote(&route.prefix)
            )));
        }
        self.lookup().nested().iter().try_for_each(|nested| nested.router.require_stored_keys())
    }

    /// The database that holds the keys, if the topology decides it, for a caller that can use only one.
    #[doc(hidden)]
    pub fn only_database(&self) -> Result<Option<u64>> {
        self.require_stored_keys()?;
        let inner = self.lookup().nested().into_iter().map(|nested| nested.router.only_database());
        let mut databases = inner.collect::<Result<Vec<_>>>()?.into_iter().flatten().chain(self.database());
        let first = databases.next();
        if databases.any(|other| Some(other) != first) || (self.0.scheme.names_are_urls && first.is_none()) {
            return Err(ErrorKind::Unsupported.error("its nodes use different databases, expected the same one on all"));
        }
        Ok(first)
    }

    fn urls(&self, chosen: Option<u64>) -> Result<Vec<Option<RedisUrl>>> {
        if let Some((own, chosen)) = self.database().zip(chosen).filter(|(own, chosen)| own != chosen) {
            let message = format!("got {chosen}, and the topology keeps its keys in database {own}; leave it out");
            return Err(ErrorKind::InvalidArgument.error(message).at("db"));
        }
        let mut inner = self.urls_of_nested(chosen)?;
        let mut url = |node: &Node| match inner[node.index].take() {
            Some(url) => Ok(url),
            None => self.url_of(node, self.database().or(chosen)),
        };
        self.nodes().iter().map(|node| node.is_up().then(|| url(node)).transpose()).collect()
    }

    fn url_of(&self, node: &Node, db: Option<u64>) -> Result<RedisUrl> {
        let mut url = RedisUrl::parse(&node.addr).ok_or_else(|| node.invalid_addr(FORMS))?;
        if let Some(name) = node.name.as_ref().filter(|_| self.0.scheme.names_are_urls) {
            let wrong = || node.invalid("name", "expected a redis://, rediss:// or unix:// URL");
            // A node that is replaced keeps its name, so only its address says where it is.
            url = RedisUrl { server: url.server, ..RedisUrl::parse(name).ok_or_else(wrong)? };
            url.drop_references();
        } else {
            // The schemes that have these options hash them as part of a URL.
            url.is_tls |= self.outline().option("ssl").is_some_and(|ssl| ssl == true);
            url.db = url.db.or(self.outline().option("db").and_then(|db| db.as_u64()));
        }
        url.db = url.db.or(db);
        Ok(url)
    }

    /// What the topologies inside this one say. The first that has a node says how to log in to it.
    fn urls_of_nested(&self, chosen: Option<u64>) -> Result<Vec<Option<RedisUrl>>> {
        let mut urls: Vec<Option<RedisUrl>> = vec![None; self.nodes().len()];
        for nested in self.lookup().nested() {
            for (&owner, url) in nested.owners.iter().zip(nested.router.urls(chosen)?) {
                let Some((index, url)) = usize::try_from(owner).ok().zip(url) else { continue };
                let db = url.db.unwrap_or(0);
                let first = urls[index].get_or_insert(url).db.unwrap_or(0);
                if first != db {
                    return Err(ErrorKind::Unsupported.error(format!(
                        "the topologies inside this one use databases {first} and {db} of {}, expected one; if one \
                         of them has no database of its own, give the other's as `db`",
                        quote(&self.nodes()[index].addr)
                    )));
                }
            }
        }
        Ok(urls)
    }
}
