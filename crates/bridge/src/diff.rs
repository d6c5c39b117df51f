//! What a change moves.

use alloc::string::String;

use shardroute::{CountedDiff, Edit, ErrorKind, Result};

use crate::request::{Request, reply};

pub(crate) const CALLS: crate::Calls = &[("diff", diff)];

/// `before`, and any of `after`, the fields of an edit and `fail`, applied in that order. Optionally `keys`.
fn diff(request: &mut Request<'_>) -> Result<String> {
    let (before, given) = (request.router("before")?, request.optional_router("after")?);
    let (edit, failed) = (Edit::read(&mut request.fields)?, request.texts("fail")?);
    let unchanged = given.is_none() && edit.is_empty() && failed.is_empty();
    let mut after = given.unwrap_or_else(|| before.clone());
    if !edit.is_empty() {
        after = after.edit(&edit)?;
    }
    if !failed.is_empty() {
        after = after.without(&failed)?;
    }
    let counted = request.with_keys(|keys| {
        let mut counted = CountedDiff::new(&before, &after);
        counted.add(keys);
        counted.finish()
    })?;
    request.finish()?;
    if unchanged {
        return Err(
            ErrorKind::InvalidArgument.error("got nothing to compare with, expected `after`, an edit or `fail`")
        );
    }
    reply(&counted.unwrap_or_else(|| Ok(shardroute::diff(&before, &after)))?)
}
