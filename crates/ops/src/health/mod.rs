//! A Redis Cluster's health, from its nodes' own views, and what the loss of some nodes would do to it.
//!
//! ```
//! use shardroute::{Router, CheckRequest, health::{Check, Evidence, check}};
//!
//! let router = Router::from_json(r#"{"scheme": "redis-cluster", "nodes": [
//!     {"addr": "a:1", "slots": [[0, 5460]], "replicas": ["b:2"]},
//!     {"addr": "b:1", "slots": [[5461, 10922]], "replicas": ["c:2"]},
//!     {"addr": "c:1", "slots": [[10923, 16383]]}]}"#)?;
//! let request = CheckRequest { fail: vec!["c".into()], ..CheckRequest::default() };
//! let report = check(&Evidence::from_router(&router)?, &request)?;
//! assert_eq!(report.findings[0].check, Check::NoReplica);
//! assert_eq!(report.outage.unwrap().dark_slots, [[10923, 16383]]);
//! # Ok::<(), shardroute::Error>(())
//! ```

mod agreement;
mod evidence;
mod failures;
mod layout;
mod migrations;
mod outage;
mod report;
mod roster;
mod unchecked;

use alloc::{string::String, vec::Vec};

pub use evidence::{Evidence, Unreachable};
pub use report::{Check, Finding, HealthReport, Outage, Severity, ShardOutage, Unchecked};
use roster::Roster;

use shardroute_core::Result;

/// The options of [`check`].
#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    /// Nodes (by address or ID) and whole hosts whose failure, all at once, is to be predicted.
    pub fail: Vec<String>,
    /// Checks to leave out, such as `NoReplica` for a cache.
    pub skip: Vec<Check>,
}

/// Another name for [`CheckRequest`].
pub type Options = CheckRequest;

/// Runs every check that the evidence supports, and names those that it does not.
pub fn check(evidence: &Evidence, request: &CheckRequest) -> Result<HealthReport> {
    let merged = evidence.merged()?;
    let roster = Roster::new(evidence, &merged);
    let checks = [failures::find, layout::find, agreement::find, migrations::find];
    let mut findings: Vec<_> = checks.iter().flat_map(|find| find(&roster)).collect();
    findings.retain(|finding| !request.skip.contains(&finding.check));
    findings.sort_by_key(|finding| (finding.severity, finding.check));
    let mut unchecked = unchecked::list(&roster);
    unchecked.retain(|gap| !request.skip.contains(&gap.check));
    let outage = (!request.fail.is_empty()).then(|| outage::predict(&roster, &request.fail)).transpose()?;
    Ok(HealthReport {
        ok: findings.is_empty() && outage.as_ref().is_none_or(|outage| outage.dark_slots.is_empty()),
        views: evidence.views.len(),
        masters: roster.members().filter(|member| member.is_master).count(),
        replicas: roster.members().filter(|member| member.master.is_some()).count(),
        owned_slots: merged.unowned().complement().len(),
        findings,
        unchecked,
        outage,
    })
}
