//! The records between an RDB file's header and its checksum: keys, and what is said about them.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    slot,
    workload::{Backup, Detail, Ttl, ValueType},
};

use super::{
    input::{Input, Stop},
    layout::{self, Dialect, Part},
    memory::{self, Overheads},
    value::Walk,
};
use crate::workload::Rows;

pub(super) struct Records {
    dialect: Dialect,
    overheads: Overheads,
    walk: Walk,
    /// The type of the key whose value is being walked. Its name is the open row's.
    walking: Option<ValueType>,
    /// When the dump was made, in Unix milliseconds.
    made_at: Option<i64>,
    /// When the next key expires.
    expiry: Option<i64>,
    /// The database of the next keys.
    database: u64,
    /// Whether any keys are in a database other than 0.
    uses_databases: bool,
    expired: u64,
    imported: u64,
    pub starts_append_only_file: bool,
    pub backup: Backup,
    pub rows: Rows,
}

impl Records {
    pub fn new() -> Self {
        Self {
            dialect: Dialect::Redis,
            overheads: Overheads::CLASSIC,
            walk: Walk::default(),
            walking: None,
            made_at: None,
            expiry: None,
            database: 0,
            uses_databases: false,
            expired: 0,
            imported: 0,
            starts_append_only_file: false,
            backup: Backup::default(),
            rows: Rows::default(),
        }
    }

    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.dialect = dialect;
    }

    /// Reads past the last record. If it stops, `input` is left where it is to go on.
    pub fn read(&mut self, input: &mut Input<'_>) -> Result<(), Stop> {
        loop {
            if !self.walk.is_done() {
                self.walk.resume(input, &self.overheads)?;
            }
            if let Some(value_type) = self.walking.take() {
                self.close_key(value_type, self.walk.memory);
            }
            let mut rest = *input;
            let first = rest.byte()?;
            match first {
                0 => self.string_key(&mut rest)?,
                255 => break *input = rest,
                _ => self.record(first, &mut rest)?,
            }
            *input = rest;
        }
        Ok(())
    }

    /// Most keys are strings, and need no walk.
    #[inline(always)]
    fn string_key(&mut self, input: &mut Input<'_>) -> Result<(), Stop> {
        let key = input.string()?;
        let value = input.string_head()?;
        key.append_to(&mut self.rows.keys)?;
        self.close_key(ValueType::String, memory::string(value));
        self.walk.unread = input.skip(value.body());
        Ok(())
    }

    /// Changes nothing unless the record's head is all there.
    fn record(&mut self, first: u8, input: &mut Input<'_>) -> Result<(), Stop> {
        match (first, self.dialect) {
            (254, _) => self.database = input.length()?,
            (253, _) => self.expiry = Some(i64::from(i32::from_le_bytes(input.bytes()?)) * 1000),
            (252, _) => self.expiry = Some(i64::from_le_bytes(input.bytes()?)),
            (250, _) => {
                let name = input.string()?;
                let value = input.string()?;
                self.auxiliary_field(&name.to_vec()?, &value.to_vec()?);
            }
            // The sizes of the tables; a key's frequency of use, and its idle time.
            (251, _) => self.walk.enter(&[Part::Lengths(2)], 1),
            (249, _) => _ = input.byte()?,
            (248, _) => _ = input.length()?,
            // A module's own data; a library of functions; the sizes of a slot's tables.
            (247, _) => self.walk.enter(layout::MODULE, 1),
            (245, _) => self.walk.enter(&[Part::Text], 1),
            (244, _) => self.walk.enter(&[Part::Lengths(3)], 1),
            (243, Dialect::Redis) => self.walk.enter(layout::KEY_METADATA, 1),
            (243, Dialect::Valkey) => self.walk.enter(layout::SLOT_IMPORT, 1),
            _ => {
                let (value_type, parts) = layout::of(self.dialect, first).ok_or(Stop::UnknownRecord(first))?;
                input.string()?.append_to(&mut self.rows.keys)?;
                self.walking = Some(value_type);
                self.walk.memory = 0;
                self.walk.enter(parts, 1);
            }
        }
        Ok(())
    }

    fn auxiliary_field(&mut self, name: &[u8], value: &[u8]) {
        match name {
            b"ctime" => {
                let seconds = str::from_utf8(value).ok().and_then(|seconds| seconds.parse::<i64>().ok());
                self.made_at = seconds.map(|seconds| seconds.saturating_mul(1000));
            }
            b"aof-preamble" | b"aof-base" => self.starts_append_only_file = value == b"1",
            b"repl-id" => self.backup.replication_id = Some(String::from_utf8_lossy(value).into()),
            _ => self.overheads = Overheads::of_version(name, value).unwrap_or(self.overheads),
        }
    }

    #[inline(always)]
    fn close_key(&mut self, value_type: ValueType, value_memory: u64) {
        let ttl = match (self.expiry.take(), self.made_at) {
            (None, _) => Ttl::Never,
            (Some(expiry), Some(made_at)) if expiry < made_at => {
                self.expired += 1;
                return self.rows.drop_open_row();
            }
            (Some(expiry), made_at) => Ttl::from_millis(expiry.abs_diff(made_at.unwrap_or(0))),
        };
        let key = self.rows.open_key();
        if !self.walk.imported.is_empty() && self.is_imported(key) {
            self.imported += 1;
            return self.rows.drop_open_row();
        }
        self.uses_databases |= self.database != 0;
        self.backup.add_key(self.database, key);
        let bytes = self.overheads.key(key.len(), ttl != Ttl::Never).saturating_add(value_memory);
        self.rows.close_stored_row(bytes, Detail::Stored(value_type, ttl));
    }

    #[cold]
    fn is_imported(&self, key: &[u8]) -> bool {
        let slot = slot(key).get().into();
        self.walk.imported.iter().any(|slots| slots.contains(&slot))
    }

    pub fn notes(&self) -> Vec<String> {
        let notes = [
            (self.expired > 0, format!("Keys left out for having expired before the dump: {}.", self.expired)),
            (self.imported > 0, format!("Keys left out for being in slots still to be imported: {}.", self.imported)),
            (self.uses_databases, "The dump uses a database other than 0; the keys of all are counted.".into()),
            (self.starts_append_only_file, "This starts an append-only file, whose later writes are left out.".into()),
        ];
        notes.into_iter().filter(|note| note.0).map(|note| note.1).collect()
    }
}
