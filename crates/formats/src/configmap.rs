//! A Kubernetes ConfigMap, whose `data` holds other files as text.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Error, ErrorKind, Result, Router, document::Value};
use shardroute_core::text::quote;

use crate::{ParseOptions, format::Format, pools, text, yaml};

/// A file of a ConfigMap that holds a topology.
pub(crate) struct File {
    /// Its key in `data`.
    name: String,
    text: String,
    /// What `pool` can pick in it: its pools, or else its name.
    choices: Vec<String>,
    has_pools: bool,
}

pub(crate) fn recognises(text: &str) -> bool {
    let is_kind = |line: &str| {
        let value = line.trim_start_matches("- ").strip_prefix("kind:").and_then(|rest| rest.split_whitespace().next());
        value.is_some_and(|kind| kind.trim_matches(['"', '\'']) == "ConfigMap")
    };
    text::lines(text).any(|(_, line)| is_kind(line))
}

/// Whether JSON is a ConfigMap, or a list that holds one.
pub(crate) fn is_manifest(value: &Value) -> bool {
    config_maps(value).next().is_some()
}

/// The error for a Kubernetes object that is not a ConfigMap.
pub(crate) fn other_kind(manifest: &Value) -> Error {
    let kind = quote(manifest["kind"].as_str().unwrap_or_default());
    let message = format!("got a Kubernetes object of the kind {kind}, expected a ConfigMap or the file inside one");
    ErrorKind::UnknownFormat.error(message)
}

fn config_maps(manifest: &Value) -> impl Iterator<Item = &Value> {
    let items = manifest["items"].as_array().into_iter().flatten();
    items.chain([manifest]).filter(|object| object["kind"] == "ConfigMap")
}

/// The files in some YAML manifests, among which there may be objects of other kinds.
pub(crate) fn from_yaml(text: &str) -> Result<Vec<File>> {
    files(&yaml::parse_all(text)?.iter().map(yaml::Yaml::to_value).collect::<Vec<_>>())
}

pub(crate) fn files(manifests: &[Value]) -> Result<Vec<File>> {
    let data = manifests.iter().flat_map(config_maps).filter_map(|map| map["data"].as_object()).flatten();
    let mut files = Vec::new();
    for (name, text) in data.filter_map(|(name, value)| Some((name, value.as_str()?))) {
        let pools = match Format::of_file(text).and_then(|format| format.pools()) {
            Err(error) if error.kind() == ErrorKind::UnknownFormat => continue,
            // A faulty file may be the one that is wanted, so it stays a choice and fails when it is picked.
            pools => pools.unwrap_or_default(),
        };
        let has_pools = !pools.is_empty();
        let choices = if has_pools { pools } else { [name.clone()].into() };
        files.push(File { name: name.clone(), text: text.into(), choices, has_pools });
    }
    if files.is_empty() {
        let message =
            "got a ConfigMap with no topology in its `data`, expected one such as nutcracker.yml or nginx.conf";
        return Err(ErrorKind::UnknownFormat.error(message));
    }
    Ok(files)
}

/// What `pool` can pick from. A lone topology needs no picking.
pub(crate) fn choices(files: &[File]) -> Vec<String> {
    match files {
        [only] if !only.has_pools => Vec::new(),
        _ => files.iter().flat_map(|file| file.choices.clone()).collect(),
    }
}

pub(crate) fn read(files: &[File], options: &ParseOptions<'_>) -> Result<Router> {
    let (file, pool) = match files {
        [only] => (only, options.pool),
        _ => choose(files, options.pool)?,
    };
    let router = Format::of_file(&file.text).and_then(|format| format.router(&ParseOptions { pool, ..*options }));
    router.map_err(|error| error.within(location(&file.name)))
}

fn choose<'a>(files: &'a [File], wanted: Option<&str>) -> Result<(&'a File, Option<&'a str>)> {
    let choices = files.iter().flat_map(|file| file.choices.iter().map(move |name| (file, name.as_str())));
    let (owners, names): (Vec<_>, Vec<_>) = choices.unzip();
    let chosen = pools::choose(&names, wanted)?;
    let name = names[chosen];
    if names[chosen + 1..].contains(&name) {
        let message = format!("several files have the pool {}; save the one that you want by itself", quote(name));
        return Err(ErrorKind::InvalidArgument.error(message));
    }
    Ok((owners[chosen], owners[chosen].has_pools.then_some(name)))
}

fn location(name: &str) -> String {
    format!("data[{}]", quote(name))
}
