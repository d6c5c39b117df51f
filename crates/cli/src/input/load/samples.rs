//! `--load URL`: samples of running servers.

use shardroute::{
    ErrorKind, Node, Result, Router,
    workload::{Covers, Entry, LoadSummary, Measures},
};
use shardroute_core::{address::credentials::endpoint, text::quote};
use shardroute_live::{
    Url,
    sample::{self, Sample, SampleOptions},
};

use crate::{
    input::{live::AccessArgs, source::Source},
    output::progress::Progress,
    status::Outcome,
};

/// Streams each URL's sample through `each`. Gives its summary, and what they all hold of this topology's load.
pub fn read(
    urls: &[&Source],
    router: &Router,
    access: &AccessArgs,
    options: SampleOptions,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Outcome<()>,
) -> Outcome<(Vec<LoadSummary>, Covers)> {
    let mut samples = Vec::new();
    for source in urls {
        let Source::File(url) = source else { continue };
        let mut take = || {
            let url = Url::parse(&url.to_string_lossy())?;
            let access = access.access(Some(&url))?;
            let mut progress = Progress::keys();
            let advance = |keys| progress.advance(keys);
            sample::sample(&access, &url, options, advance, |entries| each(entries, sample::MEASURES))
        };
        let sample = take().map_err(|failure| failure.within(source))?;
        refuse_overlap(router, &samples, &sample).map_err(|error| error.within(source))?;
        samples.push(sample);
    }
    let covers = sampled_nodes(router, &samples);
    let summary = |sample: Sample| LoadSummary { notes: Vec::from_iter(sample.note), ..LoadSummary::default() };
    Ok((samples.into_iter().map(summary).collect(), covers))
}

/// The node whose keys a server holds, as its master or as a replica. There is none if several addresses lead to that
/// server, as when each names another database.
fn node_at<'a>(router: &'a Router, addr: &str) -> Option<&'a Node> {
    let is_there = |node: &&Node| node.replicas.iter().chain([&node.addr]).any(|listed| endpoint(listed) == addr);
    let mut nodes = router.nodes().iter().filter(|node| node.is_configured()).filter(is_there);
    nodes.next().filter(|first| nodes.all(|node| node.addr == first.addr))
}

fn refuse_overlap(router: &Router, earlier: &[Sample], sample: &Sample) -> Result<()> {
    let master = |addr: &String| node_at(router, addr).map_or(addr, |node| &node.addr).clone();
    let sampled: Vec<_> = earlier.iter().flat_map(|sample| &sample.addrs).map(master).collect();
    let is_same_server = earlier.iter().flat_map(|sample| &sample.run_ids).any(|id| sample.run_ids.contains(id));
    match sample.addrs.iter().map(master).find(|addr| is_same_server || sampled.contains(addr)) {
        Some(addr) => Err(ErrorKind::InvalidArgument.error(format!(
            "an earlier --load has the keys of {} already; give one URL for a cluster, or for each node of a pool",
            quote(&addr)
        ))),
        None => Ok(()),
    }
}

/// A server that the topology does not list may hold every key, as one that is yet to be sharded does.
fn sampled_nodes(router: &Router, samples: &[Sample]) -> Covers {
    // With no samples at all, whatever else is measured comes from every node.
    if samples.iter().all(|sample| sample.is_cluster) {
        return Covers::EveryNode;
    }
    let sampled = samples.iter().flat_map(|sample| &sample.addrs).map(|addr| Some(&node_at(router, addr)?.addr));
    let Some(sampled) = sampled.collect::<Option<Vec<_>>>() else { return Covers::Unknown };
    let mut left_out = Vec::new();
    for (node, share) in router.nodes().iter().zip(router.shares()) {
        if share > 0.0 && !sampled.contains(&&node.addr) && !left_out.contains(&node.addr) {
            left_out.push(node.addr.clone());
        }
    }
    Covers::AllBut(left_out)
}
