//! `diff`, `plan` and `group` as whole jobs, through the crate and through the C library, which must agree.

use std::cell::RefCell;
use std::ffi::CStr;

use anyhow::{Result, ensure};
use serde_json::{Value, json, to_value};
use shardroute::{Edit, Node, Router, diff, plan::plan};

use crate::c_library::CLibrary;
use crate::calls::walk_groups;
use crate::jobs::{Job, job, time_through};
use crate::schemes::router;

const NODES: usize = 1000;

pub fn run(keys: &[&[u8]], library: Option<&CLibrary>) -> Result<()> {
    for (interface, library) in [("Rust", None)].into_iter().chain(library.map(|library| ("C", Some(library)))) {
        time_through(interface, "diff two rings, 1,000 nodes", NODES, |nodes| diffing(nodes, library), None)?;
        time_through(interface, "plan one more master, 1,000 masters", NODES, |nodes| planning(nodes, library), None)?;
        time_through(interface, "group 100,000 keys", keys.len(), |count| grouping(keys, count, library), None)?;
    }
    Ok(())
}

fn diffing(nodes: usize, library: Option<&CLibrary>) -> Result<Job<'_>> {
    let nginx = json!({"scheme": "nginx", "consistent": true});
    let before = router(nginx.clone(), nodes)?;
    let after = router(nginx, nodes - 1)?;
    let expected = diff(&before, &after);
    ensure!(expected.moved == before.shares()[nodes - 1], "a diff moves other keys than the last node's");
    match library {
        Some(library) => {
            calling(library, c"diff", cr#"{"before": 0, "after": 1}"#, &[before, after], to_value(expected)?)
        }
        None => job(move || Ok(diff(&before, &after))),
    }
}

fn planning(nodes: usize, library: Option<&CLibrary>) -> Result<Job<'_>> {
    let before = router(json!({"scheme": "redis-cluster"}), nodes)?;
    let edit = Edit { add: vec![Node::new("new:6379")], ..Edit::default() };
    let expected = plan(&before, &edit)?;
    let slots = expected.after.nodes[nodes].slot_count() as usize;
    ensure!(slots == 16384 / (nodes + 1), "a plan gives the new master {slots} slots");
    match library {
        Some(library) => {
            calling(library, c"plan", cr#"{"before": 0, "add": ["new:6379"]}"#, &[before], to_value(expected)?)
        }
        None => job(move || plan(&before, &edit)),
    }
}

/// In C the time includes writing the result as JSON.
fn calling<'a>(
    library: &'a CLibrary,
    name: &'a CStr,
    request: &'a CStr,
    routers: &[Router],
    expected: Value,
) -> Result<Job<'a>> {
    let routers = routers.iter().map(|router| library.router(&router.to_json())).collect::<Result<Vec<_>>>()?;
    let reply: Value = serde_json::from_slice(&library.call(name, request, &routers)?)?;
    ensure!(reply == expected, "{name:?} gives another result in C than in Rust");
    Ok(Box::new(move || library.call(name, request, &routers).map(drop)))
}

fn grouping<'a>(keys: &[&'a [u8]], count: usize, library: Option<&'a CLibrary>) -> Result<Job<'a>> {
    let router = router(json!({"scheme": "redis-cluster"}), 100)?;
    let keys = keys.repeat(count / keys.len());
    let expected: Vec<_> = router.route_indexes(&keys).into_iter().map(|index| index as usize).collect();
    let c_router = library.map(|library| library.router(&router.to_json())).transpose()?;
    let group = move |owners: &mut [usize]| match &c_router {
        Some(c_router) => c_router.group(&keys, owners),
        None => walk_groups(&router, &keys, owners),
    };
    let mut owners = vec![usize::MAX; count];
    group(&mut owners);
    ensure!(owners == expected, "a key is in another node's group");
    let owners = RefCell::new(owners);
    job(move || {
        group(&mut owners.borrow_mut());
        Ok(())
    })
}
