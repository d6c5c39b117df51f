//! Telling a topology's format from its content.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Error, ErrorKind, Result, Router, cluster::View, document::Value, limits};
use shardroute_core::document::{self, Packed};

use crate::{
    ParseOptions, cluster, codis, configmap, decode, envoy, libketama, mcrouter, nginx, nutcracker, pools, printed,
    yaml,
};

/// A file, read as far as it can be without choosing a pool.
pub(crate) enum Format<'a> {
    ConfigMap(Vec<configmap::File>),
    /// With the items of its `tables` set apart.
    Document(Value, Packed),
    Codis(Value),
    Envoy(Value),
    Mcrouter(Value),
    /// A reply in RESP or JSON, which shows where it ends.
    Reply(View),
    PrintedReply(View),
    Libketama(&'a [u8]),
    Nginx(Vec<nginx::Upstream>),
    Nutcracker(yaml::Document),
}

impl<'a> Format<'a> {
    pub fn of(bytes: &'a [u8]) -> Result<Self> {
        limits::TEXT.check(bytes.len())?;
        let text = decode(bytes)?;
        if configmap::recognises(text) {
            return configmap::from_yaml(text).map(Self::ConfigMap);
        }
        match Self::of_file(text)? {
            Self::Document(value, _) if configmap::is_manifest(&value) => {
                configmap::files(&[value]).map(Self::ConfigMap)
            }
            Self::Document(value, _) if value["apiVersion"].is_string() => Err(configmap::other_kind(&value)),
            // libketama trips over a byte-order mark, so its reader has to see one.
            Self::Libketama(_) => Ok(Self::Libketama(bytes)),
            format => Ok(format),
        }
    }

    /// Any format but a ConfigMap.
    pub fn of_file(text: &'a str) -> Result<Self> {
        let json = match is_json(text).then(|| document::from_json_packed(text)) {
            Some(Ok((export, _))) if codis::recognises(&export) => return Ok(Self::Codis(export)),
            Some(Ok((config, _))) if envoy::recognises(&config) => return Ok(Self::Envoy(config)),
            Some(Ok((config, _))) if mcrouter::recognises(&config) => return Ok(Self::Mcrouter(config)),
            Some(Ok((value, tables))) if value.is_object() => return Ok(Self::Document(value, tables)),
            Some(Err(error)) if error.kind() == ErrorKind::Limit => return Err(error),
            // A list is read again as a reply, so it is not kept.
            json => json.map(|parsed| parsed.map(drop)),
        };
        if let Some(config) = mcrouter::with_comments(text) {
            return config.map(Self::Mcrouter);
        }
        if let Some(view) = cluster::recognise(text) {
            let is_printed = json.is_none() && !text.contains("\n$") && !text.starts_with(['$', '=']);
            return view.map(if is_printed { Self::PrintedReply } else { Self::Reply });
        }
        if let Some(parsed) = json {
            return parsed.and(Err(unknown(text)));
        }
        if envoy::is_yaml_bootstrap(text) {
            return Ok(Self::Envoy(yaml::parse(text)?.root.to_value()));
        }
        if nginx::recognises(text) {
            return nginx::upstreams(text).map(Self::Nginx);
        }
        if libketama::recognises(text) {
            return Ok(Self::Libketama(text.as_bytes()));
        }
        if opens_with_c_comment(text) || !has_yaml_key(text, &["scheme", "nodes", "servers", "listen"]) {
            return Err(unknown(text));
        }
        if !has_yaml_key(text, &["scheme"]) {
            nutcracker::refuse_lost_indentation(text)?;
        }
        let yaml = yaml::parse(text)?;
        if nutcracker::recognises(&yaml) {
            return Ok(Self::Nutcracker(yaml));
        }
        let (document, tables) = yaml.root.to_packed_value();
        Ok(Self::Document(document, tables))
    }

    pub fn router(self, options: &ParseOptions<'_>) -> Result<Router> {
        let router = match self {
            Self::ConfigMap(files) => return configmap::read(&files, options),
            Self::Nginx(upstreams) => return nginx::read(&upstreams, options.pool),
            Self::Nutcracker(yaml) => return nutcracker::read(&yaml, options.pool),
            Self::Envoy(config) => return envoy::read(&config, options.pool),
            Self::Mcrouter(config) => return mcrouter::read(&config, options.pool),
            Self::Document(document, tables) => Router::from_document(document, &tables),
            Self::Codis(export) => codis::read(&export),
            Self::Reply(view) => cluster::router(&view, options.host),
            Self::PrintedReply(view) => printed::router(&view, options.host),
            Self::Libketama(bytes) => libketama::read(bytes),
        }?;
        pools::refuse_choice(options.pool).map(|()| router)
    }

    /// The names that `pool` can pick from.
    pub fn pools(&self) -> Result<Vec<String>> {
        Ok(match self {
            Self::ConfigMap(files) => configmap::choices(files),
            Self::Nginx(upstreams) => upstreams.iter().map(|upstream| upstream.name.clone()).collect(),
            Self::Nutcracker(yaml) => nutcracker::pools(yaml)?.iter().map(|pool| pool.key.clone()).collect(),
            Self::Envoy(config) => envoy::choices(config)?,
            Self::Mcrouter(config) => mcrouter::choices(config)?,
            _ => Vec::new(),
        })
    }
}

/// YAML may open with a brace too, but then its first key has no quotes.
fn is_json(text: &str) -> bool {
    text.trim_start().strip_prefix(['{', '[']).is_some_and(|rest| !rest.trim_start().starts_with(char::is_alphabetic))
}

fn opens_with_c_comment(text: &str) -> bool {
    ["//", "/*"].iter().any(|mark| text.trim_start().starts_with(mark))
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
        text if opens_with_c_comment(text) => {
            return ErrorKind::UnknownFormat.error("got a comment at the top, which JSON cannot have; remove it");
        }
        _ => "text in no known format",
    };
    ErrorKind::UnknownFormat.error(format!(
        "got {found}, expected a topology document (JSON or YAML, with `scheme` and `nodes`), \
         nutcracker.yml, the output of CLUSTER NODES, SLOTS or SHARDS or of `redis-cli --cluster check`, nodes.conf, \
         a Codis export, an nginx.conf with an upstream block, an Envoy or mcrouter configuration, \
         a libketama server file, or a ConfigMap that holds one"
    ))
}
