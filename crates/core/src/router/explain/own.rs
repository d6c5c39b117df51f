//! The steps of `range` and `layered`, which read the key.

use alloc::{format, string::ToString};

use super::Explanation;
use crate::{
    Span,
    placement::{Layers, Level, RangeOrder, Ranges, as_number},
    text::{self, quote, quote_bytes},
};

impl Explanation {
    pub(super) fn ranges(&mut self, ranges: &Ranges, key: &[u8]) {
        let Some(table) = ranges.table_of(key).map(|index| &ranges.tables[index]) else {
            return self.step("table", "none; the key starts with no table's prefix");
        };
        self.step("table", quote(&table.prefix));
        let Some(position) = table.position(&key[table.prefix.len()..]) else {
            return self.step("id", "none; no number up to 2^64 - 1 follows the prefix");
        };
        if table.by == RangeOrder::Number {
            self.step("id", as_number(&position).to_string());
            self.position = Some(as_number(&position).to_string());
        }
        let range = table.range_at(&position).map(|range| Span::new(table, range).to_string());
        self.step("range", range.unwrap_or_else(|| "none; it falls in a gap".into()));
    }

    pub(super) fn layers(&mut self, layers: &Layers, key: &[u8]) {
        let Some(fields) = layers.split(key) else {
            let expected = format!("{} apart by {}", layers.fields.len(), quote(&layers.separator));
            return self.step("fields", format!("too few; expected {expected}"));
        };
        let named = |field: usize| format!("{} {}", layers.fields[field], quote_bytes(fields[field]));
        self.step("fields", text::list((0..layers.fields.len()).map(named), "and"));
        let mut level = &layers.root;
        while let Some((picked, next)) = level.step(&fields) {
            match (level, picked) {
                (Level::Hash { field, hash, buckets }, Some(bucket)) => {
                    let value = hash.of(fields[*field]);
                    let count = buckets.len();
                    self.step(
                        "hash",
                        format!("{} of {} is {value}, and mod {count} that is {bucket}", hash.id(), named(*field)),
                    );
                }
                (Level::Match { field, .. }, Some(_)) => self.step("match", format!("{} is a case", named(*field))),
                (Level::Match { field, .. }, None) => {
                    self.step("match", format!("{} is no case, so `else`", named(*field)))
                }
                _ => {}
            }
            level = next;
        }
        if let Level::Pool(pool) = level {
            self.step("topology", format!("a nested {} routes the whole key", pool.router.scheme().name));
            self.nested(&pool.router, key);
        }
    }
}
