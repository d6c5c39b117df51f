//! Telling a topology's format from its content.

use alloc::{format, vec::Vec};

use shardroute::{
    Error, ErrorKind, Result,
    cluster::View,
    document::{self, Value},
    limits,
};

use crate::{cluster, codis, decode, libketama, nginx, nutcracker, yaml};

/// A file, read as far as it can be without choosing a pool.
pub(crate) enum Format {
    Document(Value),
    Codis(Value),
    /// A reply in RESP or JSON, which shows where it ends.
    Reply(View),
    PrintedReply(View),
    Libketama,
    Nginx(Vec<nginx::Upstream>),
    Nutcracker(yaml::Document),
}

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        limits::TEXT.check(bytes.len())?;
        let text = decode(bytes)?;
        let json = match is_json(text).then(|| document::from_json(text)) {
            Some(Ok(export)) if codis::recognises(&export) => return Ok(Self::Codis(export)),
            Some(Ok(value)) if value.is_object() => return Ok(Self::Document(value)),
            Some(Err(error)) if error.kind() == ErrorKind::Limit => return Err(error),
            // A list is read again as a reply, so it is not kept.
            json => json.map(|parsed| parsed.map(drop)),
        };
        if let Some(view) = cluster::recognise(text) {
            let is_printed = json.is_none() && !text.contains("\n$") && !text.starts_with(['$', '=']);
            return view.map(if is_printed { Self::PrintedReply } else { Self::Reply });
        }
        if let Some(parsed) = json {
            return parsed.and(Err(unknown(text)));
        }
        if nginx::recognises(text) {
            return nginx::upstreams(text).map(Self::Nginx);
        }
        if libketama::recognises(text) {
            return Ok(Self::Libketama);
        }
        if !has_yaml_key(text, &["scheme", "nodes", "servers", "listen"]) {
            return Err(unknown(text));
        }
        let yaml = yaml::parse(text)?;
        Ok(if nutcracker::recognises(&yaml) { Self::Nutcracker(yaml) } else { Self::Document(yaml.root.to_value()) })
    }
}

/// YAML may open with a brace too, but then its first key has no quotes.
fn is_json(text: &str) -> bool {
    text.trim_start().strip_prefix(['{', '[']).is_some_and(|rest| !rest.trim_start().starts_with(char::is_alphabetic))
}

fn has_yaml_key(text: &str, keys: &[&str]) -> bool {
    keys.iter()
        .flat_map(|key| text.split(key).skip(1))
        .any(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
}

/// The text itself is not quoted: it could be any file, with a password in it.
fn unknown(text: &str) -> Error {
    let found = match text.trim_start() {
        "" => "no text",
        text if text.starts_with("```") => "a Markdown code fence",
        text if text.starts_with("//") || text.starts_with("/*") => "a comment, which JSON cannot have",
        _ => "text in no known format",
    };
    ErrorKind::UnknownFormat.error(format!(
        "got {found}, expected a topology document (JSON or YAML, with `scheme` and `nodes`), \
         nutcracker.yml, the output of CLUSTER NODES, SLOTS or SHARDS, nodes.conf, a Codis export, \
         an nginx.conf with an upstream block, or a libketama server file"
    ))
}
