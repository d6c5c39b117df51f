//! Valkey targets that have died with slots marked as importing, and have been failed over.
//!
//! A Valkey master takes a marked slot, with a new epoch, when it hears that the slot's source no longer claims it. A dead
//! one does that from its `nodes.conf` as it restarts, if it hears from that source before it hears of its successor. The
//! new epoch then wins its whole shard back, and everything that was written to the successor is lost.

use std::collections::BTreeSet;

use shardroute::{ErrorKind, Result, cluster::Member};

use super::{
    Resharding,
    goal::ShardId,
    schedule::{self, Facts, Method},
    state::{Stage, State},
    survey::Survey,
};

impl Resharding {
    /// Refuses to move the slots that such a target was importing. Its successor has the same marks, which we leave.
    pub(super) fn require_no_dead_importer(&self, survey: &Survey, state: &State) -> Result<()> {
        let mut open = schedule::at(&self.goal, state, Stage::Open);
        let Some(dead) = open.find_map(|step| self.dead_target(survey, state, step.to)) else { return Ok(()) };
        let message = format!(
            "it died while it was importing slots. If Valkey restarts after those slots have moved, it can take its shard \
             back with old data. So first start it again, and let it become a replica. If it is gone for good, send \
             `CLUSTER FORGET {}` to every node",
            dead.id
        );
        Err(ErrorKind::Unsafe.error(message).at(survey.addr_of(&dead.id)))
    }

    /// A sentence for each such target. If it died in a switch, its successor has no marks to tell us what it had.
    pub(super) fn dead_target_warnings(&self, survey: &Survey, state: &State) -> Vec<String> {
        let handed_over = self.goal.moves.iter().filter(|step| self.method((step.from, step.to)) == Method::HandOver);
        let targets: BTreeSet<_> = handed_over.map(|step| step.to).collect();
        let warning = |dead: &Member| {
            format!(
                "Before you start {} again, remove any entries like `[7-<-ID]` from its nodes.conf. With them, Valkey can \
                 take its shard back with old data.",
                survey.addr_of(&dead.id)
            )
        };
        targets.into_iter().filter_map(|target| self.dead_target(survey, state, target)).map(warning).collect()
    }

    fn dead_target<'a>(&self, survey: &'a Survey, state: &State, target: ShardId) -> Option<&'a Member> {
        if !self.capabilities[target].replicates_slot_marks || state.masters[target].is_none() {
            return None;
        }
        let lineage = &self.goal.shards[target].lineage;
        survey.absent().find(|member| member.is_master && lineage.contains(&survey.addr_of(&member.id)))
    }
}
