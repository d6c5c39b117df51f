//! Parts of an analysis, which travel between workers and add up.

use alloc::{format, string::String};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use super::{Analyzer, State, Sums};
use shardroute_core::{ErrorKind, Result, text::quote};

const FORMAT: u32 = 3;

/// What one worker has counted, to be merged with the others' parts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PartialAnalysis {
    /// The version of `state`'s layout.
    pub format: u32,
    /// The fingerprint of the topology that it was counted against.
    pub fingerprint: String,
    /// The counts, in a form that is not for reading.
    pub state: String,
    /// Shows whether `state` has come through unchanged.
    pub checksum: String,
}

impl Analyzer {
    /// What has been counted so far, in a form that can be stored or sent.
    pub fn partial(&self) -> PartialAnalysis {
        let state = serde_json::to_string(&self.state).expect("the state holds only lists, numbers and text");
        PartialAnalysis { format: FORMAT, fingerprint: self.router.fingerprint(), checksum: checksum(&state), state }
    }

    /// Adds another worker's part. One that was counted against another topology is refused, and changes nothing.
    pub fn merge(&mut self, part: &PartialAnalysis) -> Result<()> {
        let theirs = self.open(part)?;
        let mut mix = self.state.mix;
        mix.merge(theirs.mix)?;
        self.require_room(Sums::total(theirs.by_bin.iter().copied()))?;
        let ours = &mut self.state;
        ours.mix = mix;
        ours.rows = ours.rows.saturating_add(theirs.rows);
        ours.backups.extend(theirs.backups);
        ours.logs.extend(theirs.logs);
        ours.by_bin.iter_mut().zip(theirs.by_bin).for_each(|(ours, theirs)| ours.add(theirs));
        ours.by_slot.iter_mut().zip(theirs.by_slot).for_each(|(ours, theirs)| ours.add(theirs));
        ours.lumps.iter_mut().zip(&theirs.lumps).for_each(|(ours, theirs)| ours.merge(theirs));
        ours.distinct.merge(&theirs.distinct);
        ours.coverage.merge(&theirs.coverage);
        ours.hot_keys.merge(&theirs.hot_keys);
        ours.big_keys.merge(&theirs.big_keys);
        ours.hot_tags.merge(&theirs.hot_tags);
        ours.crowded_tags.merge(&theirs.crowded_tags);
        ours.big_tags.merge(&theirs.big_tags);
        ours.hot_heads.merge(&theirs.hot_heads);
        ours.big_heads.merge(&theirs.big_heads);
        ours.prefixes.merge(&theirs.prefixes, ours.by_bin.len());
        let details = ours.by_type.iter_mut().chain(&mut ours.by_ttl).flatten();
        let more = theirs.by_type.iter().chain(&theirs.by_ttl).flatten();
        details.zip(more).for_each(|(ours, theirs)| *ours = ours.saturating_add(*theirs));
        self.note(theirs.notes);
        Ok(())
    }

    fn open(&self, part: &PartialAnalysis) -> Result<State> {
        let refuse = |message: String| Err(ErrorKind::InvalidArgument.error(message));
        if part.format != FORMAT {
            return refuse(format!(
                "got a part in format {}, expected {FORMAT}; use one version throughout",
                part.format
            ));
        }
        let fingerprint = self.router.fingerprint();
        if part.fingerprint != fingerprint {
            let theirs = quote(&part.fingerprint);
            return refuse(format!("got a part for another topology, {theirs}, expected one for {fingerprint}"));
        }
        match serde_json::from_str::<State>(&part.state) {
            Ok(state) if part.checksum == checksum(&part.state) && state.is_sound() => {
                if state.addrs != self.state.addrs {
                    return refuse("got a part for another topology, which lists other nodes that own nothing".into());
                }
                Ok(state)
            }
            _ => refuse("got a part that is damaged, expected it exactly as it was made".into()),
        }
    }
}

impl State {
    fn is_sound(&self) -> bool {
        let bins = self.addrs.len() + 1;
        let summaries = [&self.hot_keys, &self.big_keys, &self.hot_tags, &self.crowded_tags, &self.big_tags];
        self.by_bin.len() == bins
            && self.prefixes.is_sound(bins)
            && self.hot_heads.is_sound(bins)
            && self.big_heads.is_sound(bins)
            && self.distinct.is_sound(bins)
            && summaries.iter().all(|heavy| heavy.is_sound(bins))
    }
}

fn checksum(state: &str) -> String {
    format!("{:016x}", xxh64(state.as_bytes(), 0))
}

/// Bytes as one string, which is far smaller to hold and quicker to read than a list of numbers.
pub(super) mod as_hex {
    use alloc::{string::String, vec::Vec};

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        hex::decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
