//! What is checked before a pool's keys move.

use std::collections::BTreeSet;

use redis::cmd;
use shardroute::{ErrorKind, Result, text, units};

use super::{
    Job, PoolMode,
    decide::{Need, ServerId},
};
use crate::{
    cluster::read_view,
    migrate::{Observer, probe},
};

/// How many of a source's keys are weighed to estimate the rest.
const SAMPLE: usize = 2000;

/// What is expected to move.
#[derive(Clone, Debug, Default)]
pub(super) struct Estimate {
    pub keys: u64,
    pub bytes: u64,
    /// For each server, the memory that it gains, or if negative, frees.
    gains: Vec<i64>,
    routes: BTreeSet<(ServerId, ServerId)>,
}

impl Job {
    pub(super) fn check(&mut self, observer: &dyn Observer) -> Result<()> {
        observer.note(&format!(
            "all {} servers are reachable masters that accept our credentials and have the database",
            self.servers.len()
        ));
        if self.after.is_cluster() {
            self.check_cluster()?;
            observer.note("the cluster is up, has the plan's slots, and has no migration open");
        }
        self.estimate = self.make_estimate()?;
        self.check_payloads()?;
        observer.note("each target can read its sources' payloads");
        for (server, &gain) in self.servers.iter().zip(&self.estimate.gains).filter(|(_, gain)| **gain > 0) {
            server.info.require_room(gain as u64)?;
        }
        observer
            .note(&format!("each target has the memory for its part of about {}", units::bytes(self.estimate.bytes)));

        let receivers =
            self.estimate.routes.iter().map(|&(_, target)| &self.servers[target]).filter(|server| server.is_source);
        let receivers: BTreeSet<_> = receivers.map(|server| &server.info.addr).collect();
        if self.options.mode == PoolMode::Copy && !receivers.is_empty() {
            observer.warn(&format!(
                "{} will also receive copies, and so will not stay just as before",
                text::list(receivers, "and")
            ));
        }
        Ok(())
    }

    fn check_cluster(&mut self) -> Result<()> {
        for server in self.servers.iter_mut().filter(|server| !server.is_source) {
            let addr = server.info.addr.clone();
            let refuse = |problem: String| Err(ErrorKind::Unsafe.error(problem).at(&addr));
            if !server.connection.sees_cluster_up()? {
                return refuse("its cluster is down, or has not been created; see `shardroute check`".into());
            }
            // Its own entry gives the slots that it owns, whatever address the plan knows it by.
            let view = read_view(&mut server.connection)?;
            let Some(own) = view.myself() else { return refuse("it does not let us run CLUSTER NODES".into()) };
            if !own.open_slots.is_empty() {
                return refuse("it has a slot migration open; finish that first".into());
            }
            let planned =
                |slot| self.after.router.owner(slot).is_ok_and(|owner| owner.is_some_and(|owner| owner.addr == addr));
            let owned = own.slot_set();
            if let Some(slot) = (0..shardroute::Slot::COUNT as u16).find(|&slot| planned(slot) != owned.contains(slot))
            {
                let (plan, cluster) = if planned(slot) { ("gives", "does not own") } else { ("does not give", "owns") };
                return refuse(format!(
                    "the plan is stale: it {plan} this node slot {slot}, which it {cluster}; plan again from the cluster's URL"
                ));
            }
        }
        Ok(())
    }

    fn make_estimate(&mut self) -> Result<Estimate> {
        let mut estimate = Estimate { gains: vec![0; self.servers.len()], ..Estimate::default() };
        for source in self.sources() {
            let (mut cursor, mut keys) = self.servers[source].scan(0)?;
            while cursor != 0 && keys.len() < SAMPLE {
                let page = self.servers[source].scan(cursor)?;
                cursor = page.0;
                keys.extend(page.1);
            }
            let scale = self.servers[source].connection.query::<f64>(&cmd("DBSIZE"))? / keys.len().max(1) as f64;
            let sizes = self.servers[source].connection.sizes(&keys)?;
            let mut moving = 0;
            for (need, size) in self.needs(source, &keys).into_iter().zip(sizes) {
                if let Need::MoveTo(target) = need {
                    let bytes = (size as f64 * scale) as i64;
                    estimate.gains[target] += bytes;
                    estimate.gains[source] -= if self.options.mode == PoolMode::Copy { 0 } else { bytes };
                    estimate.bytes += bytes as u64;
                    estimate.routes.insert((source, target));
                    moving += 1;
                }
            }
            estimate.keys += (f64::from(moving) * scale) as u64;
        }
        Ok(estimate)
    }

    fn check_payloads(&mut self) -> Result<()> {
        for source in self.sources() {
            let Some(payload) = probe::payload(&mut self.servers[source].connection)? else { continue };
            let from = self.servers[source].info.addr.clone();
            for &(_, target) in self.estimate.routes.range((source, 0)..(source + 1, 0)) {
                let target = &mut self.servers[target];
                let tag =
                    self.after.is_cluster().then(|| self.after.router.tag_for_node(&target.info.addr)).transpose()?;
                probe::require_readable(
                    &mut target.connection,
                    &tag.map(|tag| tag.delimited).unwrap_or_default(),
                    &payload,
                    &from,
                )?;
            }
        }
        Ok(())
    }
}
