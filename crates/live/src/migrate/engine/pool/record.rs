//! The record that each server keeps of a plan, from the start of the copy until the cleanup.
//!
//! It is a key beside the data, so it is replicated, saved and lost along with the data. A new server whose record says
//! that the copy has finished therefore has that copy.

use serde::{Deserialize, Serialize};
use shardroute::{ErrorKind, Result};

use super::{Pool, PoolServer, ServerId, seal::Seal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Copying,
    Copied,
    /// Some old copies may have been deleted.
    Cleaning,
}

/// What it means if a server has keys that it is to own, and that their old owner does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExtraKeys {
    /// It had none before the first copy, so they are copies of keys that have since been deleted.
    Copies,
    /// It had some before the first copy.
    Foreign,
    /// An old server has lost its record, and so perhaps its keys. These may be the only ones left.
    Orphans,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    plan: String,
    /// The run that wrote it. A run stops if another's name appears.
    run: String,
    pub phase: Phase,
    pub(super) extra_keys: ExtraKeys,
    /// What the server's old copies should be. During a deletion there are two: from before it, and from after.
    pub(super) old_copies: Vec<Seal>,
    /// What its new copies were when the copy finished.
    pub(super) new_copies: Option<Seal>,
}

impl<S: PoolServer> Pool<S> {
    /// The latest phase that any server has recorded for this plan.
    pub fn phase(&self) -> Option<Phase> {
        self.records.iter().flatten().filter(|record| record.plan == self.plan).map(|record| record.phase).max()
    }

    pub(super) fn phase_of(&self, server: ServerId) -> Option<Phase> {
        self.records[server].as_ref().map(|record| record.phase)
    }

    /// The copies that another plan has left would come back to life under this one.
    pub fn require_no_other_plan(&self) -> Result<()> {
        for (server, record) in self.servers.iter().zip(&self.records) {
            if let Some(record) = record.as_ref().filter(|record| record.plan != self.plan) {
                let message = format!(
                    "it is in the middle of another plan, from the topology with the fingerprint {}. Finish that plan \
                     with `shardroute cleanup`, or drop it with `shardroute cleanup --abandon`. If its file is lost, \
                     delete the key shardroute:migration on each server, and `shardroute verify TOPOLOGY` finds \
                     the copies that it left",
                    record.plan
                );
                return Err(ErrorKind::Unsafe.error(message).at(server.addr()));
            }
        }
        Ok(())
    }

    /// Changes a server's record, or starts one, and waits until its replicas have it.
    pub(super) fn commit_record(&mut self, server: ServerId, change: impl FnOnce(&mut Record)) -> Result<()> {
        self.update_record(server, change)?;
        self.servers[server].wait_for_replicas()
    }

    pub(super) fn update_record(&mut self, server: ServerId, change: impl FnOnce(&mut Record)) -> Result<()> {
        self.require_same_record(server)?;
        let mut record = self.records[server].clone().unwrap_or_else(|| Record {
            plan: self.plan.clone(),
            run: String::new(),
            phase: Phase::Copying,
            extra_keys: ExtraKeys::Copies,
            old_copies: Vec::new(),
            new_copies: None,
        });
        record.run.clone_from(&self.run);
        change(&mut record);
        self.servers[server].set_record(Some(&record))?;
        self.records[server] = Some(record);
        Ok(())
    }

    pub(super) fn set_phase(&mut self, phase: Phase) -> Result<()> {
        let recorded: Vec<_> = self.ids().filter(|&server| self.records[server].is_some()).collect();
        recorded.into_iter().try_for_each(|server| self.commit_record(server, |record| record.phase = phase))
    }

    pub(super) fn remove_records(&mut self) -> Result<()> {
        for server in self.ids() {
            if self.records[server].is_some() {
                self.require_same_record(server)?;
                self.servers[server].set_record(None)?;
                self.records[server] = None;
            }
        }
        Ok(())
    }

    /// This is also how `FLUSHDB` and `SWAPDB` are noticed.
    pub(super) fn require_same_record(&mut self, server: ServerId) -> Result<()> {
        let problem = match self.servers[server].record()? {
            found if found == self.records[server] => return Ok(()),
            Some(_) => "another run of shardroute has taken over",
            None => "the record of this migration has gone from it, as after FLUSHDB, SWAPDB or another run's cleanup",
        };
        Err(ErrorKind::Unsafe.error(problem).at(self.servers[server].addr()))
    }
}
