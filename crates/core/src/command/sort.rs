//! `SORT`'s `BY` and `GET`, which read keys that are not among its arguments.

use alloc::format;

use super::{destination::Destination, is, keys, name_of};
use crate::{ErrorKind, Result, Router, key::tag::TagRule, text::quote_bytes};

/// Refuses a pattern that could name a key away from `destination`, which the server would take for a missing key.
pub(super) fn check_patterns<A: AsRef<[u8]>>(router: &Router, args: &[A], destination: Destination) -> Result<()> {
    let reads = keys::options(args, 2).filter(|&at| is(&args[at], "by") || is(&args[at], "get"));
    let mut patterns = reads.filter_map(|at| args.get(at + 1)).map(A::as_ref);
    let Some(pattern) = patterns.find(|pattern| !is_local(router, pattern, destination)) else { return Ok(()) };
    let problem = format!("reads the keys that match {}, which may be on other nodes", quote_bytes(pattern));
    let advice = match has_lasting_tags(router.lookup().tag_rule()) {
        true => "expected its key's hash tag before the *",
        false => "read them with MGET instead",
    };
    Err(ErrorKind::CrossSlot.error(format!("{} {problem}; {advice}", name_of(args))))
}

fn is_local(router: &Router, pattern: &[u8], destination: Destination) -> bool {
    // The server puts each element in place of the first `*`. Without one, it reads no key.
    let Some(star) = pattern.iter().position(|&byte| byte == b'*') else { return true };
    if router.nodes().len() == 1 && !router.is_cluster() {
        return true;
    }
    let prefix = &pattern[..star];
    let rule = router.lookup().tag_rule();
    has_lasting_tags(rule) && rule.find(prefix).is_some() && Destination::of(router, prefix) == destination
}

/// Whether a key that has a tag keeps it, whatever is appended.
fn has_lasting_tags(rule: TagRule) -> bool {
    rule.delimiters().is_some() && rule != TagRule::LastBraces
}
