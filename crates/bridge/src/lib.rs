//! The cold calls as JSON in, JSON out, so that each binding needs one function for all of them.
//!
//! ```
//! let request = r#"{"before": {"scheme": "modulo", "nodes": ["a:1"]}, "add": ["b:1"]}"#;
//! let diff = shardroute_bridge::call("diff", request, Default::default())?;
//! assert!(diff.starts_with(r#"{"method":"exact","moved":0.5,"#));
//! # Ok::<(), shardroute::Error>(())
//! ```

#![no_std]

extern crate alloc;

mod analyze;
mod cluster;
mod command;
mod diff;
mod health;
mod identify;
mod load;
mod plan;
mod report;
mod request;
mod router;
mod schemes;

use alloc::{format, string::String};
use core::cell::RefCell;

pub use load::{Stream, refuse_file_options};
use request::Request;
use shardroute::{
    Diff, Edit, ErrorKind, Identification, Identifier, Result, Router, analyze::Analyzer, document::Value, plan::Plan,
};
use shardroute_core::{document, text};

/// What a binding hands over beside the request, so that it need not travel as JSON.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs<'a> {
    /// Routers that the request refers to by index, wherever it could have a topology.
    pub routers: &'a [&'a Router],
    /// Stands in for the request's `keys`.
    pub keys: Option<&'a [&'a [u8]]>,
    /// How the binding spells an option that a note mentions, unless that is as its field.
    pub spell_option: Option<fn(&str) -> String>,
    /// The contents of some workload files, which stand in for the request's `load`.
    pub files: Option<&'a [&'a [u8]]>,
    /// The earlier chunks of a long workload, which an analysis takes and goes on from.
    pub counted: Option<&'a Counted>,
}

/// An analysis that lasts from one call to the next, which is far quicker than passing a part along.
pub type Counted = RefCell<Option<Analyzer>>;

type Call = fn(&mut Request<'_>) -> Result<String>;

/// Some calls, by name.
type Calls = &'static [(&'static str, Call)];

const CALLS: &[Calls] = &[
    analyze::CALLS,
    cluster::CALLS,
    command::CALLS,
    diff::CALLS,
    health::CALLS,
    identify::CALLS,
    plan::CALLS,
    report::CALLS,
    router::CALLS,
    schemes::CALLS,
];

/// Makes the call with this name. A topology in the request is a document, text in any format, or an index.
pub fn call(name: &str, request: &str, inputs: Inputs<'_>) -> Result<String> {
    call_value(name, &document::from_json(request)?, inputs)
}

/// The same, for a binding that has the request as a value already.
pub fn call_value(name: &str, request: &Value, inputs: Inputs<'_>) -> Result<String> {
    let calls = CALLS.iter().copied().flatten();
    let Some((_, call)) = calls.clone().find(|(known, _)| *known == name) else {
        let expected = text::expected(name, calls.map(|(name, _)| *name));
        return Err(ErrorKind::InvalidArgument.error(format!("there is no call {}; {expected}", text::quote(name))));
    };
    // Each field of a request is an option of the call.
    call(&mut Request::new(name, request, inputs)?).map_err(|error| {
        match error.location().and_then(|location| request.as_object()?.get_key_value(location)) {
            Some((field, _)) => error.at_option(field),
            None => error,
        }
    })
}

/// Applies the edit in a request, which has any of `add`, `remove`, `replace`, `weights` and `options`.
pub fn edit(router: &Router, request: &str) -> Result<Router> {
    edit_value(router, &document::from_json(request)?)
}

/// The same, for a binding that has the request as a value already.
pub fn edit_value(router: &Router, request: &Value) -> Result<Router> {
    let mut request = Request::new("edit", request, Inputs::default())?;
    let edit = Edit::read(&mut request.fields)?;
    request.finish()?;
    router.edit(&edit)
}

/// The `diff` call with the routers that it compared, for a binding that streams its `load` and keeps the result.
pub fn diff(request: &Value, routers: &[&Router], stream: Option<Stream<'_>>) -> Result<([Router; 2], Diff)> {
    diff::compute(&mut Request::new("diff", request, Inputs { routers, ..Inputs::default() })?.streaming(stream))
}

/// The same for the `plan` call.
pub fn plan(request: &Value, routers: &[&Router], stream: Option<Stream<'_>>) -> Result<Plan> {
    let mut request = Request::new("plan", request, Inputs { routers, ..Inputs::default() })?.streaming(stream);
    Ok(plan::compute(&mut request)?.0)
}

/// The `identify` call, for a binding that has collected the observations. The request has only `hint`.
pub fn identify(request: &Value, routers: &[&Router], observed: &Identifier) -> Result<Identification> {
    let mut request = Request::new("identify", request, Inputs { routers, ..Inputs::default() })?;
    identify::read_hint(&mut request)?.run(observed)
}
