//! The steps of a scheme that hashes the key.

use alloc::{
    format,
    string::{String, ToString},
};

use super::Explanation;
use crate::{
    hash::Hash,
    key::{spelling::Spelling, tag::TagRule},
    lookup::Hashed,
    placement::{NO_OWNER, Placement, Rehashed, Resumed, Retried, WeightedFurc, furc, jump},
    text::{quote_bytes, text_or_hex},
};

impl Explanation {
    pub(super) fn hashed(&mut self, Hashed { locator, placement, .. }: &Hashed, hash_name: &str, key: &[u8]) {
        self.tag(locator.tag, key);
        if !locator.spelling.leaves_alone(key) {
            self.step("spelling", locator.spelling.describe());
        }
        self.hash = Some(hash_name.into());
        let Some(position) = locator.position(key) else {
            return self.step("hash", "none; the empty key has no fixed place");
        };
        let shown = as_the_original_shows(locator.hash, position);
        self.step("hash", format!("{hash_name} gives {shown} ({position:#x})"));
        self.position = Some(shown);
        self.placement(placement, locator.hash, position);
    }

    pub(super) fn rehashed(&mut self, rehashed: &Rehashed, key: &[u8]) {
        if let Some(prefix) = rehashed.stored_prefix.as_ref().filter(|prefix| key.starts_with(prefix)) {
            self.step("spelling", Spelling::Unprefixed(prefix.clone()).describe());
        }
        if rehashed.printed {
            self.step("spelling", Spelling::Printed.describe());
        }
        let mut highest = 0;
        let nodes = rehashed.nodes().len();
        rehashed.score(key, |score, _| highest = highest.max(score));
        self.step("hash", format!("murmur3 of each of {nodes} nodes' labels and the key; the highest is {highest}"));
        self.hash = Some("murmur3".into());
        self.position = Some(highest.to_string());
    }

    pub(super) fn retried(&mut self, Retried { buckets, .. }: &Retried, key: &[u8]) {
        self.hash = Some(Hash::Crc32Fifteen.id().into());
        if key.is_empty() {
            return self.step("hash", "none; the empty key has no fixed place");
        }
        let modulus = buckets.modulus();
        for position in Retried::positions(key) {
            self.position = Some(position.to_string());
            let bucket = format!("{}, which is {position} mod {modulus}", position % modulus);
            if buckets.owner(position) != NO_OWNER {
                return self.step("bucket", bucket);
            }
            self.step("bucket", format!("{bucket}; that server is down, so the key is hashed again"));
        }
        self.step("bucket", "none; nginx gives up, and sends the key round-robin");
    }

    pub(super) fn weighted_furc(&mut self, furc: &WeightedFurc, key: &[u8]) {
        self.tag(WeightedFurc::TAG, key);
        if !furc.salt.is_empty() {
            self.step("spelling", Spelling::Salted(furc.salt.clone()).describe());
        }
        self.hash = Some(WeightedFurc::HASH.id().into());
        let (bucket, tries) = furc.pick(key);
        let count = furc.nodes.len();
        let reason = "a server accepts a key by the chance that is its weight, and the 32nd try stands anyway";
        self.step("bucket", format!("{bucket} of {count}, by Ch3 on try {tries}; {reason}"));
    }

    fn resumed(&mut self, resumed: &Resumed, position: u64) {
        const MAX_SHOWN: usize = 21;
        let owners = resumed.buckets.owners();
        for (retry, bucket) in resumed.tries(position).enumerate() {
            if owners[bucket] != NO_OWNER {
                return self.step("bucket", format!("{bucket} of {}; {}", owners.len(), resumed.buckets.rule));
            }
            if retry < MAX_SHOWN.min(resumed.retries as usize) {
                self.step("bucket", format!("{bucket}; that server is down, so \"-{retry}\" is added to the key"));
            }
        }
        self.step("bucket", "none; the client gives up after max_failover_attempts");
    }

    fn tag(&mut self, rule: TagRule, key: &[u8]) {
        let tag = rule.find(key);
        (self.tag, self.tag_hex) = tag.map(text_or_hex).unwrap_or_default();
        let found = match (tag, rule.delimiters()) {
            (Some(tag), _) if rule == TagRule::UntilNul => {
                format!("{}; the key ends at its first NUL", quote_bytes(tag))
            }
            (Some(tag), _) => format!("{}; only this is hashed", quote_bytes(tag)),
            (None, Some(pair)) => format!("none in {}; the whole key is hashed", quote_bytes(&pair)),
            (None, None) if !rule.takes_ordinary_keys_whole() => "no hash stop; the whole key is hashed".into(),
            (None, None) => "not in use; the whole key is hashed".into(),
        };
        self.step("tag", found);
    }

    fn placement(&mut self, placement: &Placement, hash: Hash, position: u64) {
        let (point, points) = match placement {
            Placement::Ring(ring) => (ring.point(position as u32).map(u64::from), ring.points().len()),
            Placement::WideRing(ring) if ring.is_secret => {
                return self.step("point", "not shown, since the ring's points are hashes of a secret");
            }
            Placement::WideRing(ring) => (ring.point(position), ring.points().len()),
            Placement::Slots(table) => {
                let slot = table.slot(position);
                self.slot = Some(slot as u16);
                return self.step("slot", format!("{slot}, which is {position} mod {}", table.slots().len()));
            }
            Placement::Modulo(modulo) => {
                let modulus = modulo.modulus();
                return self.step("bucket", format!("{}, which is {position} mod {modulus}", position % modulus));
            }
            Placement::Buckets(buckets) => {
                let bucket = buckets.bucket(position);
                let count = buckets.owners().len();
                return self.step("bucket", format!("{bucket}, which is {position} mod {count}; {}", buckets.rule));
            }
            Placement::Resumed(resumed) => return self.resumed(resumed, position),
            Placement::Furc(owners) => {
                return self.step("bucket", format!("{} of {}, by Ch3", furc(position, owners.len()), owners.len()));
            }
            Placement::Jump(owners) => {
                return self
                    .step("bucket", format!("{}, the last jump below {}", jump(position, owners.len()), owners.len()));
            }
            Placement::Rendezvous(_) | Placement::Xorshift(_) => {
                return self.step("score", "every node that is up scores that hash, and the best wins");
            }
        };
        if let Some(point) = point.map(|point| as_the_original_shows(hash, point)) {
            self.step("point", format!("{point}, the next of the ring's {points} points"));
            self.point = Some(point);
        }
    }
}

/// Jedis, the one user of this hash, reads it as a signed number.
fn as_the_original_shows(hash: Hash, position: u64) -> String {
    if hash == Hash::Murmur64A { (position as i64).to_string() } else { position.to_string() }
}
