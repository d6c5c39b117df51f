//! Nodes, options and edits as the command line spells them.

use shardroute::{Edit, Error, ErrorKind, Node, Result, Router, Weight, document::Value};
use shardroute_core::{
    address::credentials,
    text::{self, quote},
};
use shardroute_formats::plain_value;

const NODE_FIELDS: [&str; 3] = ["name", "weight", "replica"];
pub const NODE_FORM: &str = "ADDR[,name=N][,weight=W][,replica=ADDR]";
const WEIGHT_FORM: &str = "NODE=W, such as server1=2";

#[derive(clap::Args)]
#[command(next_help_heading = "Edits (each may be repeated; an existing NODE is its name or address)")]
pub struct EditArgs {
    #[arg(long, value_name = "NODE", help = format!("Add a node: {NODE_FORM}"))]
    add: Vec<String>,
    /// Take a node out of the configuration
    #[arg(long, value_name = "NODE")]
    remove: Vec<String>,
    /// Give a node a new address, keeping its name, its weight and its position in the list
    #[arg(long, value_name = "NODE=ADDR")]
    replace: Vec<String>,
    /// Give a node a new weight
    #[arg(long, value_name = "NODE=W")]
    weight: Vec<String>,
    /// Change an option of the scheme, or the scheme itself. The value null restores the default
    #[arg(long, value_name = "OPTION=VALUE")]
    set: Vec<String>,
}

impl EditArgs {
    /// `router` is the one to be edited.
    pub fn parse(&self, router: &Router) -> Result<Edit> {
        Ok(Edit {
            add: parse_each("--add", &self.add, parse_node)?,
            remove: self.remove.clone(),
            replace: parse_each("--replace", &self.replace, |text| parse_replacement(text, router))?,
            weights: parse_each("--weight", &self.weight, parse_weight)?,
            options: parse_options(&self.set)?,
        })
    }
}

fn parse_weight(text: &str) -> Result<(String, Weight)> {
    let (node, weight) = text.rsplit_once('=').ok_or_else(|| malformed(text, WEIGHT_FORM))?;
    Ok((node.into(), weight.parse().map_err(|error| discreet(error, text, WEIGHT_FORM))?))
}

/// Reads `NODE=ADDR`. Either side may have an `=` of its own, as `c:1,password=x` does, so the nodes decide where it splits.
fn parse_replacement(text: &str, router: &Router) -> Result<(String, String)> {
    let splits = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut readings = splits.filter(|(node, _)| router.has_node(node));
    let pair = match (readings.next(), readings.next()) {
        (Some((one, _)), Some((other, _))) => {
            let message = format!("could be about {} or {}; give the node's address", quote(one), quote(other));
            return Err(ErrorKind::InvalidArgument.error(message));
        }
        (None, _) if router.has_node(text) => None,
        (None, _) if may_hold_password(text) => {
            let message = "it starts with no node's name or address; expected NODE=ADDR, with a node that `show` lists";
            return Err(ErrorKind::InvalidArgument.error(message));
        }
        (reading, _) => reading.or_else(|| text.split_once('=')),
    };
    match pair {
        Some((_, addr)) if addr.contains(',') => Err(malformed(addr, "the ADDR of NODE=ADDR to have no comma")),
        Some((node, addr)) if !addr.is_empty() => Ok((node.into(), addr.into())),
        _ => Err(malformed(text, "NODE=ADDR, such as server1=10.0.0.9:6379")),
    }
}

/// Reads the values of `--set`.
pub fn parse_options(settings: &[String]) -> Result<Vec<(String, Value)>> {
    parse_each("--set", settings, |text| {
        let (option, value) = text.split_once('=').ok_or_else(|| malformed(text, "OPTION=VALUE, such as hash=md5"))?;
        Ok((option.into(), plain_value(option, value)))
    })
}

/// Reads `ADDR[,name=N][,weight=W][,replica=ADDR]`.
pub fn parse_node(text: &str) -> Result<Node> {
    let mut parts = text.split(',').map(str::trim);
    let is_field = |part: &str| part.split_once('=').is_some_and(|(field, _)| NODE_FIELDS.contains(&field));
    let addr = parts.next().filter(|addr| !addr.is_empty() && !is_field(addr));
    let mut node = Node::new(addr.ok_or_else(|| malformed(text, NODE_FORM))?);
    if is_nutcracker_server(&node.addr) {
        return Err(malformed(text, &format!("{NODE_FORM}; write host:6379:1 a as host:6379,weight=1,name=a")));
    }
    for part in parts {
        let guard = |error| discreet(error, text, NODE_FORM);
        let refuse = |problem| Err(guard(ErrorKind::InvalidArgument.error(format!("{} {problem}", quote(&node.addr)))));
        match part.split_once('=') {
            None | Some((_, "")) => return Err(malformed(text, NODE_FORM)),
            Some(("name", name)) if node.name.is_none() => node.name = Some(name.into()),
            Some(("weight", weight)) if node.weight.is_none() => node.weight = Some(weight.parse().map_err(guard)?),
            Some(("replica", addr)) => node.replicas.push(addr.into()),
            Some((field @ ("name" | "weight"), _)) => return refuse(format!("has a second {field}, expected one")),
            Some((field, _)) => {
                return refuse(format!("has the field {}; {}", quote(field), text::expected(field, NODE_FIELDS)));
            }
        }
    }
    Ok(node)
}

/// `host:port:weight`, perhaps with a name. Taken as an address, it would be hashed as no real server is.
fn is_nutcracker_server(addr: &str) -> bool {
    let parts: Vec<_> = addr.split(' ').next().unwrap_or(addr).split(':').collect();
    matches!(parts[..], [_, port, weight] if port.parse::<u16>().is_ok() && weight.parse::<u32>().is_ok())
}

fn parse_each<T>(flag: &str, values: &[String], parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    values.iter().map(|value| parse(value).map_err(|error| error.at(flag))).collect()
}

fn malformed(text: &str, form: &str) -> Error {
    discreet(ErrorKind::InvalidArgument.error(format!("got {}, expected {form}", quote(text))), text, form)
}

/// An error that quotes some of `text`, or else one that only gives the `form`.
fn discreet(error: Error, text: &str, form: &str) -> Error {
    if !may_hold_password(text) {
        return error;
    }
    ErrorKind::InvalidArgument.error(format!("expected {form}; the value is not shown, since it may hold a password"))
}

/// A mask finds the password in one whole address. These values join addresses, and are cut at `,` and `=`, which a
/// password may hold too.
fn may_hold_password(text: &str) -> bool {
    // The comma makes a parameter of what follows an `=`, as in `a:1=password=x`. A `:` may have been typed for one.
    let separated = text.replace(['=', ':'], "=,");
    text.contains('@') || credentials::hide(&separated) != separated
}
