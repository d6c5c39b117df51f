//! What a client could learn about a key, in a form that can be compared between servers.
//!
//! Payloads will not do for that: a hash table's order differs from one process to the next, and an encoding from one
//! version to the next.

use std::borrow::Cow;

use xxhash_rust::xxh64::xxh64;

/// Two deadlines that are this close are the same one, and a key this close to its deadline may be gone at any moment.
pub const EXPIRY_TOLERANCE_MS: i64 = 2000;

/// A hash of a sequence of byte strings. Pool records store sums of these, so the function must not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of(piece: impl AsRef<[u8]>) -> Self {
        Self::default().then(piece)
    }

    pub fn then(self, piece: impl AsRef<[u8]>) -> Self {
        Self(xxh64(piece.as_ref(), self.0))
    }

    pub fn then_digest(self, other: Self) -> Self {
        self.then(other.0.to_le_bytes())
    }

    /// Combines two members of a collection that has no order.
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// As `TYPE` gives it.
    pub kind: Cow<'static, str>,
    /// Of the whole value, except for the `expiring_fields`.
    pub value: Digest,
    /// Of a stream's last ID, groups, consumers and pending entries.
    pub stream_state: Digest,
    /// In Unix milliseconds.
    pub deadline: Option<i64>,
    /// Each hash field that has a deadline of its own, with its value. They are sorted.
    pub expiring_fields: Vec<(Digest, i64)>,
}

impl Contents {
    pub fn is_stream(&self) -> bool {
        self.kind == "stream"
    }

    /// Puts the key's deadline on a clock that is `skew` ahead. A copy keeps its fields' deadlines as they are.
    pub fn shift_deadline(&mut self, skew: i64) {
        self.deadline = self.deadline.map(|deadline| deadline + skew);
    }

    /// The digest and the deadline of each part of the key that can expire by itself.
    pub fn parts(&self, key: &[u8]) -> impl Iterator<Item = (Digest, Option<i64>)> {
        let name = Digest::of(key).then(&*self.kind);
        let value = (name.then_digest(self.value).then_digest(self.stream_state), self.deadline);
        let fields = self.expiring_fields.iter().map(move |&(field, deadline)| {
            (name.then_digest(field), Some(deadline.min(self.deadline.unwrap_or(i64::MAX))))
        });
        fields.chain((!self.has_only_expiring_fields()).then_some(value))
    }

    /// Whether it is only a hash of fields that expire, and so goes when the last of them does.
    fn has_only_expiring_fields(&self) -> bool {
        self.value == Digest::default() && !self.expiring_fields.is_empty()
    }

    /// Whether its absence from another server could be due to expiry.
    pub fn is_expiring(&self, now: i64) -> bool {
        let is_near = |deadline: i64| deadline <= now + EXPIRY_TOLERANCE_MS;
        let fields_are_near = self.expiring_fields.iter().all(|&(_, deadline)| is_near(deadline));
        self.deadline.is_some_and(is_near) || (self.has_only_expiring_fields() && fields_are_near)
    }

    /// What differs in a copy, if anything. `now` is on this key's clock, and the copy's clock is `skew` ahead.
    pub fn difference(&self, copy: &Self, now: i64, skew: i64) -> Option<&'static str> {
        let lasting_fields = |contents: &Self| -> Vec<_> {
            let fields = contents.expiring_fields.iter().copied();
            fields.filter(|&(_, deadline)| deadline > now + EXPIRY_TOLERANCE_MS).collect()
        };
        let all_fields = |contents: &Self| contents.expiring_fields.iter().fold(contents.value, |sum, f| sum.plus(f.0));
        let ours = lasting_fields(self);
        let theirs = lasting_fields(copy);
        let is_same_field = |(a, b): (&(Digest, i64), &(Digest, i64))| a.0 == b.0 && are_close(a.1, b.1);
        let same_fields = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same_field);
        let same_deadline = match (self.deadline, copy.deadline) {
            (Some(ours), Some(theirs)) => are_close(ours + skew, theirs),
            (ours, theirs) => ours == theirs,
        };
        if self.kind != copy.kind {
            Some("type")
        } else if self.value != copy.value || !same_fields {
            Some(if all_fields(self) == all_fields(copy) { "field TTL" } else { "value" })
        } else if self.stream_state != copy.stream_state {
            Some("stream ID or groups")
        } else {
            (!same_deadline).then_some("TTL")
        }
    }
}

fn are_close(a: i64, b: i64) -> bool {
    a.abs_diff(b) <= EXPIRY_TOLERANCE_MS as u64
}
