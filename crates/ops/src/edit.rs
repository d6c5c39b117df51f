//! The edit of a request.

use shardroute_core::{Edit, Error, Result, Router};

/// Like [`Router::edit`], but an error names the option that is at fault, and an empty edit keeps the warnings about
/// the router's file.
pub fn apply_edit(router: Router, edit: &Edit) -> Result<Router> {
    if edit.is_empty() {
        return Ok(router);
    }
    router.edit(edit).map_err(|error| match option_at_fault(&error, edit) {
        Some(option) => error.at_option(option),
        None if error.location().is_some() => error.within("after the edits"),
        None => error,
    })
}

/// The part of an edit that an error is about, which is an option of the request too.
pub(crate) fn option_at_fault(error: &Error, edit: &Edit) -> Option<&'static str> {
    match error.location()? {
        // A new node has a weight too.
        "weights" if edit.weights.is_empty() => Some("add"),
        location => ["add", "remove", "replace", "weights"].into_iter().find(|&field| field == location),
    }
}
