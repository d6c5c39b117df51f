//! django-redis 7.0's `ShardClient`: `get_server_name`, and `HashRing.add_node` and `get_node_pos`.

use alloc::{format, string::String, vec::Vec};

use super::{Clues, Guesses, Protocol, Rules, Scheme, Spec, Trap, labels::by_name, points::Labels};
use crate::{
    Node, Result,
    address::{credentials, redis_url, variables},
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring, Search},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Redis),
    popularity: 20,
    guesses,
    names_are_urls: true,
    traps: &[(
        Trap::Renaming,
        "django-redis places a node by its whole LOCATION, so a new password, user or query there moves most keys. \
         A password in OPTIONS[\"PASSWORD\"] is not hashed, and can be changed freely.",
    )],
    ..Scheme::new("django-redis", build)
};

const SENSITIVE: &str = "the ring is made from a secret, and a fingerprint, a share or a key's owner can confirm a guess \
                         at it; treat them as sensitive";

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let db = spec.optional("db", |field| field.whole(0..=i32::MAX as u64))?;
    // A node that has been removed is still written out.
    spec.nodes.iter().try_for_each(refuse_password)?;
    let mut members =
        spec.members(Rules { hashes_names: true, ..Rules::default() }, &|index, node| match node.name {
            Some(_) => by_name(index, node),
            None => location(node, db),
        })?;

    let databases: Vec<_> =
        members.iter().map(|member| redis_url::database(&member.label).parse().unwrap_or(0)).collect();
    spec.database = databases.first().copied().filter(|first| databases.iter().all(|db| db == first));

    // From here on the labels hold secrets, and are only hashed.
    let is_secret = members.iter().any(|member| member.label.contains("${"));
    for member in &mut members {
        member.label = variables::expand(&member.label).map_err(|error| error.at_node(member.node.index, "name"))?;
    }

    // The client compares whole digests. Their first 64 bits decide all but one key in 10^14.
    let points = Labels::new(&members, ":", &|_| 128).hashed(Hash::Sha256)?;
    let mut ring = Ring::searched(Search::AtOrBelow, points, OnCollision::LastWins);
    ring.is_secret = is_secret;
    if is_secret {
        spec.warn(SENSITIVE);
    }
    Ok(Lookup::hashed(Locator::new(Hash::Sha256).tagged(TagRule::LastBraces), Placement::WideRing(ring)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("db", [Some(1), Some(0), None]).may_hash_names()
}

/// The message shows neither field, in case the password is one that would not be hidden.
fn refuse_password(node: &Node) -> Result<()> {
    let name = node.name.as_deref().unwrap_or_default();
    let field = match [&node.addr, name].map(credentials::has_password) {
        [true, _] => "addr",
        [_, true] => "name",
        _ if name.matches("${").count() > credentials::passwords(name).filter(|text| !text.is_empty()).count() => {
            return Err(
                node.invalid("name", "got a ${ outside the password, expected the rest of the LOCATION in full")
            );
        }
        _ => return Ok(()),
    };
    let message = "got a password, which a document must not hold; put the LOCATION in `name` with a reference in its \
                   place, as in redis://:${REDIS_PASSWORD}@host:6379/1, and set that environment variable";
    Err(node.invalid(field, message))
}

fn location(node: &Node, db: Option<u64>) -> Result<String> {
    match db {
        _ if node.addr.contains(['/', '$']) => Err(node.invalid_addr("host:port, with the whole LOCATION in `name`")),
        Some(db) => Ok(format!("redis://{}/{db}", node.addr)),
        None => Ok(format!("redis://{}", node.addr)),
    }
}
