//! The record that each server keeps of a plan, from the start of the copy until the cleanup.
//!
//! It is a key beside the data, so it is replicated, saved and lost along with the data. A new server whose record says
//! that the copy has finished therefore has that copy.

use std::mem;

use serde::{Deserialize, Serialize};
use shardroute::{ErrorKind, Result};

use super::{Pool, PoolServer, ServerId, in_parallel, seal::Seal};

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

/// What a live migration knows of its switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switched {
    /// It has not been tried, or it failed.
    Unconfirmed,
    Confirmed,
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
    /// What its new copies were when the last run ended. It is removed before a run changes them.
    pub(super) new_copies: Option<Seal>,
    /// `None` after a plain copy, whose operator switches the clients unseen.
    pub(super) switched: Option<Switched>,
}

#[derive(Clone, Copy)]
pub struct Commands {
    pub migrate: &'static str,
    /// The one that deletes the copies on the side that clients have left.
    pub cleanup: &'static str,
    /// The one that migrates in the other direction.
    pub reverse: &'static str,
}

impl Record {
    pub(super) fn start_copying(&mut self) {
        self.phase = Phase::Copying;
        self.new_copies = None;
    }

    /// A finished copy leaves both sides equal, so its record also stands for a finished copy in the other direction.
    fn turned(self, [plan, opposite]: &[String; 2]) -> Self {
        if self.plan != *opposite || self.phase != Phase::Copied || self.extra_keys == ExtraKeys::Foreign {
            return self;
        }
        Self {
            plan: plan.clone(),
            extra_keys: ExtraKeys::Copies,
            old_copies: self.new_copies.into_iter().collect(),
            new_copies: self.old_copies.into_iter().next(),
            switched: Some(Switched::Unconfirmed),
            ..self
        }
    }
}

impl<S: PoolServer> Pool<S> {
    /// Makes the plan's new topology the one that keys leave, and its old topology the one that they go to.
    pub fn go_back(&mut self) {
        mem::swap(&mut self.before, &mut self.after);
        self.plans.reverse();
        self.is_going_back = true;
    }

    pub fn is_going_back(&self) -> bool {
        self.is_going_back
    }

    /// Whether the last migration of these servers was between the same topologies, in the other direction.
    pub fn has_opposite_records(&self) -> bool {
        self.plans[0] != self.plans[1] && self.records.iter().flatten().any(|record| record.plan == self.plans[1])
    }

    /// Whether keys are going to servers that clients have left, so that what those servers have is out of date.
    pub fn is_reversal(&self) -> bool {
        self.has_turned || self.is_going_back
    }

    /// Lets a copy follow a finished one in the other direction.
    pub fn turn_records(&mut self) {
        self.has_turned = self.has_opposite_records();
        self.records = mem::take(&mut self.records).into_iter().map(|record| self.as_read(record)).collect();
    }

    fn as_read(&self, stored: Option<Record>) -> Option<Record> {
        stored.map(|record| if self.has_turned { record.turned(&self.plans) } else { record })
    }

    /// The commands that go on in this direction, for a message.
    pub fn commands(&self) -> Commands {
        let [forward, back] = ["shardroute migrate", "shardroute migrate --back"];
        match self.is_going_back {
            false => Commands { migrate: forward, cleanup: "shardroute cleanup", reverse: back },
            true => Commands { migrate: back, cleanup: "shardroute cleanup --abandon", reverse: forward },
        }
    }

    /// The latest phase that any server has recorded for this plan.
    pub fn phase(&self) -> Option<Phase> {
        self.records.iter().flatten().filter(|record| record.plan == self.plans[0]).map(|record| record.phase).max()
    }

    /// Whether a server's record says what its new copies should be.
    pub(super) fn is_sealed(&self, server: ServerId) -> bool {
        self.records[server].as_ref().is_some_and(|record| record.new_copies.is_some())
    }

    pub(super) fn has_recorded(&self, switched: Switched) -> bool {
        self.records.iter().flatten().any(|record| record.switched == Some(switched))
    }

    pub(super) fn phase_of(&self, server: ServerId) -> Option<Phase> {
        self.records[server].as_ref().map(|record| record.phase)
    }

    /// The copies that another plan has left would come back to life under this one.
    pub fn require_no_other_plan(&self) -> Result<()> {
        for (server, record) in self.servers.iter().zip(&self.records) {
            let Some(record) = record.as_ref().filter(|record| record.plan != self.plans[0]) else { continue };
            let message = match (record.plan == self.plans[1], self.is_going_back, record.phase) {
                (true, _, Phase::Copied) => {
                    "it had other keys before the copy, and going back would take those along. \
                    If that is what you want, clean up first, and then go back"
                        .into()
                }
                (true, true, Phase::Copying) => "the copy to the new topology has not finished, so clients have not \
                    switched, and there is nothing to go back from. `shardroute cleanup --abandon` deletes the copies"
                    .into(),
                (true, true, _) => {
                    "the cleanup has begun; finish it with `shardroute cleanup`, and then go back".into()
                }
                (true, false, Phase::Copying) => "it is part-way back to the old topology. Finish that with \
                    `shardroute migrate --back`, or stay on the new topology with `shardroute cleanup`"
                    .into(),
                (true, false, _) => {
                    "it has gone back to the old topology; run `shardroute cleanup --abandon` first".into()
                }
                (false, ..) => format!(
                    "it is in the middle of another plan, from the topology with the fingerprint {}. Finish that plan \
                     with `shardroute cleanup`, or drop it with `shardroute cleanup --abandon`. If its file is lost, \
                     delete the key shardroute:migration on each server, and `shardroute verify TOPOLOGY` finds \
                     the copies that it left",
                    record.plan
                ),
            };
            return Err(ErrorKind::Unsafe.error(message).at(server.addr()));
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
        let record = self.changed_record(server, change);
        self.servers[server].set_record(Some(&record))?;
        self.records[server] = Some(record);
        Ok(())
    }

    /// Changes every server's record at once. One that has gone stays gone, for the next look to notice.
    pub(super) fn update_records(&mut self, change: impl Fn(ServerId, &mut Record)) -> Result<()> {
        let jobs: Vec<_> = self.ids().map(|id| (id, self.changed_record(id, |record| change(id, record)))).collect();
        let jobs = jobs.into_iter().zip(&mut self.records).map(|((id, changed), known)| (id, (changed, known)));
        in_parallel(&mut self.servers, jobs, |_, server, (changed, known)| {
            server.replace_record(&changed)?;
            *known = Some(changed);
            Ok(())
        })
        .map(drop)
    }

    fn changed_record(&self, server: ServerId, change: impl FnOnce(&mut Record)) -> Record {
        let mut record = self.records[server].clone().unwrap_or_else(|| Record {
            plan: self.plans[0].clone(),
            run: String::new(),
            phase: Phase::Copying,
            extra_keys: ExtraKeys::Copies,
            old_copies: Vec::new(),
            new_copies: None,
            switched: None,
        });
        record.run.clone_from(&self.run);
        change(&mut record);
        record
    }

    pub(super) fn commit_records(&mut self, change: impl Fn(&mut Record)) -> Result<()> {
        let recorded: Vec<_> = self.ids().filter(|&server| self.records[server].is_some()).collect();
        recorded.into_iter().try_for_each(|server| self.commit_record(server, &change))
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

    fn require_same_record(&mut self, server: ServerId) -> Result<()> {
        let stored = self.servers[server].record()?;
        self.require_record(server, stored)
    }

    /// Fails unless this is what we last read or wrote. That is also how `FLUSHDB` and `SWAPDB` are noticed.
    pub(super) fn require_record(&self, server: ServerId, stored: Option<Record>) -> Result<()> {
        let problem = match self.as_read(stored) {
            found if found == self.records[server] => return Ok(()),
            Some(_) => "another run of shardroute has taken over",
            None => "the record of this migration has gone from it, as after FLUSHDB, SWAPDB or another run's cleanup",
        };
        Err(ErrorKind::Unsafe.error(problem).at(self.servers[server].addr()))
    }
}
