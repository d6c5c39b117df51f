//! Making a ring's points from numbered labels, and ketama's way of sharing them out.

use alloc::{string::String, vec::Vec};

use super::spec::Member;
use crate::{
    Result,
    document::limits,
    hash::{BATCH, Hash, md5},
    placement::{Owner, Point},
};

/// One node's point labels: the prefix followed by 0, 1, 2 and so on, in decimal.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub owner: Owner,
    pub prefix: String,
    pub count: u64,
}

/// The labels of all the nodes, in the order that the original makes them.
#[derive(Clone, Debug)]
pub(super) struct Labels {
    series: Vec<Series>,
    cut: usize,
}

type MakePoints<'a, P> = dyn FnMut(Owner, &[&[u8]], &mut Vec<(P, Owner)>) + 'a;

impl Labels {
    /// Gives each member `count` labels, each its own label, then `separator`, then a number.
    pub fn new(members: &[Member<'_>], separator: &str, count: &dyn Fn(&Member<'_>) -> u64) -> Self {
        let series = |member: &Member<'_>| Series {
            owner: member.owner,
            prefix: member.label.clone() + separator,
            count: count(member),
        };
        members.iter().map(series).collect()
    }

    /// Hashes only this many bytes of each label.
    pub fn cut_at(self, cut: usize) -> Self {
        Self { cut, ..self }
    }

    /// Ketama's points: the first `words` words of each label's MD5.
    pub fn md5_words(&self, words: usize) -> Result<Vec<(u32, Owner)>> {
        let mut digests = [[0; 4]; BATCH];
        self.points(words, &mut |owner, labels, points| {
            let digests = &mut digests[..labels.len()];
            md5::digests(labels, digests);
            digests.iter().for_each(|digest| points.extend(digest[..words].iter().map(|&word| (word, owner))));
        })
    }

    /// One point for each label, from a key hash.
    pub fn hashed<P: Point>(&self, hash: Hash) -> Result<Vec<(P, Owner)>> {
        let mut hashes = [0; BATCH];
        self.points(1, &mut |owner, labels, points| {
            let hashes = &mut hashes[..labels.len()];
            hash.of_each(labels, hashes);
            points.extend(hashes.iter().map(|&hash| (P::low_bits(hash), owner)));
        })
    }

    /// Checks the limits, and then has `make` turn each batch of labels into `per_label` points apiece.
    pub fn points<P>(&self, per_label: usize, make: &mut MakePoints<'_, P>) -> Result<Vec<(P, Owner)>> {
        let mut points = Vec::with_capacity(self.checked_count(per_label).map_err(|error| error.at("nodes"))?);
        self.for_each_batch(&mut |owner, labels| make(owner, labels, &mut points));
        Ok(points)
    }

    fn checked_count(&self, per_label: usize) -> Result<usize> {
        let total = |each: &dyn Fn(&Series) -> usize| {
            let amounts = self.series.iter().map(|series| series.count.saturating_mul(each(series) as u64));
            amounts.fold(0, u64::saturating_add)
        };
        let count = limits::POINTS.check(total(&|_| per_label))?;
        limits::LABEL_BYTES.check(total(&|series| series.prefix.len().min(self.cut))).and(Ok(count))
    }

    fn for_each_batch(&self, visit: &mut dyn FnMut(Owner, &[&[u8]])) {
        let mut text = Vec::new();
        let mut ends = Vec::new();
        for Series { owner, prefix, count } in &self.series {
            let prefix = &prefix.as_bytes()[..prefix.len().min(self.cut)];
            let batch = ((1 << 16) / (prefix.len() + 1)).clamp(1, BATCH);
            for first in (0..*count).step_by(batch) {
                text.clear();
                ends.clear();
                for number in (first..*count).take(batch) {
                    let start = text.len();
                    text.extend_from_slice(prefix);
                    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                    text.truncate(start.saturating_add(self.cut));
                    ends.push(start..text.len());
                }
                visit(*owner, &ends.iter().map(|span| &text[span.clone()]).collect::<Vec<_>>());
            }
        }
    }
}

impl FromIterator<Series> for Labels {
    fn from_iter<I: IntoIterator<Item = Series>>(series: I) -> Self {
        Self { series: series.into_iter().collect(), cut: usize::MAX }
    }
}

/// The sum of the members' weights.
pub(super) fn total_weight(members: &[Member<'_>]) -> u128 {
    members.iter().map(|member| u128::from(member.weight)).sum()
}

/// A member's number of digests as twemproxy and libmemcached work it out.
///
/// Single precision at every step, on purpose: 25 equal nodes get 39 digests each, not 40.
/// Pinned by twemproxy's vectors `25 equal servers` and `weights where rounding loses a digest`.
pub(super) fn single_precision_digests(members: &[Member<'_>]) -> impl Fn(&Member<'_>) -> u64 + use<> {
    let total = total_weight(members) as f32;
    let nodes = members.len() as f32;
    move |member| (member.weight as f32 / total * 40.0 * nodes) as u64
}

/// A member's part of `each` labels for every member, by weight, in exact arithmetic and rounded down.
pub(super) fn exact_share(members: &[Member<'_>], each: u64) -> impl Fn(&Member<'_>) -> u64 + use<> {
    let total = total_weight(members);
    let all = u128::from(each) * members.len() as u128;
    move |member| (all * u128::from(member.weight) / total) as u64
}

/// Refuses weights whose sum the original cannot hold.
pub(super) fn check_total_weight(members: &[Member<'_>], max: u64) -> Result<()> {
    match total_weight(members).try_into().unwrap_or(u64::MAX) {
        total if total <= max => Ok(()),
        total => {
            let message = alloc::format!("the weights add up to {total}, expected at most {max}; scale them down");
            Err(crate::ErrorKind::InvalidTopology.error(message).at("nodes"))
        }
    }
}
